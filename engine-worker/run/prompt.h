/* prompt.h - a run's first record. Its prompt is written once and never changes, so that providers
 * can cache it and the journal shows exactly what the model was told. */
#ifndef TP_PROMPT_H
#define TP_PROMPT_H

#include "lib/json.h"

/* The `started` record for the brief that came with a grant. Pure. */
json_t *prompt_start(const json_t *brief);

#endif
