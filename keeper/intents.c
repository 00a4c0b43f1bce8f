#include "keeper/intents.h"

#include "keeper/gate.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/budgets.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/routes.h"

static int64_t wanted_output(const json_t *slot, const json_t *route)
{
    int64_t own = json_int(slot, "max_tokens");
    int64_t wanted = own > 0 ? own : setting_int(SET_MAX_OUTPUT_TOKENS);
    int64_t possible = json_int(route, "max_output");

    return possible > 0 ? min64(wanted, possible) : wanted;
}

static void refuse_call(struct db *db, const struct run *run, const json_t *route,
                        const struct error *why)
{
    if (why->kind == ERR_BUDGET)
        run_end(db, run, OUTCOME_BUDGET, why->detail);
    else
        run_end(db, run, OUTCOME_FAILED,
                strf("%s, but the price of %s at %s is not known, so the budget could not be kept. "
                     "Set input_usd_per_mtok and output_usd_per_mtok with PUT "
                     "/v1/infra/models/{id}, or add the model to prices.json in the data folder.",
                     why->detail, json_str(route, "model"), json_str(route, "provider")));
}

static bool decide_model_call(struct db *db, const struct run *run, const json_t *intent,
                              json_t **route)
{
    struct error err;
    int64_t max_output = 0;

    if (clock_now() < run->not_before) {
        lease_park(db, run->id, "retry", run->not_before);
        return false;
    }
    const json_t *slot = run_slot(db, run->id);
    *route = route_resolve_in(db, run->cluster_id, slot, &err);
    if (!*route) {
        if (err.kind == ERR_FORBIDDEN)
            audit_add(db, AUDIT_BLOCKED, run->agent_id, err.field,
                      OBJECT(KV("mission_id", run->mission_id), KV("error", err.detail)));
        run_end(db, run, OUTCOME_FAILED, err.detail);
        return false;
    }
    run_pin_model(db, run->id, json_str(*route, "provider"), json_str(*route, "model"));

    struct call_size size = {json_get(*route, "price"), json_int(intent, "input_bound"),
                             wanted_output(slot, *route), !json_bool(*route, "local")};
    enum hold_verdict verdict = budget_hold(db, run, size, &max_output, &err);
    if (verdict == HOLD_REFUSED)
        refuse_call(db, run, *route, &err);
    else if (verdict == HOLD_WAITS)
        lease_park(db, run->id, "budget", 0);
    else
        journal_append(db, run,
                       json_merge(json_merge(json_object(), intent),
                                  OBJECT(KV("provider", json_get(*route, "provider")),
                                         KV("model", json_get(*route, "model")),
                                         KV("host", address_host(json_str(*route, "base_url"))),
                                         KV("max_output", max_output))));
    return verdict == HOLD_GRANTED;
}

bool intent_decide(struct db *db, const struct run *run, const json_t *intent, json_t **route)
{
    switch (record_kind(intent)) {
    case RECORD_MODEL_CALL:
        return decide_model_call(db, run, intent, route);
    case RECORD_TOOL_START:
        gate_tool(db, run, intent);
        return true;
    case RECORD_FINISHED:
        run_end(db, run, json_get(intent, "error") ? OUTCOME_FAILED : OUTCOME_COMPLETED,
                text_or(json_str(intent, "error"), text_or(json_str(intent, "result"), "")));
        return false;
    default:
        run_end(db, run, OUTCOME_FAILED, "Its worker is of another version than the keeper.");
        return false;
    }
}
