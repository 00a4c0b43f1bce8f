/* failure.h - what a failed model call means, and whether to try again. */
#ifndef TP_FAILURE_H
#define TP_FAILURE_H

#include "engine-worker/egress/egress.h"

/* Attempts at one turn, the first included. */
#define MOST_ATTEMPTS 4

/* The sentence in any provider's error body, or NULL. */
const char *failure_message(const json_t *body);

struct failure {
    const char *reason; /* goes on from "PROVIDER failed: " */
    bool passing;       /* the same request may succeed later */
    int64_t wait_ms;    /* as the provider asks, or 0 */
    json_t *remedy;     /* how to change the request instead (see remedy.h), or NULL */
};

/* For a reply whose status is not 2xx. `sent` is as in remedy.h. */
struct failure failure_of_status(const struct egress_outcome *outcome, const json_t *sent);

/* For an error that the provider sent after a 2xx. */
struct failure failure_in_stream(const struct egress_outcome *outcome, const char *error,
                                 const json_t *sent);

/* The model_error record, after `earlier` failures at this turn. With usage NULL the cost is
 * unknown, and the whole hold is charged. */
json_t *failure_record(struct failure failure, const char *who, int64_t earlier,
                       const json_t *usage);

#endif
