/* speech.h - what the routes that hear and speak share. */
#ifndef TP_HANDLERS_SPEECH_H
#define TP_HANDLERS_SPEECH_H

#include "fcgi/request.h"
#include "lib/speech.h"

#define SPEECH_BY_BROWSER "browser"

/* clang-format off */
#define SPEECH_PAYER_FIELDS \
    {"agent_id", FIELD_ID, "The agent that pays, and whose voice speaks."}, \
    {"cluster_id", FIELD_ID, "It pays too, and may be private. Otherwise the agent's."}
/* clang-format on */

/* Who the caller is, to a speech: the same token or session, and no other. */
const char *speech_owner(const struct request *req);

/* Checks the `agent_id` and `cluster_id` in `given`, and returns them as the start of an errand's
 * input. With no cluster it is the agent's, or the default one. On failure: NULL. */
json_t *speech_payers(struct request *req, const json_t *given);

/* The first engine that could be used, or NULL. */
const struct speech_engine *speech_usual_hearing(struct db *db, const char *cluster_id);

/* Why the errand could not have so many units now, as a failure; or NULL. What privacy forbids
 * is entered in the egress log. */
json_t *speech_refusal(struct request *req, const struct speech_engine *table, const json_t *input,
                       int64_t units);

/* Replies with a failure. It returns true, so what was written is kept. */
bool speech_refuse(struct request *req, const json_t *failure);

#endif
