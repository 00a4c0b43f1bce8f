#include "keeper/gate.h"

#include "keeper/delegate.h"
#include "keeper/store_tools.h"
#include "keeper/warrants.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/governance.h"
#include "sql/store/journal.h"
#include "sql/store/toolbox.h"

#define MOST_SUMMARY_BYTES 200

/* Fills in the question's type and why, if a person must be asked. */
static bool needs_a_person(struct db *db, const struct run *run, const json_t *intent,
                           enum policy policy, struct question *question)
{
    const struct tool *tool = question->tool;

    if (approval_spend(db, run, json_str(intent, "approval"), question))
        return false;
    if (json_bool(intent, "again") && !tool->repeatable) {
        question->type = APPROVAL_UNKNOWN_OUTCOME;
        question->why = strf("The worker was lost during %s, which may or may not have run. Check, "
                             "then retry, skip or fail.",
                             tool->name);
        return true;
    }

    /* A helper of an overseen agent is overseen, or hiring one would be a way round. */
    question->type = APPROVAL_TOOL_CALL;
    question->why = tool_why_ask(tool, policy, governed(db, SET_AUTO_APPROVE_SAFE_SKILLS),
                                 agent_is_overseen(db, run->payer_id));
    return question->why != NULL;
}

static bool start(struct db *db, const struct run *run, const json_t *intent,
                  const struct question *call, struct error *err)
{
    const struct tool *tool = call->tool;
    const char *subject = tool_subject(tool, call->arguments);
    json_t *record = record_new(RECORD_TOOL_START,
                                OBJECT(KV("call", call->call), KV("name", tool->name),
                                       KV("summary", text_clip(subject, MOST_SUMMARY_BYTES))));

    if (json_get(intent, "approval"))
        PUT(record, "approval", json_get(intent, "approval"));
    if (tool->place == TOOL_DELEGATES)
        return delegate(db, run, record, call->arguments, err);
    journal_append(db, run, record);
    if (tool->place != TOOL_IN_KEEPER)
        return true;

    const char *result = store_tool_perform(db, run, tool, call->arguments, err);
    if (result)
        journal_append(db, run, record_tool_result(call->call, tool->name, result, false));
    return result != NULL;
}

static bool decide(struct db *db, const struct run *run, const json_t *intent, struct error *err)
{
    struct question question = {.tool = toolbox_find(db, json_str(intent, "name")),
                                .call = json_int(intent, "call")};

    if (!question.tool)
        return fail(err, ERR_NOT_FOUND, "This engine has no such tool.");
    question.arguments = tool_check(question.tool, json_get(intent, "arguments"), err);
    if (!question.arguments)
        return false;

    enum policy policy = policy_of(db, question.tool);
    if (policy == POLICY_DENY)
        return fail(err, ERR_FORBIDDEN, "The operator's policy denies %s. %s", question.tool->name,
                    json_bool(intent, "again") ? "An earlier try was interrupted, and may have run."
                                               : "It did not run.");

    const json_t *warrant = NULL;
    if (question.tool->place == TOOL_ON_LOOP &&
        !(warrant = warrant_for(db, run, question.tool, err)))
        return false;
    if (needs_a_person(db, run, intent, policy, &question)) {
        approval_ask(db, run, &question);
        return true;
    }
    warrant_audit(db, run, question.tool, question.arguments, warrant);
    return start(db, run, intent, &question, err);
}

void gate_tool(struct db *db, const struct run *run, const json_t *intent)
{
    struct error err;

    if (decide(db, run, intent, &err))
        return;

    /* A policy or a limit is no fault that another model could mend. */
    json_t *result =
        record_tool_result(json_int(intent, "call"), json_str(intent, "name"), err.detail, true);
    if (err.kind == ERR_FORBIDDEN || err.kind == ERR_CONFLICT)
        PUT(result, "refused", json_true());
    journal_append(db, run, result);
}
