/* task_plan.h - the plan that a task brings: its own steps, a saved workflow, or a batch. */
#ifndef TP_TASK_PLAN_H
#define TP_TASK_PLAN_H

#include "fcgi/request.h"

/* Sets *plan to the spec (the store's plans.h) for the task in req->body, or NULL. With none, warns
 * of whatever would keep the agent from planning, or from following its procedures, as asked. */
MUST_USE bool task_plan(struct request *req, const json_t *agent, const char *cluster,
                        const json_t **plan);

#endif
