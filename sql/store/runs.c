#include "sql/store/runs.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/activity.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/budgets.h"
#include "sql/store/debriefs.h"
#include "sql/store/findings.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/notices.h"
#include "sql/store/plans.h"
#include "sql/store/scratch.h"
#include "sql/store/trials.h"

/* How much of a child's answer its parent is shown. The whole stays on the child's run. */
#define MOST_REPORT_BYTES (64 * KIB)
#define MOST_NOTICES 50

static void read_run(void *context, struct db_cells *row)
{
    struct run *run = context;
    int64_t *const numbers[] = {&run->mission,       &run->parent,
                                &run->parent_call,   &run->depth,
                                &run->account,       &run->mission_account,
                                &run->payer_account, &run->cluster_account,
                                &run->fence,         &run->append_no,
                                &run->answer_from,   &run->not_before,
                                &run->strikes,       &run->plan,
                                &run->step};
    const char **const texts[] = {&run->mission_id, &run->cluster_id, &run->agent_id,
                                  &run->payer_id,   &run->worker,     &run->reach,
                                  &run->provider,   &run->model};
    bool *const flags[] = {&run->ephemeral, &run->has_mail, &run->at_gates};
    int column = 0;

    for (size_t i = 0; i < COUNT(numbers); i++)
        *numbers[i] = db_cell_int(row, column++);
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = db_cell_text(row, column++);
    for (size_t i = 0; i < COUNT(flags); i++)
        *flags[i] = db_cell_int(row, column++);
}

bool run_load(struct db *db, int64_t id, struct run *run)
{
    *run = (struct run){.id = id};
    return db_each(
        db, read_run, run,
        "SELECT r.mission, r.parent, parent_call, depth, r.account, m.account, payer_account,"
        " cluster_account, fence, append_no, answer_from, not_before, strikes, plan, step,"
        " m.id, cluster_id, r.agent_id, r.payer_id, worker, reach, r.provider, r.model,"
        " ephemeral, EXISTS (SELECT 1 FROM mail WHERE run = ?1),"
        " EXISTS (SELECT 1 FROM rate_taken WHERE run = ?1) OR EXISTS (SELECT 1 FROM rate_queue "
        "WHERE run = ?1)"
        " FROM live l JOIN runs r ON r.id = l.run JOIN missions m ON m.number = r.mission"
        " WHERE l.run = ?1",
        id);
}

int64_t run_create(struct db *db, const struct new_run *run)
{
    struct db_arg parent = db_int_if(run->parent != 0, run->parent);
    int64_t account = account_open(db);
    int64_t id = db_insert(
        db,
        "INSERT INTO runs (mission, parent, parent_call, depth, agent_id, agent_name, ephemeral,"
        " payer_id, payer_account, account, created_at, profile, task) VALUES (?1, ?2, ?3, ?4, ?5,"
        " ?6, ?7, ?8, (SELECT account FROM agents WHERE id = ?8), ?9, ?10, ?11, ?12)",
        run->mission, parent, run->parent_call, run->depth, run->agent_id, run->agent_name,
        (int)run->ephemeral, run->payer_id, account, clock_now(), run->profile, run->task);

    db_exec(db, "INSERT INTO live (run, mission, parent, payer_id, step) VALUES (?, ?, ?, ?, ?)",
            id, run->mission, parent, run->payer_id, run->step);
    activity_note(db, (struct activity){.recruited = run->parent != 0});
    return id;
}

json_t *run_profile(struct db *db, int64_t id)
{
    return db_value(db, "SELECT profile AS \"profile:json\" FROM runs WHERE id = ?", id);
}

json_t *run_details(struct db *db, int64_t id)
{
    return db_row(
        db,
        "SELECT agent_name, task, mode, profile AS \"profile:json\","
        " options AS \"options:json\", contents AS \"enclosed:json\" FROM runs r"
        " JOIN missions ON number = mission LEFT JOIN enclosures ON run = r.id WHERE r.id = ?",
        id);
}

bool run_add_notice(struct db *db, int64_t id, const char *text)
{
    return db_exec(db,
                   "UPDATE runs SET notices = json_insert(notices, '$[#]', ?1) WHERE id = ?2"
                   " AND json_array_length(notices) < ?3"
                   " AND NOT EXISTS (SELECT 1 FROM json_each(notices) WHERE value = ?1)",
                   text, id, MOST_NOTICES) > 0;
}

