#include "sql/store/lookups.h"

#include "lib/clock.h"

#define LOOKUP                                                                                     \
    "SELECT id, run, call, created_at, due_at, errand, asked AS \"asked:json\","                   \
    " means AS \"means:json\", outcome AS \"outcome:json\" FROM lookups"

int64_t lookup_add(struct db *db, int64_t run, const json_t *call, const json_t *asked)
{
    return db_insert(
        db, "INSERT INTO lookups (run, call, created_at, due_at, asked) VALUES (?, ?, ?, 0, ?)",
        db_int_if(run != 0, run), db_int_if(call != NULL, json_integer_value(call)), clock_now(),
        asked);
}

json_t *lookup_get(struct db *db, int64_t id)
{
    return db_row(db, LOOKUP " WHERE id = ?", id);
}

json_t *lookup_of_recall(struct db *db, int64_t run)
{
    return db_row(db, LOOKUP " WHERE run = ? AND call IS NULL", run);
}

int64_t lookups_of_run(struct db *db, int64_t run)
{
    return db_int(db, "SELECT count(*) FROM lookups WHERE run = ? AND call IS NOT NULL", run);
}

json_t *lookups_due(struct db *db, int64_t most)
{
    return db_column(db,
                     "SELECT id FROM lookups INDEXED BY lookups_by_due WHERE due_at <= ?"
                     " ORDER BY means IS NULL AND errand IS NULL, id LIMIT ?",
                     clock_now(), most);
}

void lookup_await(struct db *db, int64_t id, const char *errand, int64_t due_at)
{
    db_exec(db, "UPDATE lookups SET errand = ?, due_at = ? WHERE id = ?", errand, due_at, id);
}

void lookup_set_means(struct db *db, int64_t id, const json_t *means, int64_t due_at)
{
    db_exec(db, "UPDATE lookups SET means = ?, due_at = ? WHERE id = ? AND outcome IS NULL", means,
            due_at, id);
}

void lookup_finish(struct db *db, int64_t id, const json_t *outcome, int64_t due_at)
{
    db_exec(db, "UPDATE lookups SET outcome = ?, means = NULL, due_at = nullif(?, 0) WHERE id = ?",
            outcome, due_at, id);
}

void lookup_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM lookups WHERE id = ?", id);
}

void lookups_resume(struct db *db)
{
    db_exec(db, "UPDATE lookups SET due_at = 0 WHERE means IS NOT NULL");
}

void lookup_hold_run(struct db *db, int64_t run)
{
    db_exec(db, "UPDATE live SET state = 'waiting', waiting_for = 'memory' WHERE run = ?", run);
}

const char *lookup_cluster(struct db *db, const json_t *asked)
{
    struct memory_scope only = {json_str(asked, "only_kind"), json_str(asked, "only_owner")};

    return db_text(db,
                   "SELECT id FROM clusters WHERE id = ?"
                   " OR id IN (SELECT cluster_id FROM missions WHERE id IN (?, ?))"
                   " ORDER BY private DESC",
                   memory_origin(db, &only), only.owner, json_str(asked, "mission_id"));
}
