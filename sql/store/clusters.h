/* clusters.h - groups of agents that share a workspace.
 *
 * A cluster reads as {id, name, department, description, private, members[], lead,
 * budget_usd, budget_tokens, reset_period, cost_usd, created_at}. */
#ifndef TP_CLUSTERS_H
#define TP_CLUSTERS_H

#include "sql/db.h"

/* Where a mission works if neither its task nor its agent has a cluster. */
#define DEFAULT_CLUSTER "cl-command"

/* NULL if there is none. */
json_t *cluster_get(struct db *db, const char *id);
json_t *clusters_list(struct db *db, int64_t offset, int64_t most);
int64_t clusters_count(struct db *db);

/* Creates the cluster if need be, within MAX_CLUSTERS, and applies whichever of name, department,
 * description, private, members and the limits `changes` has. On failure roll back. */
MUST_USE bool cluster_save(struct db *db, const char *id, const json_t *changes, struct error *err);

/* Refused while a mission works there. Its files stay. */
MUST_USE bool cluster_delete(struct db *db, const char *id, struct error *err);

/* Whether it was private when it was last deleted. */
bool cluster_left_private(struct db *db, const char *id);

#endif
