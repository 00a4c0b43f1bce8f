#include "sql/store/mesh_reports.h"

#include "sql/store/mesh_nodes.h"

#define MOST_AGENTS_SHOWN 500
#define MOST_MISSIONS_SHOWN 20

#define IS_OPEN_AGENT                                                                              \
    " NOT EXISTS (SELECT 1 FROM members JOIN clusters c ON c.id = cluster_id"                      \
    " WHERE agent_id = a.id AND private)"
#define IS_MEMBER " EXISTS (SELECT 1 FROM members WHERE agent_id = a.id AND cluster_id = ?1)"

/* By account too, since a private cluster may have been deleted and its id used again. */
#define IN_OPEN_CLUSTER                                                                            \
    " EXISTS (SELECT 1 FROM clusters c WHERE c.id = m.cluster_id"                                  \
    " AND c.account = m.cluster_account AND NOT private AND copy_of IS NULL)"

const char *node_cluster(struct db *db, const json_t *node)
{
    if (!node_may(node, ALLOW_TASKS))
        return NULL;
    return db_text(db, "SELECT id FROM clusters WHERE id = ? AND NOT private AND copy_of IS NULL",
                   json_str(json_get(node, "terms"), "cluster_id"));
}

json_t *node_sees_agents(struct db *db, const json_t *node)
{
    return db_rows(
        db,
        "SELECT id, substr(name, 1, 100) AS name, substr(role, 1, 100) AS role, status," IS_MEMBER
        " AS \"takes_tasks:bool\" FROM agents a JOIN agent_status USING (id)"
        " WHERE" IS_OPEN_AGENT " AND (?2 OR" IS_MEMBER ") ORDER BY a.rowid LIMIT ?3",
        node_cluster(db, node), node_may(node, ALLOW_STATUS), MOST_AGENTS_SHOWN);
}

bool node_may_task(struct db *db, const json_t *node, const char *agent)
{
    return db_int(db, "SELECT 1 FROM agents a WHERE" IS_MEMBER " AND id = ?2 AND" IS_OPEN_AGENT,
                  node_cluster(db, node), agent) != 0;
}

json_t *node_sees_missions(struct db *db, const json_t *node)
{
    return db_rows(
        db,
        "SELECT m.id, substr(coalesce(m.name, task), 1, 100) AS title, status,"
        " (SELECT id FROM agents a WHERE id = m.agent_id AND" IS_OPEN_AGENT ") AS agent_id,"
        " m.created_at AS \"created_at:time\", EXISTS (SELECT 1 FROM mesh_missions"
        "  WHERE mission = number AND node = ?1) AS \"yours:bool\""
        " FROM missions m JOIN mission_status USING (number) JOIN runs r ON r.id = root"
        " WHERE number IN (SELECT * FROM (SELECT number FROM missions m WHERE" IN_OPEN_CLUSTER
        "  ORDER BY number DESC LIMIT ?2) UNION SELECT * FROM (SELECT mission FROM mesh_missions"
        "  JOIN missions m ON number = mission WHERE node = ?1 AND" IN_OPEN_CLUSTER
        "  ORDER BY mission DESC LIMIT ?3)) ORDER BY number DESC",
        json_str(node, "id"), node_may(node, ALLOW_STATUS) ? MOST_MISSIONS_SHOWN : 0,
        node_may(node, ALLOW_TASKS) ? MOST_MISSIONS_SHOWN : 0);
}

void node_note_mission(struct db *db, const char *node, int64_t mission)
{
    db_exec(db, "INSERT INTO mesh_missions VALUES (?, ?)", mission, node);
}

const char *mission_sender(struct db *db, int64_t mission)
{
    return db_text(db, "SELECT node FROM mesh_missions WHERE mission = ?", mission);
}

int64_t node_mission(struct db *db, const char *node, const char *mission_id)
{
    return db_int(db,
                  "SELECT number FROM missions m JOIN mesh_missions ON mission = number"
                  " WHERE id = ? AND node = ? AND" IN_OPEN_CLUSTER,
                  mission_id, node);
}

int64_t node_missions_unfinished(struct db *db, const char *node)
{
    return db_int(db,
                  "SELECT count(*) FROM missions CROSS JOIN mesh_missions ON mission = number"
                  " WHERE outcome IS NULL AND node = ?",
                  node);
}
