#include "sql/store/approvals.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/missions.h"
#include "sql/store/notices.h"
#include "sql/store/reach.h"
#include "sql/store/standing.h"

#define MOST_ANSWER_BYTES (16 * KIB)

#define APPROVAL                                                                                   \
    "SELECT a.id, type, m.id AS mission_id, cluster_id, run AS run_id, call, r.agent_id,"          \
    " agent_name, json_extract(profile, '$.department') AS department, tool,"                      \
    " arguments AS \"arguments:json\", why, decision, decided_by,"                                 \
    " decided_at AS \"decided_at:time\", reason, a.created_at AS \"created_at:time\","             \
    " expires_at AS \"expires_at:time\" FROM approvals a LEFT JOIN runs r ON r.id = run"           \
    " LEFT JOIN missions m ON m.number = mission"

void approval_ask(struct db *db, const struct run *run, const struct question *question)
{
    const char *id = secret_uuid();
    int64_t now = clock_now();
    int64_t patience = setting_int(SET_APPROVAL_EXPIRY_SECS) * SECOND;

    db_exec(db,
            "INSERT INTO approvals (id, run, call, type, tool, why, created_at, expires_at,"
            " arguments) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            id, run->id, question->call, question->type, question->tool->name, question->why, now,
            db_int_if(patience > 0, now + patience), question->arguments);
    journal_append(db, run,
                   record_new(RECORD_APPROVAL_ASKED,
                              OBJECT(KV("call", question->call), KV("name", question->tool->name),
                                     KV("approval", id), KV("type", question->type),
                                     KV("why", question->why))));
    notice_run_asks(db, run, id, question->tool->name);
}

const char *approval_ask_install(struct db *db, const json_t *preview, const char *why)
{
    const char *id = secret_uuid();
    int64_t now = clock_now();
    int64_t patience = setting_int(SET_APPROVAL_EXPIRY_SECS) * SECOND;

    db_exec(db,
            "INSERT INTO approvals (id, call, type, tool, why, created_at, expires_at, arguments)"
            " VALUES (?, 0, ?, 'install_template', ?, ?, ?, ?)",
            id, APPROVAL_INSTALL, why, now, db_int_if(patience > 0, now + patience), preview);
    notice_raise(db, &(struct notice){NOTICE_APPROVAL_WAITING,
                                      "A template waits for your decision to install it.",
                                      "/oversight", .approval_id = id});
    return id;
}

#define YES_TO_THE_CALL                                                                            \
    " WHERE id = ? AND run = ? AND call = ? AND tool = ? AND arguments = ?"                        \
    " AND decision IN ('approved', 'retry') AND (NOT used OR ?)"

bool approval_spend(struct db *db, const struct run *run, const char *id,
                    const struct question *question)
{
    return id &&
           db_exec(db, "UPDATE approvals SET used = 1" YES_TO_THE_CALL, id, run->id, question->call,
                   question->tool->name, question->arguments, (int)question->tool->repeatable) > 0;
}

bool approval_holds(struct db *db, const struct run *run, const char *id,
                    const struct question *question)
{
    return id && db_int(db, "SELECT 1 FROM approvals" YES_TO_THE_CALL, id, run->id, question->call,
                        question->tool->name, question->arguments, (int)question->tool->repeatable);
}

json_t *approval_get(struct db *db, const char *id)
{
    return db_row(db, APPROVAL " WHERE a.id = ?", id);
}

/* The audit entry fixes what was shown as well as what was decided. */
static json_t *close_question(struct db *db, const char *id, const char *decision, const char *by,
                              const char *reason)
{
    db_exec(db,
            "UPDATE approvals SET decision = ?, decided_by = ?, decided_at = ?, reason = ?"
            " WHERE id = ?",
            decision, by, clock_now(), reason, id);

    json_t *approval = approval_get(db, id);
    const char *arguments = json_text(json_get(approval, "arguments"));
    audit_add(db, AUDIT_DECISION, by, json_str(approval, "tool"),
              OBJECT(KV("approval", id), KV("mission_id", json_get(approval, "mission_id")),
                     KV("agent_id", json_get(approval, "agent_id")), KV("decision", decision),
                     KV("reason", reason),
                     KV("arguments_hash", secret_hash(arguments, strlen(arguments)))));
    if (!json_get(approval, "run_id"))
        db_exec(db, "DELETE FROM held_templates WHERE approval = ?", id);
    return approval;
}

