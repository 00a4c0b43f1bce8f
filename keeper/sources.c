/* sources.c - the errand that syncs a source; see lib/sources.h. */
#include "sql/store/sources.h"

#include "keeper/errands.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "sql/store/source_files.h"

static json_t *prepare(struct db *db, json_t *errand)
{
    PUT(json_get(errand, "input"), "home",
        source_home(db, source_of_errand(db, json_str(errand, "id"))));
    return OBJECT(KV("local", json_true()));
}

static json_t *answer(struct db *db, const json_t *errand, const json_t *question)
{
    const json_t *source = source_of_errand(db, json_str(errand, "id"));

    if (!source)
        return OBJECT(KV("error", "The source was removed."));
    return source_files_answer(db, source, json_int(errand, "fence"),
                               json_int(json_get(errand, "input"), "retry") != 0, question);
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    source_end_sync(db, json_str(errand, "id"), json_str(outcome, "error"));
}

/* Every try keeps what the last one did, so it may have many. The store limits how many run. */
const struct errand_rules source_rules = {
    .kind = ERRAND_SOURCE,
    .purpose = "syncing a source",
    .most_tries = 100,
    .most_at_once = INT64_MAX,
    .most_ms = 7 * DAY,
    .keep_ms = MINUTE,
    .patient = true,
    .stays_in = true,
    .prepare = prepare,
    .answer = answer,
    .ended = ended,
};
