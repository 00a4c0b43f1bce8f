/* deploy.c - the rules for running the deploy script. It may be unsafe to repeat or to cut short,
 * so it is tried once and outlives its client. The audit log has how it ended. */
#include "keeper/errands.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/errands.h"

static json_t *prepare(UNUSED struct db *db, UNUSED json_t *errand)
{
    return OBJECT(KV("host", "DEPLOY_SCRIPT"));
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    const json_t *input = json_get(errand_get(db, json_str(errand, "id")), "input");
    const json_t *reply = json_get(outcome, "reply");

    audit_add(db, AUDIT_CHANGE, text_or(json_str(input, "actor"), ACTOR_OPERATOR), "deploy_ended",
              OBJECT(KV("target", json_get(input, "target")),
                     KV("status", text_or(json_str(reply, "status"), "error")),
                     KV("exit_code", json_get(reply, "exit_code")),
                     KV("error", json_get(outcome, "error"))));
}

const struct errand_rules deploy_rules = {
    .kind = ERRAND_DEPLOY,
    .purpose = "running the deploy script",
    .most_tries = 1,
    .most_at_once = 1,
    .most_ms = 60 * MINUTE,
    .keep_ms = MINUTE,
    .goes_out = true,
    .outlives_client = true,
    .prepare = prepare,
    .ended = ended,
};
