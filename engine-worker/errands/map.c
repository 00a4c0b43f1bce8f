/* map.c - answers the input's `question` about the code of its `cluster`, for the API. */
#include <string.h>

#include "engine-worker/map/asking.h"
#include "lib/code_map.h"
#include "lib/engines.h"
#include "lib/errands.h"

static enum errand_fault fault_of(const struct error *err)
{
    if (err->kind == ERR_UNAVAILABLE || err->kind == ERR_INTERNAL)
        return strstr(err->detail, ENGINES_COMMAND) ? FAULT_NOT_INSTALLED : FAULT_UNAVAILABLE;
    return err->kind == ERR_NOT_FOUND   ? FAULT_GONE
           : err->kind == ERR_TOO_LARGE ? FAULT_TOO_LARGE
                                        : FAULT_INVALID;
}

static void on_done(void *context, json_t *answer, const struct error *err)
{
    errand_end(context,
               answer ? OBJECT(KV("reply", answer)) : errand_failure(fault_of(err), err->detail));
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