json_t *run_lineage(struct db *db, const struct run *run)
{
    return db_column(db,
                     "WITH RECURSIVE up (agent_id, parent, place) AS ("
                     "  SELECT agent_id, parent, id FROM runs WHERE id = ? UNION ALL"
                     "  SELECT r.agent_id, r.parent, r.id FROM runs r JOIN up ON r.id = up.parent)"
                     " SELECT agent_id FROM (SELECT agent_id, place FROM up UNION ALL"
                     "  SELECT value, key - 1000000 FROM json_each("
                     "   (SELECT options FROM missions WHERE number = ?), '$.swarm_lineage'))"
                     " ORDER BY place",
                     run->id, run->mission);
}

static json_t *children_of(struct db *db, int64_t mission, int64_t parent)
{
    return db_column(db, "SELECT run FROM live WHERE mission = ? AND parent = ?", mission, parent);
}

static void report_to(struct db *db, int64_t mission, int64_t parent, const json_t *report)
{
    json_t *record = record_new(RECORD_CHILD_ENDED, report);
    bool is_last =
        !db_int(db, "SELECT 1 FROM live WHERE mission = ? AND parent = ?", mission, parent);
    const char *findings = is_last ? findings_gather(db, mission, parent) : NULL;

    if (findings)
        PUT(record, "findings", findings);
    mail_send(db, parent, record);

    /* A parent can do nothing until it has every answer, so only the last child wakes it. */
    if (is_last)
        lease_wake(db, parent);
}

void run_report(struct db *db, const struct run *run, const json_t *report)
{
    report_to(db, run->mission, run->id, report);
}

void run_tell_parent(struct db *db, const struct run *run, const char *outcome, const char *text)
{
    if (strlen(text) > MOST_REPORT_BYTES)
        text = strf("%s\n[The answer was cut here: it is %zu bytes long.]",
                    text_clip(text, MOST_REPORT_BYTES), strlen(text));
    report_to(db, run->mission, run->parent,
              OBJECT(KV("call", run->parent_call), KV("run", run->id), KV("child", run->agent_id),
                     KV("status", outcome), KV("text", text)));
}

void run_end(struct db *db, const struct run *run, const char *outcome, const char *text)
{
    text = text_repair(text, strlen(text)); /* as it will be read back, for its hash */

    bool completed = text_is(outcome, OUTCOME_COMPLETED);
    const char *error = completed ? NULL : text;
    json_t *record =
        record_new(RECORD_FINISHED, OBJECT(KV("status", outcome), KV("error", error),
                                           KV("text_hash", secret_hash(text, strlen(text)))));

    if (run->plan)
        plan_abandon(db, run->plan);
    (void)runs_end(db, children_of(db, run->mission, run->id), OUTCOME_CANCELLED,
                   completed ? "Its parent had finished." : text);

    approvals_cancel(db, run->id);
    micro_usd unsettled = budget_settle(db, run, NULL);
    if (unsettled)
        PUT(record, "cost", unsettled);
    journal_append(db, run, record);
    db_exec(db, "DELETE FROM live WHERE run = ?", run->id);
    activity_note(db, (struct activity){.ended = true});
    db_exec(db, "UPDATE runs SET outcome = ?, finished_at = ?, result = ?, error = ? WHERE id = ?",
            outcome, clock_now(), completed ? text : NULL, error, run->id);

    /* How a trial, a debrief or an eval ends is no news, and says nothing of its agent's health. */
    bool aside = (!run->parent &&
                  (debriefs_note_end(db, run->mission) || mission_is_trial(db, run->mission))) ||
                 scratch_is(db, run->cluster_id);
    if (!completed && !aside)
        notice_run_ended(db, run, outcome);
    if (!run->ephemeral && !run->conducts && !aside &&
        (completed || text_is(outcome, OUTCOME_FAILED)))
        agent_note_outcome(db, run->agent_id, completed);
    if (run->step)
        plan_note_end(db, run, outcome);
    else if (run->parent)
        run_tell_parent(db, run, outcome, text);
    else
        db_exec(db, "UPDATE missions SET outcome = ? WHERE number = ?", outcome, run->mission);
}

int64_t runs_end(struct db *db, const json_t *ids, const char *outcome, const char *reason)
{
    int64_t ended = 0;

    EACH (id, ids) {
        struct run run;
        if (!run_load(db, json_integer_value(id), &run))
            continue;
        if (run.worker)
            db_alert_workers(db);
        run_end(db, &run, outcome, reason);
        ended++;
    }
    return ended;
}

json_t *runs_of_payer(struct db *db, const char *agent_id)
{
    return db_column(db, "SELECT run FROM live WHERE payer_id = ? ORDER BY run", agent_id);
}

json_t *runs_leading(struct db *db)
{
    return db_column(db, "SELECT run FROM live WHERE parent IS NULL ORDER BY run");
}
