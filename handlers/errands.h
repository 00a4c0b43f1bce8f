/* errands.h - how a handler hands work to a worker (see lib/errands.h). */
#ifndef TP_HANDLERS_ERRANDS_H
#define TP_HANDLERS_ERRANDS_H

#include "fcgi/request.h"

/* Queues an errand and returns its id. `secrets` may be NULL.
 * On failure, as when no worker is running: NULL, and req->err is set. */
const char *errand_send(struct request *req, const char *kind, json_t *input,
                        const json_t *secrets);

/* The same, and the errand's outcome becomes the reply. If the client hangs up, it is cancelled. */
MUST_USE bool errand_await(struct request *req, const char *kind, json_t *input,
                           const json_t *secrets);

#endif
