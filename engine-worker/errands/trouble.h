/* trouble.h - why a request to a provider came to nothing, in words that say what to change.
 *
 * Each function returns a failed errand's outcome (see lib/errands.h). None does any I/O. */
#ifndef TP_TROUBLE_H
#define TP_TROUBLE_H

#include "engine-worker/egress/egress.h"
#include "lib/errands.h"

/* For a request that egress_start refused. */
json_t *trouble_starting(const struct error *err);

/* For a request that broke off, or whose reply is not what was asked for. */
json_t *trouble_of_reply(const json_t *route, const struct egress_outcome *outcome);

/* For a model_error record. `listed` is the provider's list of models, or NULL if it has none. */
json_t *trouble_of_call(const json_t *route, const json_t *record, const json_t *listed);

#endif
