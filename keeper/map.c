#include "keeper/map.h"

#include "lib/clock.h"
#include "lib/code_map.h"

static json_t *prepare(UNUSED struct db *db, UNUSED json_t *errand)
{
    return OBJECT(KV("local", json_true()));
}

const struct errand_rules map_rules = {
    .kind = ERRAND_MAP,
    .purpose = "mapping code",
    .most_tries = 2,
    .most_at_once = 3,
    .most_ms = 5 * MINUTE,
    .keep_ms = MINUTE,
    .stays_in = true,
    .prepare = prepare,
};