/* What ask_operator returns. No other model would get a better reply, so a failure is `refused`. */
static json_t *reply_to(const json_t *question)
{
    const char *words = json_str(question, "reason");
    bool answered = text_is(json_str(question, "decision"), "answered");
    const char *text =
        answered ? strf("The operator answered: %s", words)
        : text_is(json_str(question, "decision"), "expired")
            ? "Nobody answered in time. Use your own judgement, and say what you assumed."
            : strf("The operator declined to answer.%s%s", words ? " Reason: " : "",
                   text_or(words, ""));
    json_t *result =
        record_tool_result(json_int(question, "call"), json_str(question, "tool"), text, !answered);

    if (!answered)
        PUT(result, "refused", json_true());
    return result;
}

static void answer(struct db *db, const char *id, const char *decision, const char *by,
                   const char *reason)
{
    const json_t *approval = close_question(db, id, decision, by, reason);

    if (!json_get(approval, "run_id"))
        return;
    mail_send(db, json_int(approval, "run_id"),
              record_new(RECORD_APPROVAL_DECIDED,
                         OBJECT(KV("call", json_get(approval, "call")), KV("approval", id),
                                KV("type", json_get(approval, "type")), KV("decision", decision),
                                KV("by", by), KV("reason", reason))));
    if (text_is(json_str(approval, "type"), APPROVAL_QUESTION))
        mail_send(db, json_int(approval, "run_id"), reply_to(approval));
    lease_wake(db, json_int(approval, "run_id"));
}

/* On failure: NULL. */
static const json_t *find_pending(struct db *db, const char *id, struct error *err)
{
    const json_t *approval = approval_get(db, id);

    if (!approval)
        fail(err, ERR_NOT_FOUND, "There is no approval \"%s\".", text_clip(id, 200));
    else if (json_get(approval, "decision"))
        fail(err, ERR_NOT_FOUND, "Approval %s is no longer pending: %s.", id,
             json_str(approval, "decision"));
    else if (db_int(db, "SELECT expires_at <= ? FROM approvals WHERE id = ?", clock_now(), id))
        fail(err, ERR_NOT_FOUND, "Approval %s is no longer pending: expired.", id);
    else
        return approval;
    return NULL;
}

static bool check_reply(const char *decision, const char *words, struct error *err)
{
    if (!text_is(decision, "answered") && !text_is(decision, "rejected"))
        return fail_field(err, "/decision",
                          "This is a question: decide answered, with an \"answer\", or rejected.");
    if (text_is(decision, "answered") && text_blank(words))
        return fail_field(err, "/answer", "Write an answer, or decline the question.");
    return !words || strlen(words) <= MOST_ANSWER_BYTES ||
           fail_field(err, "/answer", "An answer may be %zu bytes long. Put the rest in a file.",
                      MOST_ANSWER_BYTES);
}

bool approval_decide(struct db *db, const char *id, const char *decision, const char *by,
                     const char *reason, struct error *err)
{
    const char *type = json_str(find_pending(db, id, err), "type");
    bool yes_or_no = text_is(decision, "approved") || text_is(decision, "rejected");

    if (!type)
        return false;
    if (text_is(type, APPROVAL_QUESTION)) {
        if (!check_reply(decision, reason, err))
            return false;
    } else if (text_is(type, APPROVAL_TOOL_CALL) || text_is(type, APPROVAL_INSTALL)) {
        decision = text_is(decision, "approved") ? "approved" : "rejected";
    } else if (yes_or_no) {
        decision = text_is(decision, "approved") ? "retry" : "skip";
    } else if (!text_is(decision, "retry") && !text_is(decision, "skip") &&
               !text_is(decision, "fail")) {
        return fail_field(err, "/decision", "For an unknown outcome, decide retry, skip or fail.");
    }
    answer(db, id, decision, by, text_blank(reason) ? NULL : reason);
    return true;
}

