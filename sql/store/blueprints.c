#include "sql/store/blueprints.h"

json_t *blueprints_list(struct db *db)
{
    return db_rows(
        db, "SELECT id, created_at, config AS \"config:json\" FROM blueprints ORDER BY rowid");
}

int64_t blueprints_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM blueprints");
}

void blueprint_save(struct db *db, const char *id, const char *created_at, const json_t *config)
{
    db_exec(db, "INSERT INTO blueprints VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET config = ?3",
            id, created_at, config);
}

bool blueprint_delete(struct db *db, const char *id)
{
    return db_exec(db, "DELETE FROM blueprints WHERE id = ?", id) > 0;
}
