/* waits.h - how long a provider asks to be left alone, in any of the ways that they say it. */
#ifndef TP_WAITS_H
#define TP_WAITS_H

#include "engine-worker/egress/egress.h"

/* In milliseconds; 0 if it does not say. `error` is the object in its body, or NULL. Limits' reset
 * times come with every reply, so they count only if the call was `rate_limited`. */
int64_t waits_asked(const struct egress_outcome *outcome, bool rate_limited, const json_t *error);

#endif
