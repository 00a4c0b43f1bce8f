/* voice.h - a worker's side of hearing and speaking; see lib/speech.h. */
#ifndef TP_VOICE_H
#define TP_VOICE_H

#include "engine-worker/errands/question.h"
#include "engine-worker/sandbox/child.h"
#include "lib/speech.h"

extern const struct errand_kind transcribe_errand, speak_errand;

/* How soon a question to the keeper is repeated. */
#define VOICE_AGAIN_MS (2 * SECOND)

/* Completes a plan to run one of the shipped engines/ scripts in the sandbox, with no network, and
 * starts it. The plan's argv is the script's arguments. On failure: NULL, and *failure is set. */
struct child *voice_script_start(const char *script, struct child_plan plan, json_t **failure);

/* SPEECH_FOLDER as such a script sees it, in scope. */
const char *voice_folder(void);

/* Failures, of a script that ended with no result and of a request to a provider. */
json_t *voice_script_failure(const char *engine, const struct child_end *end);
json_t *voice_request_failure(const json_t *route, const struct egress_outcome *outcome);

#endif
