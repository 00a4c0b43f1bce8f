/* gemini.h - thought signatures, which Gemini also wants through OpenAI's protocol. */
#ifndef TP_GEMINI_H
#define TP_GEMINI_H

#include "lib/json.h"

/* Stands in for the signature of a call that another model made. */
#define GEMINI_UNSIGNED "skip_thought_signature_validator"

/* A signature as a call's `extra`. It is the same by either protocol. */
json_t *gemini_extra(const char *signature);

#endif
