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

/* The little that the pulse needs of both, without the cost of JSON. In scope. */
struct swarm_agent {
    const char *id;
    bool suspended, failing;
    int64_t battery;
};

struct swarm_run {
    int64_t id, parent;
    const char *node, *payer_id, *worker;
    bool ephemeral;
    const char *mission_id; /* only if it is its mission's first run, as is the next */
    int64_t battery;
};

struct swarm {
    struct swarm_agent *agents;
    struct swarm_run *runs; /* in order of id */
    size_t agent_count, run_count;
};

/* Call inside a transaction. */
struct swarm swarm_read(struct db *db);

#endif
