#include "sql/store/jobs.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/notices.h"

#define JOB                                                                                        \
    "SELECT id, config AS \"config:json\", enabled AS \"enabled:bool\", disabled_reason,"          \
    " next_run_at AS \"next_run_at:time\", last_run_at AS \"last_run_at:time\","                   \
    " failures AS consecutive_failures, hook_salt IS NOT NULL AS \"has_webhook:bool\","            \
    " created_at AS \"created_at:time\" FROM jobs"

static json_t *flattened(json_t *row)
{
    if (row)
        (void)json_object_del(json_merge(row, json_get(row, "config")), "config");
    return row;
}

json_t *job_get(struct db *db, const char *id)
{
    return flattened(db_row(db, JOB " WHERE id = ?", id));
}

json_t *jobs_list(struct db *db)
{
    json_t *jobs = db_rows(db, JOB " ORDER BY rowid");

    EACH (job, jobs)
        (void)flattened(job);
    return jobs;
}

int64_t jobs_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM jobs");
}

const struct cron *job_cron(const json_t *job, struct error *err)
{
    const struct zone *zone = zone_load(text_or(json_str(job, "timezone"), ZONE_UTC), err);
    const struct cron *cron =
        zone ? cron_parse(text_or(json_str(job, "cron_expr"), ""), zone, err) : NULL;

    if (!cron)
        (void)snprintf(err->field, sizeof err->field, "%s", zone ? "/cron_expr" : "/timezone");
    return cron;
}

void job_save(struct db *db, const char *id, const json_t *changes)
{
    json_t *config = db_value(db, "SELECT config AS \"config:json\" FROM jobs WHERE id = ?", id);

    db_exec(db,
            "INSERT INTO jobs (id, config, created_at) VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET config = excluded.config",
            id, json_merge(config ? config : json_object(), changes), clock_now());
}

bool job_delete(struct db *db, const char *id)
{
    return db_exec(db, "DELETE FROM jobs WHERE id = ?", id) > 0;
}

void job_set_next_run(struct db *db, const char *id, int64_t at)
{
    db_exec(db, "UPDATE jobs SET next_run_at = ? WHERE id = ? AND enabled", db_int_if(at, at), id);
}

void job_enable(struct db *db, const char *id, int64_t next_run_at)
{
    db_exec(db, "UPDATE jobs SET enabled = 1, disabled_reason = NULL, failures = 0 WHERE id = ?",
            id);
    job_set_next_run(db, id, next_run_at);
}

void job_disable(struct db *db, const json_t *job, const char *reason)
{
    const char *id = json_str(job, "id");

    if (!db_exec(db,
                 "UPDATE jobs SET enabled = 0, next_run_at = NULL, disabled_reason = ?"
                 " WHERE id = ? AND enabled",
                 reason, id))
        return;
    db_exec(db,
            "UPDATE job_runs SET status = 'skipped', skipped = 'disabled', payload = NULL,"
            " detail = 'The job was switched off while this run waited.', ended_at = ?"
            " WHERE job = ? AND ended_at IS NULL AND mission IS NULL",
            clock_now(), id);
    if (!reason)
        return;

    const json_t *agent = agent_get(db, json_str(job, "agent_id"));
    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, "job disabled",
              OBJECT(KV("job_id", id), KV("reason", reason)));
    notice_raise(db, &(struct notice){
                         NOTICE_JOB_DISABLED,
                         strf("The job \"%s\" was switched off. %s", json_str(job, "name"), reason),
                         strf(JOB_ID_PAGE, id),
                         text_or(json_str(job, "cluster_id"), json_str(agent, "cluster_id")),
                     });
}

void job_note_outcome(struct db *db, const char *id, bool succeeded)
{
    db_exec(db, "UPDATE jobs SET failures = iif(?, 0, failures + 1) WHERE id = ?", (int)succeeded,
            id);

    const json_t *job = job_get(db, id);
    int64_t failures = json_int(job, "consecutive_failures");
    int64_t most = json_int(job, "max_failures");
    if (most > 0 && failures >= most)
        job_disable(db, job,
                    failures == 1 ? "Its last run failed."
                                  : strf("It failed %" PRId64 " times in a row.", failures));
}

const char *job_hook_salt(struct db *db, const char *id)
{
    return db_text(db, "SELECT hook_salt FROM jobs WHERE id = ?", id);
}

void job_set_hook_salt(struct db *db, const char *id, const char *salt)
{
    db_exec(db, "UPDATE jobs SET hook_salt = ? WHERE id = ?", salt, id);
}

bool job_take_signature(struct db *db, const char *signature, int64_t expires_at)
{
    db_exec(db, "DELETE FROM job_signatures WHERE expires_at < ?", clock_now());
    return db_exec(db, "INSERT OR IGNORE INTO job_signatures VALUES (?, ?)", signature,
                   expires_at) > 0;
}
