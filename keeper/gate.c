#include "keeper/gate.h"

#include "keeper/delegate.h"
#include "keeper/recall.h"
#include "keeper/store_tools.h"
#include "keeper/vetting.h"
#include "keeper/warrants.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/governance.h"
#include "sql/store/hooks.h"
#include "sql/store/journal.h"
#include "sql/store/planning.h"
#include "sql/store/standing.h"
#include "sql/store/toolbox.h"

#define MOST_SUMMARY_BYTES 200
#define MOST_OPTIONS 12

/* A call on its way through the gate. */
struct passage {
    struct db *db;
    const struct run *run;
    const json_t *intent;
    struct question question;
    enum verdict verdict;
    const char *approval, *standing; /* the ids of whatever lets it through */
};

static bool is_a_question(const struct tool *tool)
{
    return tool_id(tool) == TOOL_ASK_OPERATOR;
}

/* Fills in the question's type and why, if a person must be asked. */
static bool needs_a_person(struct passage *call, enum policy policy)
{
    struct db *db = call->db;
    struct question *question = &call->question;
    const struct tool *tool = question->tool;
    const char *yes = json_str(call->intent, "approval");

    if (is_a_question(tool))
        return false; /* nobody need be asked whether they may be asked */

    /* A yes is spent only by the start that it allows, and hooks come before that. */
    if ((call->verdict == VETTING_PASSED ? approval_spend : approval_holds)(db, call->run, yes,
                                                                            question))
        call->approval = yes;
    if (json_bool(call->intent, "again") && !tool->repeatable) {
        question->type = APPROVAL_UNKNOWN_OUTCOME;
        question->why = strf("The worker was lost during %s, which may or may not have run. Check, "
                             "then retry, skip or fail.",
                             tool->name);
        return !call->approval;
    }

    /* A helper of an overseen agent is overseen, or hiring one would be a way round. */
    question->type = APPROVAL_TOOL_CALL;
    if (!call->approval)
        question->why = tool_why_ask(tool, policy, governed(db, SET_AUTO_APPROVE_SAFE_SKILLS),
                                     agent_is_overseen(db, call->run->payer_id));
    if (!call->approval && tool_id(tool) == TOOL_PLAN && planning_is_reviewed(db, call->run))
        question->why = "You asked to review the plan. It can be edited on the mission's page.";
    if (question->why || call->approval)
        call->standing = standing_find(db, call->run->mission, tool->name);
    return question->why && !call->standing;
}

static bool ask_operator(struct passage *call, struct error *err)
{
    if (json_array_size(json_get(call->question.arguments, "options")) > MOST_OPTIONS)
        return fail(err, ERR_INVALID, "Nobody was asked: offer at most %d options.", MOST_OPTIONS);
    call->question.type = APPROVAL_QUESTION;
    call->question.why = "The agent has a question.";
    approval_ask(call->db, call->run, &call->question);
    return true;
}

static bool start(struct passage *call, struct error *err)
{
    const struct question *asked = &call->question;
    const struct tool *tool = asked->tool;
    const char *subject = tool_subject(tool, asked->arguments);
    json_t *record = record_new(RECORD_TOOL_START,
                                OBJECT(KV("call", asked->call), KV("name", tool->name),
                                       KV("summary", text_clip(subject, MOST_SUMMARY_BYTES))));

    if (call->approval)
        PUT(record, "approval", call->approval);
    if (call->standing)
        PUT(record, "standing", call->standing);
    if (json_array_size(hooks_active(call->db, HOOK_POST)) > 0)
        PUT(record, "post_hooks", json_true());
    if (tool->place == TOOL_DELEGATES)
        return delegate(call->db, call->run, record, asked->arguments, err);
    if (tool->searches_memory)
        PUT(record, "by_mail", json_true());
    journal_append(call->db, call->run, record);
    if (tool->place != TOOL_IN_KEEPER)
        return true;
    if (tool->searches_memory)
        return recall_search(call->db, call->run, tool, asked->call, asked->arguments, err);
    if (is_a_question(tool))
        return ask_operator(call, err);

    const char *result = store_tool_perform(call->db, call->run, tool, asked->arguments, err);
    if (result)
        journal_append(call->db, call->run,
                       record_tool_result(asked->call, tool->name, result, false));
    return result != NULL;
}

static const char *whether_it_ran(const json_t *intent)
{
    return json_bool(intent, "again") ? "An earlier try was interrupted, and may have run."
                                      : "It did not run.";
}

static void refuse(struct db *db, const struct run *run, const json_t *intent, const char *text,
                   bool for_good)
{
    json_t *result =
        record_tool_result(json_int(intent, "call"), json_str(intent, "name"), text, true);

    if (for_good)
        PUT(result, "refused", json_true());
    journal_append(db, run, result);
}

static bool admit(struct passage *call, enum policy policy, const json_t *warrant,
                  struct error *err)
{
    struct db *db = call->db;
    const struct question *question = &call->question;
    const char *veto = NULL;

    call->verdict = vetting_verdict(db, call->run, question, &veto);
    if (call->verdict == VETTING_VETOED) {
        refuse(db, call->run, call->intent,
               strf("A hook vetoed %s. %s %s", question->tool->name, whether_it_ran(call->intent),
                    veto),
               true);
    } else if (needs_a_person(call, policy)) {
        /* Nobody is asked to review a plan that could not run. */
        if (tool_id(question->tool) == TOOL_PLAN &&
            !planning_check(db, call->run, json_get(question->arguments, "steps"), err))
            return false;
        approval_ask(db, call->run, question);
    } else if (call->verdict == VETTING_DUE) {
        vetting_begin(db, call->run, question);
    } else {
        warrant_audit(db, call->run, question->tool, question->arguments, warrant);
        return start(call, err);
    }
    return true;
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
                    whether_it_ran(intent));

    const json_t *warrant = NULL;
    if (question.tool->place == TOOL_ON_LOOP &&
        !(warrant = warrant_for(db, run, question.tool, err)))
        return false;

    struct acting before = db_act(db, (struct acting){.reach = run->reach});
    bool admitted = admit(&(struct passage){db, run, intent, question}, policy, warrant, err);
    (void)db_act(db, before);
    return admitted;
}

void gate_tool(struct db *db, const struct run *run, const json_t *intent)
{
    struct error err;

    /* A policy or a limit is no fault that another model could mend. */
    if (!decide(db, run, intent, &err))
        refuse(db, run, intent, err.detail, err.kind == ERR_FORBIDDEN || err.kind == ERR_CONFLICT);
}
