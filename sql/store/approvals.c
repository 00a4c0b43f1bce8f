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

#define APPROVAL                                                                                   \
    "SELECT a.id, type, m.id AS mission_id, cluster_id, run AS run_id, call, r.agent_id,"          \
    " agent_name, json_extract(profile, '$.department') AS department, tool,"                      \
    " arguments AS \"arguments:json\", why, decision, decided_by,"                                 \
    " decided_at AS \"decided_at:time\", reason, a.created_at AS \"created_at:time\","             \
    " expires_at AS \"expires_at:time\" FROM approvals a JOIN runs r ON r.id = run"                \
    " JOIN missions m ON m.number = mission"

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
}

bool approval_spend(struct db *db, const struct run *run, const char *id,
                    const struct question *question)
{
    return id && db_exec(db,
                         "UPDATE approvals SET used = 1 WHERE id = ? AND run = ? AND call = ?"
                         " AND tool = ? AND arguments = ? AND decision IN ('approved', 'retry')"
                         " AND (NOT used OR ?)",
                         id, run->id, question->call, question->tool->name, question->arguments,
                         (int)question->tool->repeatable) > 0;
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
    return approval;
}

static void answer(struct db *db, const char *id, const char *decision, const char *by,
                   const char *reason)
{
    const json_t *approval = close_question(db, id, decision, by, reason);

    mail_send(db, json_int(approval, "run_id"),
              record_new(RECORD_APPROVAL_DECIDED,
                         OBJECT(KV("call", json_get(approval, "call")), KV("approval", id),
                                KV("type", json_get(approval, "type")), KV("decision", decision),
                                KV("by", by), KV("reason", reason))));
    lease_wake(db, json_int(approval, "run_id"));
}

bool approval_decide(struct db *db, const char *id, const char *decision, const char *by,
                     const char *reason, struct error *err)
{
    const json_t *approval = approval_get(db, id);
    bool yes_or_no = text_is(decision, "approved") || text_is(decision, "rejected");

    if (!approval)
        return fail(err, ERR_NOT_FOUND, "There is no approval \"%s\".", text_clip(id, 200));
    if (json_get(approval, "decision"))
        return fail(err, ERR_NOT_FOUND, "Approval %s is no longer pending: %s.", id,
                    json_str(approval, "decision"));
    if (db_int(db, "SELECT expires_at <= ? FROM approvals WHERE id = ?", clock_now(), id))
        return fail(err, ERR_NOT_FOUND, "Approval %s is no longer pending: expired.", id);

    if (text_is(json_str(approval, "type"), APPROVAL_TOOL_CALL))
        decision = text_is(decision, "approved") ? "approved" : "rejected";
    else if (yes_or_no)
        decision = text_is(decision, "approved") ? "retry" : "skip";
    else if (!text_is(decision, "retry") && !text_is(decision, "skip") &&
             !text_is(decision, "fail"))
        return fail_field(err, "/decision", "For an unknown outcome, decide retry, skip or fail.");
    answer(db, id, decision, by, text_blank(reason) ? NULL : reason);
    return true;
}

void approvals_expire_due(struct db *db)
{
    EACH (id, db_column(db, "SELECT id FROM approvals WHERE decision IS NULL AND expires_at <= ?",
                        clock_now()))
        answer(db, json_string_value(id), "expired", ACTOR_ENGINE, NULL);
}

void approvals_cancel(struct db *db, int64_t run)
{
    EACH (id, db_column(db, "SELECT id FROM approvals WHERE decision IS NULL AND run = ?", run))
        (void)close_question(db, json_string_value(id), "cancelled", ACTOR_ENGINE, NULL);
}

json_t *approvals_list(struct db *db, bool pending, int64_t offset, int64_t most)
{
    if (pending)
        return db_rows(db, APPROVAL " WHERE decision IS NULL ORDER BY +a.number LIMIT ? OFFSET ?",
                       most, offset);
    return db_rows(db,
                   APPROVAL " WHERE decision IS NOT NULL ORDER BY decided_at DESC, a.number DESC"
                            " LIMIT ? OFFSET ?",
                   most, offset);
}

int64_t approvals_count(struct db *db, bool pending)
{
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
