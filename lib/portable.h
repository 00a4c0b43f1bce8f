/* portable.h - rewrites a tool's JSON Schema so that every model protocol takes it. One schema that
 * a provider refuses would fail every call by the agents that have the tool. */
#ifndef TP_PORTABLE_H
#define TP_PORTABLE_H

#include "lib/json.h"

/* An object schema with `properties`, no references, no choice at its top, and only the keywords of
 * draft 2020-12 that describe a value. It may allow more than the original, so the tool must still
 * check its own. In scope. */
json_t *portable_schema(const json_t *schema);

#endif
