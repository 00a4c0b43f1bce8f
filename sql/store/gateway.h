/* gateway.h - calls to the OpenAI gateway. Each is a mission, and goes by its id. */
#ifndef TP_STORE_GATEWAY_H
#define TP_STORE_GATEWAY_H

#include "sql/db.h"

void gateway_call_add(struct db *db, const char *id, bool streamed, bool usage_chunk);

/* {number, id, agent_id, created (in seconds), streamed, usage_chunk, ended}, or NULL. */
json_t *gateway_call_get(struct db *db, const char *id);

/* Of an ended call: {status, result, error, input_tokens, output_tokens, cut_off}. The tokens are
 * those of all its runs; `cut_off` says that the answer reached the limit on a reply. */
json_t *gateway_call_outcome(struct db *db, int64_t number);

/* The ids of the calls that have not ended. */
json_t *gateway_calls_open(struct db *db);

/* Agents as OpenAI's model objects: those that take tasks, or the one with this id, if any. */
json_t *gateway_models(struct db *db);
json_t *gateway_model(struct db *db, const char *agent_id);

#endif
