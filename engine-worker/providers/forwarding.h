/* forwarding.h - whether a local server would pass a request on.
 *
 * A local Ollama forwards some models to its cloud, under any name, and that can change at any
 * time. So a private request first asks it, by whichever protocol the model is then reached. */
#ifndef TP_FORWARDING_H
#define TP_FORWARDING_H

#include "engine-worker/egress/egress.h"

enum forwarding {
    FORWARDING_UNKNOWN, /* the question failed */
    FORWARDING_TO_CLOUD,
    FORWARDING_NONE,
};

/* The question about a route's model: its route, path and body, in scope. */
struct egress_request forwarding_question(const json_t *route);

enum forwarding forwarding_answer(const json_t *route, const struct egress_outcome *outcome);

#endif
