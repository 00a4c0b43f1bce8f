#include "sql/store/reach.h"

bool reach_is_limited(const struct db *db)
{
    return db_acting(db).reach != NULL;
}

bool reach_has_cluster(struct db *db, const char *id)
{
    return !reach_is_limited(db) || (id && json_holds(json_read(db_acting(db).reach), id));
}

bool reach_has_mission(struct db *db, const char *id)
{
    return !reach_is_limited(db) || reach_has_cluster(db, cluster_of_mission(db, id));
}

bool reach_has_agent(struct db *db, const char *id)
{
    return !reach_is_limited(db) ||
           db_int(db, "SELECT 1 FROM agents a WHERE a.id = ? AND " AGENT_IN_REACH("a.id"), id);
}

bool reach_has_all_of_agent(struct db *db, const char *id)
{
    return !reach_is_limited(db) ||
           (reach_has_agent(db, id) &&
            !db_int(db,
                    "SELECT 1 FROM (SELECT cluster_id FROM members WHERE agent_id = ?1 UNION ALL"
                    " SELECT cluster_id FROM live JOIN missions ON number = mission"
                    " WHERE payer_id = ?1) WHERE cluster_id NOT IN " REACHED,
                    id));
}

void reach_narrow_mission(struct db *db, int64_t number)
{
    db_exec(
        db,
        "UPDATE missions SET reach = (SELECT json_group_array(value) FROM json_each(reach())"
        " WHERE missions.reach IS NULL OR value IN (SELECT value FROM json_each(missions.reach)))"
        " WHERE number = ? AND reach() IS NOT NULL",
        number);
}

const char *cluster_of_mission(struct db *db, const char *id)
{
    return db_text(db, "SELECT cluster_id FROM missions WHERE id = ?", id);
}

const char *cluster_of_approval(struct db *db, const char *id)
{
    return db_text(db,
                   "SELECT cluster_id FROM approvals a JOIN runs r ON r.id = run"
                   " JOIN missions m ON m.number = mission WHERE a.id = ?",
                   id);
}

const char *cluster_of_lesson(struct db *db, const char *id)
{
    return db_text(db, "SELECT nullif(cluster, '') FROM lessons WHERE id = ?", id);
}

const char *cluster_of_job(struct db *db, const char *id)
{
    return db_text(db,
                   "SELECT coalesce(config ->> 'cluster_id', (SELECT c.id FROM members"
                   " JOIN clusters c ON c.id = cluster_id WHERE agent_id = config ->> 'agent_id'"
                   " ORDER BY private DESC, c.rowid), '" DEFAULT_CLUSTER "')"
                   " FROM jobs WHERE id = ?",
                   id);
}

const char *cluster_of_source(struct db *db, const char *id)
{
    return db_text(db, "SELECT owner FROM sources WHERE id = ? AND scope = 'cluster'", id);
}
