#include "sql/store/job_runs.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/job_missions.h"
#include "sql/store/job_results.h"
#include "sql/store/jobs.h"

/* A run that starts later than this was missed. */
#define GRACE_MS MINUTE
#define MOST_COUNTED 1000
#define MOST_OPEN 20
#define RUNS_KEPT 500

#define OPEN_RUNS " job_runs j INDEXED BY job_runs_open"
#define RUN                                                                                        \
    "SELECT j.number, j.id, job AS job_id, m.id AS mission_id, m.cluster_id, cause AS "            \
    "\"trigger\", status,"                                                                         \
    " skipped AS skip_reason, coalesce(detail, r.error) AS detail, due_at AS \"due_at:time\","     \
    " coalesce(j.started_at, due_at) AS \"started_at:time\", ended_at AS \"completed_at:time\","   \
    " coalesce(cost, 0) AS \"cost_usd:usd\","                                                      \
    " substr(coalesce(result, r.error, detail), 1, 500) AS output_summary FROM job_runs j"         \
    " LEFT JOIN missions m ON m.number = j.mission LEFT JOIN runs r ON r.id = root"                \
    " LEFT JOIN accounts a ON a.id = m.account"

static json_t *with_deliveries(struct db *db, json_t *runs)
{
    EACH (run, runs) {
        PUT(run, "deliveries", job_deliveries(db, json_int(run, "number")));
        (void)json_object_del(run, "number");
    }
    return runs;
}

json_t *job_runs(struct db *db, const char *job_id, int64_t most)
{
    return with_deliveries(db, db_rows(db,
                                       RUN " WHERE job = ? AND (m.id IS NULL OR " IN_REACH(
                                           "m.cluster_id") ") ORDER BY j.number DESC LIMIT ?",
                                       job_id, most));
}

/* Old runs go, but for those with work left, and the one whose result the next is shown. */
static int64_t add(struct db *db, const char *job_id, const char *cause, int64_t due_at,
                   const char *payload)
{
    db_exec(db,
            "DELETE FROM job_runs WHERE job = ?1 AND ended_at IS NOT NULL AND number <="
            " (SELECT number FROM job_runs WHERE job = ?1 ORDER BY number DESC LIMIT 1 OFFSET ?2)"
            " AND number IS NOT (SELECT max(number) FROM job_runs WHERE job = ?1"
            "  AND status = 'completed')"
            " AND NOT EXISTS (SELECT 1 FROM job_deliveries d WHERE run = number"
            "  AND d.ended_at IS NULL)",
            job_id, RUNS_KEPT - 1);
    return db_insert(db,
                     "INSERT INTO job_runs (id, job, cause, status, due_at, payload)"
                     " VALUES (?, ?, ?, 'queued', ?, ?)",
                     secret_uuid(), job_id, cause, due_at, payload);
}

static void skip(struct db *db, int64_t number, const char *reason, const char *detail)
{
    db_exec(db,
            "UPDATE job_runs SET status = 'skipped', skipped = ?, detail = ?, ended_at = ?,"
            " payload = NULL WHERE number = ?",
            reason, detail, clock_now(), number);
}

static void start(struct db *db, const json_t *job, int64_t number)
{
    const char *id = json_str(job, "id");
    const json_t *run =
        db_row(db, "SELECT id, cause, payload FROM job_runs WHERE number = ?", number);
    struct job_obstacle obstacle = {0};
    int64_t mission = job_start_mission(db, job, run, &obstacle);

    if (!mission) {
        skip(db, number, obstacle.reason, obstacle.detail);
        if (obstacle.lasts)
            job_note_outcome(db, id, false);
        return;
    }
    db_exec(db,
            "UPDATE job_runs SET status = 'running', mission = ?, started_at = ?, payload = NULL"
            " WHERE number = ?",
            mission, clock_now(), number);
    db_exec(db, "UPDATE jobs SET last_run_at = ? WHERE id = ?", clock_now(), id);
}

static int64_t fire(struct db *db, const json_t *job, const char *cause, int64_t due_at,
                    const char *payload)
{
    const char *id = json_str(job, "id");
    const char *overlap = json_str(job, "overlap");
    int64_t open = db_int(db,
                          "SELECT count(*) FROM" OPEN_RUNS " LEFT JOIN missions m"
                          " ON m.number = mission WHERE job = ? AND ended_at IS NULL"
                          " AND outcome IS NULL",
                          id);
    int64_t number = add(db, id, cause, due_at, payload);

    if (open > 0 && text_is(overlap, "skip"))
        skip(db, number, "overlap", "The run before it had not ended.");
    else if (open >= MOST_OPEN)
        skip(db, number, "overlap", strf("%d earlier runs had not ended.", MOST_OPEN));
    else if (open == 0 || text_is(overlap, "allow"))
        start(db, job, number);
    return number;
}

