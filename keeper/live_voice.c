/* live_voice.c - the rules for a live session (see lib/live.h). Its worker ends it when the client
 * goes, since only the worker knows what has been used. */
#include "keeper/errands.h"
#include "lib/errands.h"
#include "lib/persona.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/live_sessions.h"
#include "sql/store/privacy.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"
#include "sql/store/routes.h"

/* No session can begin on less than this. */
static const struct live_tokens least = {LIVE_MOST_OUTPUT, 2 * LIVE_MOST_OUTPUT};

static json_t *refusal(const struct error *err)
{
    return errand_failure(err->kind == ERR_BUDGET       ? FAULT_BUDGET
                          : err->kind == ERR_RATE_LIMIT ? FAULT_QUOTA
                                                        : FAULT_INVALID,
                          err->detail);
}

static json_t *why_not(const json_t *agent, const char *id)
{
    if (!agent)
        return errand_failure(FAULT_GONE, strf("Agent %s was deleted.", id));
    return text_is(json_str(agent, "status"), "suspended")
               ? errand_failure(FAULT_CANCELLED, strf("Agent %s is suspended.", id))
               : NULL;
}

static const char *persona_of(const json_t *agent)
{
    const json_t *who = json_merge(json_merge(json_object(), json_get(agent, "config")), agent);

    return strf("%s%s", persona_introduction(who), persona_prompt(who, agent_slot(agent)));
}

static json_t *prepare(struct db *db, json_t *errand)
{
    json_t *input = json_get(errand, "input");
    const char *id = json_str(errand, "id");
    const char *cluster_id = json_str(input, "cluster_id");
    const json_t *provider = provider_get(db, json_str(input, "provider"));
    const json_t *agent = agent_get(db, json_str(input, "agent_id"));
    struct error err;

    if (!provider)
        return errand_failure(FAULT_GONE, "The provider was deleted.");

    json_t *route = route_or_successor(db, provider, json_str(input, "model"), NULL);
    PUT(route, "private", privacy_applies(db, cluster_id));

    /* One that has been leased is asked about only for the audit log. */
    if (text_is(json_str(errand, "status"), "running") ||
        (json_bool(route, "private") && !json_bool(route, "local")))
        return route;
    if (json_int(errand, "tries") > 0)
        return errand_failure(FAULT_UNAVAILABLE,
                              "The worker that held the session was lost. Start it again.");
    if (provider_lacks_key(provider))
        return errand_failure(FAULT_NO_KEY,
                              strf("%s has no API key. Set %s in .env and restart, or enter one in "
                                   "Providers.",
                                   json_str(provider, "name"), json_str(provider, "key_setting")));

    json_t *failure = why_not(agent, json_str(input, "agent_id"));
    if (failure)
        return failure;

    const json_t *gate = rates_model_gate(json_get(route, "gates"));
    if (!live_session_admit(db, gate, least, &err))
        return refusal(&err);
    live_session_open(db, id, json_str(agent, "id"), cluster_id, json_get(route, "price"), gate);
    if (live_session_hold(db, id, least, &err) == HOLD_REFUSED)
        return refusal(&err);

    /* Its request is yet to be sent, and a worker may be as late as its lease allows. */
    if (gate)
        rates_count(db, json_str(gate, "name"), 1, 0, clock_now() + lease_ms());
    PUT(input, "persona", persona_of(agent));
    return route;
}

static json_t *answer(struct db *db, const json_t *errand, const json_t *question)
{
    const char *id = json_str(errand, "id");
    const char *agent_id = json_str(json_get(errand, "input"), "agent_id");
    const json_t *usage = live_session_charge(db, id, live_tokens_of(json_get(question, "used")));
    const json_t *failure = why_not(agent_get(db, agent_id), agent_id);
    struct error err = {0};

    if (failure)
        return OBJECT(KV("failure", failure));

    enum hold_verdict verdict =
        live_session_hold(db, id, live_tokens_of(json_get(question, "wanted")), &err);
    return OBJECT(KV("usage", usage), KV("granted", json_boolean(verdict == HOLD_GRANTED)),
                  KV("rate_limited", json_boolean(err.kind == ERR_RATE_LIMIT)),
                  KV("failure", verdict == HOLD_REFUSED ? refusal(&err) : NULL));
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    live_session_close(db, json_str(errand, "id"), json_get(outcome, "used"));
}

static void replay(const json_t *errand, struct replay_page *page)
{
    const json_t *outcome = json_get(errand, "outcome");

    if (!outcome)
        return;
    page->bytes = json_text(json_merge(
        OBJECT(KV("type", "ended"), KV("reason", text_or(json_str(outcome, "reason"), "error")),
               KV("error", json_get(outcome, "error")), KV("error_code", json_get(outcome, "code")),
               KV("cost_usd", 0.0), KV("input_tokens", 0), KV("output_tokens", 0)),
        json_get(errand, "progress")));
    page->after++;
    page->end = true;
}

const struct errand_rules live_rules = {
    .kind = ERRAND_LIVE,
    .purpose = "a live voice session",
    .most_tries = 2, /* the second is refused, with the reason */
    .most_at_once = 32,
    .most_ms = LIVE_MOST_MS + MINUTE,
    .keep_ms = MINUTE,
    .outlives_client = true,
    .prepare = prepare,
    .answer = answer,
    .ended = ended,
    .replay = replay,
};
