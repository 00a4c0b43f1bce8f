/* job_runs.h - each time that a job was to run, and what came of it.
 *
 *     queued ---> running ---> completed, failed, budget_exceeded, cancelled: as its mission
 *        `------> skipped, with a reason
 *
 * One transaction moves a job's next_run_at on, records the run and creates its mission. So a due
 * run fires exactly once, whatever crashes.
 *
 * A run reads as {id, job_id, mission_id, cluster_id, trigger, status, skip_reason, detail, due_at,
 * started_at, completed_at, cost_usd, output_summary, deliveries[]}. */
#ifndef TP_JOB_RUNS_H
#define TP_JOB_RUNS_H

#include "sql/db.h"

#define JOB_BY_SCHEDULE "schedule"
#define JOB_BY_CATCH_UP "catch_up"
#define JOB_BY_HAND "manual"
#define JOB_BY_WEBHOOK "webhook"

/* Starts, queues or skips a run now, and returns it. `payload`, if any, is a stranger's text. */
json_t *job_fire(struct db *db, const json_t *job, const char *cause, const char *payload);

/* For the kill switch: skips every run that waits its turn. */
void jobs_drop_queued(struct db *db);

/* Newest first. */
json_t *job_runs(struct db *db, const char *job_id, int64_t most);

/* What the keeper has to do, in one cheap statement. */
struct job_agenda {
    int64_t next_due; /* or 0 */
    bool has_open_runs, has_files;
};
struct job_agenda jobs_agenda(struct db *db);

/* Ends the runs whose missions have ended, and starts those that waited for them. Returns the
 * first: [{job_id, job_name, agent_id, mission_id, success, timestamp}]. */
json_t *jobs_settle(struct db *db);

/* Fires a bounded number of the jobs that are due. */
void jobs_fire_due(struct db *db);

#endif
