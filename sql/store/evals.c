#include "sql/store/evals.h"

#include "lib/clock.h"
#include "lib/expect.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/cases.h"
#include "sql/store/clusters.h"
#include "sql/store/exposure.h"
#include "sql/store/missions.h"
#include "sql/store/scratch.h"
#include "sql/store/standing.h"

#define RUNNING_EVALS " FROM evals INDEXED BY evals_running WHERE status = 'running'"

static void settle(struct db *db, int64_t eval)
{
    db_exec(db,
            "UPDATE attempts SET status = CASE outcome WHEN 'completed' THEN 'passed'"
            "  WHEN 'cancelled' THEN outcome ELSE 'failed' END,"
            " hand_backs = (SELECT count(*) FROM journal WHERE mission = m.number"
            "  AND record GLOB '{\"kind\":\"check_result\"*' AND record ->> 'outcome' = ?),"
            " models = (SELECT json_group_array(DISTINCT record ->> 'model') FROM journal"
            "  WHERE mission = m.number AND record GLOB '{\"kind\":\"model_call\"*')"
            " FROM missions m WHERE eval = ? AND status = 'running' AND m.number = attempts.mission"
            " AND outcome IS NOT NULL",
            CHECK_HANDED_BACK, eval);
}

static const char *obstacle_to(struct db *db, const json_t *attempt, const json_t *task,
                               const json_t *agent)
{
    const char *id = json_str(attempt, "agent_id");

    return !task                                               ? "Its case was deleted."
           : !agent                                            ? strf("Agent %s was deleted.", id)
           : text_is(json_str(agent, "status"), "suspended")   ? strf("Agent %s is paused.", id)
           : !cluster_get(db, json_str(attempt, "cluster_id")) ? "Its workspace was deleted."
                                                               : NULL;
}

static int64_t start_mission(struct db *db, const json_t *eval, const json_t *attempt,
                             const json_t *task, const json_t *agent)
{
    const json_t *settings = json_get(eval, "settings");
    const json_t *about = OBJECT(KV(EVAL_OPTION, json_get(eval, "id")));
    json_t *options = json_merge(json_get(task, "options"), about);

    if (json_get(settings, "budget_usd"))
        PUT(json_get(task, "limits"), "budget_usd", json_get(settings, "budget_usd"));

    const char *id = mission_create(
        db, &(struct new_mission){
                .agent = agent,
                .message = json_str(task, "message"),
                .cluster_id = json_str(attempt, "cluster_id"),
                .trace_id = secret_random_hex(16),
                .name = strf("Eval of %s: %s", json_str(eval, "suite"), json_str(attempt, "name")),
                .limits = json_get(task, "limits"),
                .options = options,
                .skill = json_str(options, "skill"),
                .plan = json_get(task, "plan"),
                .profile = json_get(json_get(eval, "profiles"), json_str(agent, "id")),
                .enclosed = json_get(task, "enclosed"),
            });
    int64_t number = mission_number(db, id);

    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, "eval attempt started",
              json_merge(OBJECT(KV("mission_id", id)), about));
    if (json_bool(task, "exposed"))
        mission_expose(db, number);
    EACH (tool, json_get(settings, "standing_approvals"))
        (void)standing_grant(db, number, json_string_value(tool),
                             text_or(json_str(settings, "approved_by"), ACTOR_OPERATOR), about);
    return number;
}

static void start(struct db *db, int64_t number, const json_t *attempt)
{
    SCOPE;
    const json_t *eval = db_row(db,
                                "SELECT id, suite, settings AS \"settings:json\","
                                " profiles AS \"profiles:json\" FROM evals WHERE number = ?",
                                number);
    const json_t *task = case_task(db, json_str(attempt, "case_id"));
    const json_t *agent = agent_for_work(db, json_str(attempt, "agent_id"));
    const char *obstacle = obstacle_to(db, attempt, task, agent);
    int64_t mission = obstacle ? 0 : start_mission(db, eval, attempt, task, agent);

    db_exec(db, "UPDATE attempts SET status = ?, mission = ?, note = ? WHERE number = ?",
            obstacle ? "failed" : "running", db_int_if(mission, mission), obstacle,
            json_int(attempt, "number"));
}

