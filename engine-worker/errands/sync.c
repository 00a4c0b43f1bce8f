/* sync.c - fetches a provider's list of models. The outcome is {models}. */
#include "engine-worker/errands/errand.h"
#include "lib/errands.h"

static void on_listed(void *context, json_t *outcome)
{
    struct errand *errand = context;

    errand->listing = NULL;
    errand_end(errand, outcome);
}

static void begin(struct errand *errand)
{
    errand_list(errand, on_listed);
}

const struct errand_kind sync_errand = {ERRAND_SYNC, 0, begin};
