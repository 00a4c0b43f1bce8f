/* jobs.h - missions that start by the clock, by hand or by a webhook. See job_runs.h for firing.
 *
 * A job reads as its config, which is {agent_id, name, prompt, workflow_id, cron_expr, timezone,
 * cluster_id, budget_usd, budget_tokens, budget_secs, overlap, missed, max_failures,
 * standing_approvals[], deliver_email, deliver_discord, deliver_folder, metadata}, with {id,
 * enabled, disabled_reason, next_run_at, last_run_at, consecutive_failures, has_webhook,
 * created_at}. A job that is switched off has no next_run_at. The config also keeps who gave the
 * standing approvals, as `approved_by`, and the `reach` of its missions (see sql/acting.h).
 * For its `authors` and `orphaned`, see job_authors.h. */
#ifndef TP_JOBS_H
#define TP_JOBS_H

#include "lib/cron.h"
#include "sql/db.h"

#define JOB_ID_PAGE "/schedules/%s"

/* NULL if there is none. */
json_t *job_get(struct db *db, const char *id);
json_t *jobs_list(struct db *db);
int64_t jobs_count(struct db *db);

/* From the cron_expr and timezone of a job or a request. On failure: NULL; err names the field. */
const struct cron *job_cron(const json_t *job, struct error *err);

/* Creates a job, or lays `changes` over its config. */
void job_save(struct db *db, const char *id, const json_t *changes);

/* Its missions stay, and those under way go on. */
bool job_delete(struct db *db, const char *id);

/* 0 for never. */
void job_set_next_run(struct db *db, const char *id, int64_t at);

/* Enabling forgets its failures. Disabling skips the runs that wait their turn; with a reason,
 * which only the engine gives, it also raises a notice. */
void job_enable(struct db *db, const char *id, int64_t next_run_at);
void job_disable(struct db *db, const json_t *job, const char *reason);

/* Counts failures in a row, and disables the job at its max_failures. */
void job_note_outcome(struct db *db, const char *id, bool succeeded);

/* NULL while it has no webhook. */
const char *job_hook_salt(struct db *db, const char *id);
void job_set_hook_salt(struct db *db, const char *id, const char *salt);

/* Remembers a webhook call's signature until a time. False if it is remembered already. */
MUST_USE bool job_take_signature(struct db *db, const char *signature, int64_t expires_at);

#endif
