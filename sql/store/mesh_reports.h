/* mesh_reports.h - what a paired node is shown of this one's agents and missions.
 *
 * No private cluster's mission is ever shown, nor any agent that belongs to one. */
#ifndef TP_MESH_REPORTS_H
#define TP_MESH_REPORTS_H

#include "sql/store/mesh.h"

/* The cluster where a node's tasks run. NULL if it may send none, or that is private or gone. */
const char *node_cluster(struct db *db, const json_t *node);

/* [{id, name, role, status, takes_tasks}]: all if it may see them, else those that take its tasks,
 * which are its cluster's members. */
json_t *node_sees_agents(struct db *db, const json_t *node);
bool node_may_task(struct db *db, const json_t *node, const char *agent);

/* The latest [{id, title, status, agent_id, created_at, yours}]: anyone's, or else its own. */
json_t *node_sees_missions(struct db *db, const json_t *node);

void node_note_mission(struct db *db, const char *node, int64_t mission);

/* The id of the node that started a mission, or NULL. */
const char *mission_sender(struct db *db, int64_t mission);

/* The number of a mission that this node started, or 0. */
int64_t node_mission(struct db *db, const char *node, const char *mission_id);
int64_t node_missions_unfinished(struct db *db, const char *node);

#endif