json_t *approval_extend(struct db *db, const char *id, const char *by, const char *reason,
                        struct error *err)
{
    const json_t *approval = find_pending(db, id, err);

    if (!approval)
        return NULL;
    if (!text_is(json_str(approval, "type"), APPROVAL_TOOL_CALL)) {
        fail_field(err, "/scope",
                   "Only a call that has not yet run can be approved for a mission.");
        return NULL;
    }

    const char *tool = json_str(approval, "tool");
    int64_t mission = mission_number(db, json_str(approval, "mission_id"));
    json_t *ids = db_column(db,
                            "SELECT a.id FROM live l JOIN approvals a ON a.run = l.run"
                            " WHERE mission = ? AND decision IS NULL AND tool = ? AND type = ?"
                            " AND (a.id = ? OR coalesce(expires_at > ?, 1)) ORDER BY number",
                            mission, tool, APPROVAL_TOOL_CALL, id, clock_now());

    (void)standing_grant(db, mission, tool, by, OBJECT(KV("approval", id)));
    EACH (covered, ids)
        answer(db, json_string_value(covered), "approved", by,
               text_blank(reason) ? "Approved for the rest of the mission." : reason);
    return ids;
}

json_t *approvals_expire_due(struct db *db)
{
    json_t *runless = json_array();

    EACH (due,
          db_rows(db, "SELECT id, run FROM approvals WHERE decision IS NULL AND expires_at <= ?",
                  clock_now())) {
        answer(db, json_str(due, "id"), "expired", ACTOR_ENGINE, NULL);
        if (!json_get(due, "run"))
            PUSH(runless, json_get(due, "id"));
    }
    return runless;
}

void approvals_cancel(struct db *db, int64_t run)
{
    EACH (id, db_column(db, "SELECT id FROM approvals WHERE decision IS NULL AND run IS ?",
                        db_int_if(run != 0, run)))
        (void)close_question(db, json_string_value(id), "cancelled", ACTOR_ENGINE, NULL);
}

#define WITHIN_REACH " WHERE " IN_REACH("cluster_id")

json_t *approvals_list(struct db *db, bool pending, int64_t offset, int64_t most)
{
    if (pending)
        return db_rows(
            db, APPROVAL WITHIN_REACH " AND decision IS NULL ORDER BY +a.number LIMIT ? OFFSET ?",
            most, offset);
    return db_rows(db,
                   APPROVAL WITHIN_REACH
                   " AND decision IS NOT NULL ORDER BY decided_at DESC, a.number DESC"
                   " LIMIT ? OFFSET ?",
                   most, offset);
}

int64_t approvals_count(struct db *db, bool pending)
{
    if (reach_is_limited(db))
        return pending ? db_int(db, "SELECT count(*) FROM (" APPROVAL WITHIN_REACH
                                    " AND decision IS NULL)")
                       : db_int(db, "SELECT count(*) FROM (" APPROVAL WITHIN_REACH
                                    " AND decision IS NOT NULL)");

    int64_t waiting = db_int(db, "SELECT count(*) FROM approvals WHERE decision IS NULL");

    return pending ? waiting : db_int(db, "SELECT count(*) FROM approvals") - waiting;
}

json_t *approval_entry(const json_t *approval)
{
    json_t *call = OBJECT(
        KV("id", json_get(approval, "id")), KV("mission_id", json_get(approval, "mission_id")),
        KV("agent_id", json_get(approval, "agent_id")), KV("skill", json_get(approval, "tool")),
        KV("params", json_get(approval, "arguments")),
        KV("department", json_get(approval, "department")),
        KV("description", json_get(approval, "why")),
        KV("timestamp", json_get(approval, "created_at")));
    json_t *entry = json_merge(json_object(), approval);

    (void)json_object_del(entry, "arguments");
    return json_merge(entry,
                      OBJECT(KV("tool_call", call), KV("skill_proposal", json_null()),
                             KV("payload", json_null()),
                             KV("status", text_or(json_str(approval, "decision"), "pending"))));
}
