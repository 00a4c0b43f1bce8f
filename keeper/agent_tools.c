#include "keeper/agent_tools.h"

#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/notes.h"
#include "sql/store/spending.h"

#define USUAL_MISSIONS 10

const char *update_working_memory(struct db *db, const struct run *run, const json_t *arguments,
                                  struct error *err)
{
    return notes_save(db, run, json_str(arguments, "memory"), err)
               ? "Saved. You will see it when your next task starts."
               : NULL;
}

/* Only figures: what the agent is working on may be private to another cluster. */
const char *get_agent_metrics(struct db *db, const struct run *run, const json_t *arguments,
                              struct error *err)
{
    static const char *const shown[] = {
        "id",           "name",          "role",       "status",        "cost_usd",
        "input_tokens", "output_tokens", "budget_usd", "budget_tokens", "reset_period",
        "bankrupt"};
    const char *asked = text_or(json_str(arguments, "agent_id"), run->payer_id);
    const char *id = agent_named(db, text_trim(asked));
    const json_t *agent = id ? agent_get(db, id) : NULL;
    json_t *metrics = json_object();

    if (!agent) {
        fail(err, ERR_NOT_FOUND, "There is no agent \"%s\".", text_clip(asked, 200));
        return NULL;
    }
    for (size_t i = 0; i < COUNT(shown); i++)
        PUT(metrics, shown[i], json_get(agent, shown[i]));
    PUT(metrics, "failures_in_a_row", json_get(agent, "failure_count"));
    return json_text(json_merge(metrics, agent_record(db, id)));
}

const char *query_financial_logs(struct db *db, const struct run *run, const json_t *arguments,
                                 struct error *err)
{
    const char *asked = text_trim(text_or(json_str(arguments, "agent_id"), ""));
    const char *id = *asked ? agent_named(db, asked) : NULL;
    int64_t most = json_get(arguments, "limit") ? json_int(arguments, "limit") : USUAL_MISSIONS;

    if (*asked && !id) {
        fail(err, ERR_NOT_FOUND, "There is no agent \"%s\".", text_clip(asked, 200));
        return NULL;
    }
    return json_text(spending_beside(db, run->mission, id, most));
}
