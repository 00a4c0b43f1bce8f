/* map.c - answers the input's `question` about the code of its `cluster`, for the API. */
#include "engine-worker/map/asking.h"
#include "lib/code_map.h"
#include "lib/errands.h"

static void on_done(void *context, json_t *answer, const struct error *err)
{
    errand_end(context, answer ? OBJECT(KV("reply", answer))
                               : errand_failure(err->kind == ERR_NOT_FOUND   ? FAULT_GONE
                                                : err->kind == ERR_TOO_LARGE ? FAULT_TOO_LARGE
                                                : err->kind == ERR_INVALID   ? FAULT_INVALID
                                                                             : FAULT_UNAVAILABLE,
                                                err->detail));
}

static void begin(struct errand *errand)
{
    struct error err;

    if (!map_ask(errand->state, json_str(errand->input, "cluster"),
                 json_get(errand->input, "question"), on_done, errand, &err))
        on_done(errand, NULL, &err);
}

static void release(struct errand *errand)
{
    map_release(errand->state);
}

const struct errand_kind map_errand = {ERRAND_MAP, sizeof(struct map_asking), begin, release};
