#include "keeper/discovery.h"

#include <utlist.h>

#include "keeper/workers.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/models.h"
#include "sql/store/providers.h"
#include "sql/store/routes.h"

#define LOOK_EVERY_MS (2 * SECOND)
#define REFRESH_EVERY_MS MINUTE

static int64_t looked_at, probed_at;
static int64_t unanswered;
static bool settled;

static void probe(struct keeper *keeper, const char *worker)
{
    probed_at = clock_steady();
    unanswered = 0;
    EACH (provider, providers_list(keeper->db)) {
        if (!text_is(json_str(provider, "wire"), "ollama"))
            continue;
        turn_tell(keeper, worker,
                  OBJECT(KV("type", "probe"), KV("provider", json_get(provider, "id")),
                         KV("route", route_to_provider(keeper->db, provider))));
        unanswered++;
    }
    settled = settled || unanswered == 0;
}

bool discovery_step(struct keeper *keeper)
{
    const struct worker *worker = keeper->workers;
    int64_t now = clock_steady();
    struct error err;

    while (worker && !worker_is_available(worker))
        worker = worker->next;
    if (!worker || (probed_at && now - looked_at < LOOK_EVERY_MS))
        return settled;

    looked_at = now;
    settled = settled || probed_at;
    if (!probed_at || now - probed_at >= REFRESH_EVERY_MS || !route_resolve(keeper->db, NULL, &err))
        probe(keeper, worker->id);
    return settled;
}

void discovery_note(struct keeper *keeper, const json_t *message)
{
    /* An Ollama that is down keeps its models, so that a mission says "cannot connect". */
    if (json_get(message, "models"))
        models_discovered(keeper->db, json_str(message, "provider"), json_get(message, "models"));
    settled = settled || --unanswered <= 0;
}

bool discovery_has_settled(void)
{
    return settled;
}
