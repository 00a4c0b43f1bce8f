/* effort.h - a route's reasoning_depth, as each protocol asks for it. */
#ifndef TP_EFFORT_H
#define TP_EFFORT_H

#include "lib/json.h"

/* The parameters, in scope; NULL if the route has no depth. Thinking is paid out of max_output. */
json_t *effort_parameters(const json_t *route, int64_t max_output);

#endif
