/* constrained.h - tools for a model that has no tool calling of its own.
 *
 * The server is given a JSON Schema, so the model can only write one of
 *
 *     {"name": ..., "arguments": {...}}      {"tool_calls": [...]}      {"answer": ...}
 *
 * The journal holds the same neutral records either way. */
#ifndef TP_CONSTRAINED_H
#define TP_CONSTRAINED_H

#include "engine-worker/providers/ask.h"

bool constrained_applies(const struct ask *ask, const json_t *route);
json_t *constrained_schema(const struct ask *ask);

/* The run so far as plain system, user and assistant messages. */
json_t *constrained_messages(const struct ask *ask);

/* Turns the JSON in a model_reply's text into its calls or its answer. Plain prose, from a server
 * that ignored the schema, stays as the answer. False if it is JSON of no use, which includes
 * the prompt's own example copied out. */
MUST_USE bool constrained_read(json_t *record);

#endif
