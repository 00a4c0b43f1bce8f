/* flows.h - saved plans for several agents: the workflows of /v1/continuity.
 *
 * A flow reads as {id, name, description, enabled, created_at, updated_at, steps}, and a step as
 * {id, workflow_id, agent_id, name, prompt_template, step_order, depends_on?, config}.
 *
 * A step depends on those that its template quotes, and on those of the step_order before its own.
 * With `depends_on`, those take the place of the latter. */
#ifndef TP_FLOWS_H
#define TP_FLOWS_H

#include "sql/db.h"

/* NULL if there is none. */
json_t *flow_get(struct db *db, const char *id);
json_t *flows_list(struct db *db);

/* Creates or replaces one. */
void flow_save(struct db *db, const json_t *flow);
void flow_delete(struct db *db, const char *id);

/* A flow's steps as a plan's (see lib/plan.h), unchecked. */
json_t *flow_graph(const json_t *flow);

/* The checked spec (see plans.h) that runs it. On failure: NULL, and err says why it cannot run. */
json_t *flow_spec(struct db *db, const char *id, const char *own_agent, struct error *err);

#endif
