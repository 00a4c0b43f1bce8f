#include "sql/store/errands.h"

#include "lib/clock.h"
#include "lib/secret.h"
#include "sql/acting.h"
#include "sql/store/meta.h"

#define MOST_UNFINISHED 32 /* of a kind */
#define MOST_KEPT 100

#define BRIEF "SELECT id, kind, status, worker, fence, tries, reports, created_at, due_at, asked_by"
#define RUNNING " ended_at IS NULL AND status = 'running'"
#define REQUEUE "UPDATE errands SET status = 'queued', worker = NULL, due_at = ?"

const char *errand_add(struct db *db, const char *kind, const json_t *input, const json_t *secrets,
                       struct error *err)
{
    const char *id = secret_uuid();

    if (errands_count_unfinished(db, kind) >= MOST_UNFINISHED) {
        fail(err, ERR_RATE_LIMIT, "%d requests like this are unfinished. Wait for one to end.",
             MOST_UNFINISHED);
        return NULL;
    }
    db_exec(db,
            "INSERT INTO errands (id, kind, input, secrets, created_at, due_at, asked_by)"
            " VALUES (?, ?, ?, ?, ?5, ?5, ?6)",
            id, kind, input, secrets, clock_now(), db_acting(db).actor);
    return id;
}

json_t *errand_get(struct db *db, const char *id)
{
    return db_row(db,
                  BRIEF ", input AS \"input:json\", secrets AS \"secrets:json\","
                        " progress AS \"progress:json\", outcome AS \"outcome:json\""
                        " FROM errands WHERE id = ?",
                  id);
}

json_t *errands_of_kind(struct db *db, const char *kind)
{
    return db_rows(db,
                   BRIEF ", input AS \"input:json\", progress AS \"progress:json\","
                         " json_extract(outcome, '$.error') AS error"
                         " FROM errands WHERE kind = ? ORDER BY rowid DESC",
                   kind);
}

json_t *errands_unfinished(struct db *db)
{
    return db_rows(db, BRIEF " FROM errands WHERE ended_at IS NULL ORDER BY rowid");
}

int64_t errands_count_unfinished(struct db *db, const char *kind)
{
    return db_int(db, "SELECT count(*) FROM errands WHERE ended_at IS NULL AND kind = ?", kind);
}

int64_t errands_count_running(struct db *db, const char *kind)
{
    return db_int(db, "SELECT count(*) FROM errands WHERE" RUNNING " AND kind = ?", kind);
}

json_t *errands_of_worker(struct db *db, const char *worker)
{
    return db_rows(db, "SELECT id, fence FROM errands WHERE" RUNNING " AND worker = ?", worker);
}

json_t *errands_workers(struct db *db)
{
    return db_column(db, "SELECT DISTINCT worker FROM errands WHERE" RUNNING);
}

int64_t errand_lease(struct db *db, const char *id, const char *worker, bool private)
{
    int64_t fence = meta_int(db, META_FENCE) + 1;

    meta_set_int(db, META_FENCE, fence);
    db_exec(db,
            "UPDATE errands SET status = 'running', worker = ?, fence = ?, private = ?,"
            " tries = tries + 1 WHERE id = ?",
            worker, fence, (int)private, id);
    return fence;
}

void errand_set_progress(struct db *db, const char *id, const json_t *progress)
{
    db_exec(db,
            "UPDATE errands SET progress = ?1, reports = reports + 1"
            " WHERE id = ?2 AND progress IS NOT ?1",
            progress, id);
}

void errand_requeue(struct db *db, const char *id, int64_t wait_ms)
{
    db_exec(db, REQUEUE " WHERE" RUNNING " AND id = ?", clock_now() + wait_ms, id);
}

void errands_take_back(struct db *db, const char *worker)
{
    db_exec(db, REQUEUE " WHERE" RUNNING " AND worker = ?", clock_now(), worker);
}

static bool end(struct db *db, const char *id, const char *status, const json_t *outcome)
{
    return db_exec(db,
                   "UPDATE errands SET status = ?, outcome = ?, ended_at = ?, worker = NULL,"
                   " secrets = NULL WHERE id = ? AND ended_at IS NULL",
                   status, outcome, clock_now(), id) > 0;
}

void errand_finish(struct db *db, const char *id, const json_t *outcome)
{
    (void)end(db, id, json_get(outcome, "error") ? "failed" : "completed", outcome);
}

void errand_cancel(struct db *db, const char *id)
{
    if (end(db, id, "cancelled", errand_failure(FAULT_CANCELLED, "It was cancelled.")))
        db_alert_workers(db);
}

void errands_make_private(struct db *db)
{
    if (db_exec(db, REQUEUE ", tries = tries - 1 WHERE" RUNNING " AND NOT private", clock_now()))
        db_alert_workers(db);
}

void errands_sweep(struct db *db, const char *kind, int64_t before)
{
    db_exec(db,
            "DELETE FROM errands WHERE kind = ?1 AND ended_at IS NOT NULL AND (ended_at < ?2"
            " OR id NOT IN (SELECT id FROM errands WHERE kind = ?1 AND ended_at IS NOT NULL"
            "               ORDER BY ended_at DESC LIMIT ?3))",
            kind, before, MOST_KEPT);
}