/* An attempt may end as it starts, so this looks again. Returns whether any is running. */
static bool advance(struct db *db, int64_t eval, int64_t width)
{
    for (;;) {
        settle(db, eval);

        int64_t running =
            db_int(db, "SELECT count(*) FROM attempts WHERE eval = ? AND status = 'running'", eval);
        const json_t *next = db_rows(db,
                                     "SELECT number, case_id, name, agent_id, cluster_id"
                                     " FROM attempts WHERE eval = ? AND status = 'pending'"
                                     " ORDER BY number LIMIT ?",
                                     eval, max64(width - running, 0));
        if (json_array_size(next) == 0)
            return running > 0;
        EACH (attempt, next)
            start(db, eval, attempt);
    }
}

static void end(struct db *db, int64_t eval, const char *status)
{
    db_exec(db, "UPDATE evals SET status = ?, ended_at = ?, profiles = NULL WHERE number = ?",
            status, clock_now(), eval);
}

bool evals_advance(struct db *db)
{
    bool goes_on = false;

    EACH (eval, db_rows(db, "SELECT number, settings ->> 'width' AS width" RUNNING_EVALS)) {
        if (advance(db, json_int(eval, "number"), json_int(eval, "width")))
            goes_on = true;
        else
            end(db, json_int(eval, "number"), "completed");
    }
    return goes_on;
}

void eval_start(struct db *db, const json_t *order)
{
    json_t *settings = json_get(order, "settings");

    if (json_array_size(json_get(settings, "standing_approvals")) > 0)
        PUT(settings, "approved_by", audit_actor(db));

    int64_t number = db_insert(db,
                               "INSERT INTO evals (id, suite, status, created_at, settings,"
                               " profiles) VALUES (?, ?, 'running', ?, ?, ?)",
                               json_str(order, "id"), json_str(order, "suite"), clock_now(),
                               settings, json_get(order, "profiles"));

    EACH (attempt, json_get(order, "attempts")) {
        const json_t *one = json_get(attempt, "case");

        scratch_add(db, json_str(attempt, "cluster_id"), json_str(one, "cluster_id"),
                    strf("An attempt at %s", json_str(one, "name")));
        db_exec(db,
                "INSERT INTO attempts (eval, case_id, name, round, agent_id, cluster_id, status)"
                " VALUES (?, ?, ?, ?, ?, ?, 'pending')",
                number, json_str(one, "id"), json_str(one, "name"), json_int(attempt, "round"),
                text_or(json_str(settings, "agent_id"), json_str(one, "agent_id")),
                json_str(attempt, "cluster_id"));
    }
    (void)evals_advance(db);
}

int64_t evals_cancel(struct db *db, const char *id)
{
    const json_t *numbers =
        db_column(db, "SELECT number" RUNNING_EVALS " AND coalesce(id = ?, 1)", id);

    EACH (number, numbers) {
        int64_t eval = json_integer_value(number);

        EACH (mission, db_column(db,
                                 "SELECT mission FROM attempts WHERE eval = ?"
                                 " AND status = 'running'",
                                 eval))
            (void)mission_cancel(db, json_integer_value(mission), "The operator stopped its eval.");
        settle(db, eval);
        db_exec(db,
                "UPDATE attempts SET status = 'cancelled' WHERE eval = ? AND status = 'pending'",
                eval);
        end(db, eval, "cancelled");
    }
    return (int64_t)json_array_size(numbers);
}

void evals_prune(struct db *db, const char *suite, int64_t kept, json_t *dropped)
{
    EACH (number, db_column(db,
                            "SELECT number FROM (SELECT number, status FROM evals WHERE suite = ?"
                            " ORDER BY number DESC LIMIT -1 OFFSET ?) WHERE status <> 'running'",
                            suite, kept)) {
        int64_t eval = json_integer_value(number);

        scratch_drop(
            db, db_column(db, "DELETE FROM attempts WHERE eval = ? RETURNING cluster_id", eval),
            dropped);
        db_exec(db, "DELETE FROM evals WHERE number = ?", eval);
    }
}
