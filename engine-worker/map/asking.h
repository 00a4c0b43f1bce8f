/* asking.h - puts one question to the Neural Map (lib/code_map.h), for an agent or for the API.
 *
 * The worker parses neither code nor the index: tadpole-reader does both, in the sandbox. */
#ifndef TP_MAP_ASKING_H
#define TP_MAP_ASKING_H

#include "engine-worker/errands/errand.h"
#include "engine-worker/tools/act.h"
#include "lib/buf.h"

/* Called once, from the loop, in a scope. With no answer, err says why: ERR_UNAVAILABLE if the
 * machine lacks something. */
typedef void map_done_fn(void *context, json_t *answer, const struct error *err);

/* All zeroes is idle. */
struct map_asking {
    struct child *reader;
    struct buf output;
    map_done_fn *on_done;
    void *context;
};

MUST_USE bool map_ask(struct map_asking *asking, const char *cluster, const json_t *question,
                      map_done_fn *on_done, void *context, struct error *err);

/* Ends it with no callback, and frees what it holds. It may be idle. */
void map_release(struct map_asking *asking);

extern const struct performer map_performer;
extern const struct errand_kind map_errand;

#endif
