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

/* NULL if there is none to send. Where a server takes no schema, the prompt has to do. For a
 * model that keeps repeating calls that fail, it allows only an answer. */
json_t *constrained_schema(const struct ask *ask, const json_t *route);

/* The parts of a run as plain messages. */
const char *constrained_system(const struct ask *ask);
const char *constrained_answer(const char *answer);
const char *constrained_calls(const struct ask_turn *turn);
const char *constrained_results(const struct ask_turn *turn);

/* Turns the JSON in a model_reply's text into its calls or its answer. Plain prose, from a server
 * that ignored the schema, stays as the answer. False if it is JSON of no use, which includes
 * the prompt's own example copied out. */
MUST_USE bool constrained_read(json_t *record);

/* For an agent that sets none: a small model that samples soon strays from its task. */
double constrained_temperature(const struct ask *ask);

#endif
