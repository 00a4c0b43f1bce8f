#include "sql/store/blockings.h"

#include "sql/store/audit.h"

int64_t blockings_end(struct db *db)
{
    return db_int(db, "SELECT coalesce(max(seq), -1) FROM audit");
}

json_t *blockings_between(struct db *db, int64_t after, int64_t last)
{
    return db_rows(db,
                   "SELECT subject AS host, at AS \"at:time\", coalesce("
                   " (SELECT cluster_id FROM journal j JOIN missions ON number = j.mission"
                   "  WHERE j.id = a.journal),"
                   " (SELECT cluster_id FROM missions WHERE id ="
                   "  iif(json_valid(a.content), a.content ->> 'mission_id', NULL))) AS cluster_id"
                   " FROM audit a WHERE seq > ? AND seq <= ? AND kind = '" AUDIT_BLOCKED
                   "' ORDER BY seq LIMIT 100",
                   after, last);
}
