#include "keeper/discovery.h"

#include <utlist.h>

#include "keeper/workers.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/meta.h"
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
        if (!json_int(provider, "self_hosted") || text_blank(json_str(provider, "base_url")))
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

    while (worker && !worker_runs_errands(keeper, worker))
        worker = worker->next;
    if (!worker || (probed_at && now - looked_at < LOOK_EVERY_MS))
        return settled;

    looked_at = now;
    settled = settled || probed_at;
    if (!probed_at || now - probed_at >= REFRESH_EVERY_MS || !route_resolve(keeper->db, NULL, &err))
        probe(keeper, worker->id);
    return settled;
}

/* Probes repeat every minute and carry no data, so only a change in what came of one is logged. */
static void audit_probe(struct db *db, const json_t *message)
{
    const json_t *provider = provider_get(db, json_str(message, "provider"));
    const char *host = address_host(json_str(provider, "base_url"));
    const char *kind = json_bool(message, "blocked") ? AUDIT_BLOCKED : AUDIT_EGRESS;
    const char *key = strf("probe %s", json_str(message, "provider"));
    const char *outcome = strf("%s %s", kind, text_or(host, ""));

    if (!host || (json_get(message, "error") && !json_bool(message, "blocked")) ||
        text_is(meta_text(db, key), outcome))
        return;
    meta_set_text(db, key, outcome);
    audit_add(db, kind, ACTOR_ENGINE, host,
              OBJECT(KV("purpose", "listing models"), KV("provider", json_get(message, "provider")),
                     KV("error", json_get(message, "error"))));
}

void discovery_note(struct keeper *keeper, const json_t *message)
{
    audit_probe(keeper->db, message);

    /* An Ollama that is down keeps its models, so that a mission says "cannot connect". */
    if (json_get(message, "models"))
        models_discovered(keeper->db, json_str(message, "provider"), json_get(message, "models"));
    settled = settled || --unanswered <= 0;
}

bool discovery_has_settled(void)
{
    return settled;
}
