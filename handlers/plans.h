/* plans.h - what other routes need of plans. */
#ifndef TP_HANDLERS_PLANS_H
#define TP_HANDLERS_PLANS_H

#include "fcgi/request.h"

/* The spec (the store's plans.h) for steps that the operator wrote, with an agent for those that
 * name none. On failure: NULL, and req->err blames `pointer`. */
json_t *plan_from_request(struct request *req, const json_t *steps, const char *own_agent,
                          const char *pointer);

#endif
