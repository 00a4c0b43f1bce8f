/* expectations.h - checks an expectation in a request, beyond the types of its members. */
#ifndef TP_HANDLERS_EXPECTATIONS_H
#define TP_HANDLERS_EXPECTATIONS_H

#include "fcgi/request.h"
#include "lib/expect.h"

/* For `holder`'s `expect`, if it has one. `pointer` is where the request has the holder. Refuses
 * whatever could not be enforced, or never be met. */
MUST_USE bool expectation_vet(struct request *req, const json_t *holder, const char *pointer);

/* The same for each of some steps. */
MUST_USE bool expectations_vet(struct request *req, const json_t *steps, const char *pointer);

#endif
