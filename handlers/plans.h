/* plans.h - what other routes need of plans. */
#ifndef TP_HANDLERS_PLANS_H
#define TP_HANDLERS_PLANS_H

#include "fcgi/request.h"

/* The spec (the store's plans.h) for steps that the operator wrote, with an agent for those that
 * name none. On failure: NULL, and req->err blames `pointer`. */
json_t *plan_from_request(struct request *req, const json_t *steps, const char *own_agent,
                          const char *pointer);

/* A mission's plan, as plan_get gives it: the one whose id is `wanted`, or if that is NULL its
 * latest. On failure: NULL. */
json_t *plan_find(struct request *req, int64_t mission, const json_t *wanted, size_t most_output);

#endif
