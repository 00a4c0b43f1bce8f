#include "engine-worker/errands/probe.h"

#include <stdlib.h>
#include <utlist.h>

#include "engine-worker/errands/listing.h"
#include "engine-worker/worker.h"
#include "lib/errands.h"
#include "lib/text.h"

struct probe {
    char *provider;
    struct listing *listing;
    struct probe *next;
};

static struct probe *probes;

static void discard(struct probe *probe)
{
    LL_DELETE(probes, probe);
    free(probe->provider);
    free(probe);
}

static void report(void *context, json_t *outcome)
{
    struct probe *probe = context;

    worker_send(OBJECT(KV("type", "models"), KV("provider", probe->provider),
                       KV("models", json_get(outcome, "models")),
                       KV("error", json_get(outcome, "error")),
                       KV("blocked", errand_failed_with(outcome, FAULT_PRIVACY))));
    discard(probe);
}

void probe_start(const json_t *message)
{
    struct probe *probe;

    LL_FOREACH (probes, probe)
        if (text_is(probe->provider, json_str(message, "provider")))
            return;
    probe = xalloc(sizeof *probe);
    LL_PREPEND(probes, probe);
    probe->provider = xstrdup(json_str(message, "provider"));
    probe->listing = listing_start(json_get(message, "route"), NULL, report, probe);
}

void probes_free(void)
{
    while (probes) {
        listing_cancel(probes->listing);
        discard(probes);
    }
}
