/* swarm.h - the engine at a glance, for the pulse, the graph and the health event. */
#ifndef TP_SWARM_H
#define TP_SWARM_H

#include "sql/db.h"

/* Registered agents: [{id, name, role, status, reports_to, failure_count, battery}], where battery
 * is the percentage of its budget that is left. */
json_t *swarm_agents(struct db *db);

/* Unfinished runs: [{run, node, parent_node, name, ephemeral, payer_id, state, worker, depth,
 * mission_id, battery}]. A node is an agent's id or, for an ephemeral one, "name#run". The parent
 * node of a mission's first run is the mission's id. Battery is the mission's. */
json_t *swarm_runs(struct db *db);

/* Unfinished runs, counted: {queued, running, waiting}. */
json_t *swarm_run_counts(struct db *db);

/* {agents, active_agents, max_depth, recruits} */
json_t *swarm_figures(struct db *db);

/* The little that the pulse needs of both, without the cost of JSON. */
struct swarm_agent {
    const char *id;
    bool suspended, failing;
    int64_t battery;
};

/* Nothing in it but the battery ever changes, so each run is read once. */
struct swarm_run {
    int64_t id, parent;
    char *node, *payer_id;
    bool ephemeral;
    char *mission_id; /* only if it is its mission's first run, as are the next two */
    int64_t account;  /* 0 if it has no budget */
    int64_t battery;
};

/* All zeroes is an empty one. The agents are in scope; the runs are on the heap until swarm_free.
 */
struct swarm {
    struct swarm_agent *agents;
    struct swarm_run *runs; /* in order of id */
    size_t agent_count, run_count;
};

/* Call inside a transaction. */
void swarm_refresh(struct db *db, struct swarm *swarm);
void swarm_free(struct swarm *swarm);

#endif