json_t *job_fire(struct db *db, const json_t *job, const char *cause, const char *payload)
{
    int64_t number = fire(db, job, cause, clock_now(), payload);

    return json_array_get(with_deliveries(db, db_rows(db, RUN " WHERE j.number = ?", number)), 0);
}

void jobs_drop_queued(struct db *db)
{
    EACH (run,
          db_rows(db, "SELECT number FROM" OPEN_RUNS " WHERE ended_at IS NULL AND mission IS NULL"))
        skip(db, json_int(run, "number"), "killed",
             "The kill switch was used while this run waited.");
}

static void read_agenda(void *context, struct db_cells *row)
{
    *(struct job_agenda *)context =
        (struct job_agenda){db_cell_int(row, 0), db_cell_int(row, 1), db_cell_int(row, 2)};
}

struct job_agenda jobs_agenda(struct db *db)
{
    struct job_agenda agenda = {0};

    (void)db_each(db, read_agenda, &agenda,
                  "SELECT (SELECT min(next_run_at) FROM jobs WHERE next_run_at IS NOT NULL),"
                  " EXISTS (SELECT 1 FROM" OPEN_RUNS " WHERE ended_at IS NULL),"
                  " EXISTS (SELECT 1 FROM" JOB_FILES_WAITING ")");
    return agenda;
}

static json_t *end(struct db *db, const json_t *run)
{
    const json_t *job = job_get(db, json_str(run, "job"));
    const char *outcome = json_str(run, "outcome");
    bool completed = text_is(outcome, "completed");

    db_exec(db, "UPDATE job_runs SET status = ?, ended_at = ? WHERE number = ?", outcome,
            clock_now(), json_int(run, "number"));
    if (completed)
        job_deliver(db, job, json_int(run, "number"));
    if (!text_is(outcome, "cancelled"))
        job_note_outcome(db, json_str(run, "job"), completed);
    return OBJECT(KV("job_id", json_get(job, "id")), KV("job_name", json_get(job, "name")),
                  KV("agent_id", json_get(run, "agent_id")), KV("mission_id", json_get(run, "id")),
                  KV("success", completed), KV("timestamp", json_time(clock_now())));
}

json_t *jobs_settle(struct db *db)
{
    json_t *ended = json_array();

    EACH (run, db_rows(db, "SELECT j.number, job, m.id, agent_id, outcome FROM" OPEN_RUNS
                           " CROSS JOIN missions m ON m.number = mission WHERE ended_at IS NULL"
                           " AND outcome IS NOT NULL ORDER BY job, j.number"))
        PUSH(ended, end(db, run));
    EACH (next, db_rows(db, "SELECT job, min(number) AS number FROM" OPEN_RUNS
                            " WHERE ended_at IS NULL GROUP BY job HAVING count(mission) = 0"))
        start(db, job_get(db, json_str(next, "job")), json_int(next, "number"));
    return ended;
}

/* One row stands for all the firings from `first` up to, but not including, `end_at`. */
static void note_missed(struct db *db, const char *id, const struct cron *cron, int64_t first,
                        int64_t end_at)
{
    int count = 0;

    for (int64_t at = first; at && at < end_at && count <= MOST_COUNTED; at = cron_next(cron, at))
        count++;
    if (count == 0)
        return;

    const char *what = count == 1             ? "It was"
                       : count > MOST_COUNTED ? strf("Over %d runs were", MOST_COUNTED)
                                              : strf("%d runs were", count);
    skip(db, add(db, id, JOB_BY_SCHEDULE, first, NULL), "missed",
         strf("%s due while the engine was not running.", what));
}

static void fire_due(struct db *db, const char *id, int64_t first, int64_t now)
{
    SCOPE;
    const json_t *job = job_get(db, id);
    struct error err;
    const struct cron *cron = job_cron(job, &err);

    if (!cron) {
        job_disable(db, job, err.detail); /* its zone has left the machine */
        return;
    }
    int64_t latest = cron_latest(cron, first, now);
    bool late = now - latest > GRACE_MS;
    bool fires = !late || !text_is(json_str(job, "missed"), "skip");

    job_set_next_run(db, id, cron_next(cron, now));
    note_missed(db, id, cron, first, fires ? latest : latest + 1);
    if (fires)
        (void)fire(db, job, late ? JOB_BY_CATCH_UP : JOB_BY_SCHEDULE, latest, NULL);
}

void jobs_fire_due(struct db *db)
{
    int64_t now = clock_now();

    EACH (due, db_rows(db,
                       "SELECT id, next_run_at FROM jobs WHERE next_run_at <= ?"
                       " ORDER BY next_run_at LIMIT 16",
                       now))
        fire_due(db, json_str(due, "id"), json_int(due, "next_run_at"), now);
}
