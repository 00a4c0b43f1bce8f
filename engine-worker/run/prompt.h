/* prompt.h - a run's first record. Its prompt is written once and never changes, so that providers
 * can cache it and the journal shows exactly what the model was told.
 *
 * `system` and `options` are those of the `slot` that it starts with. If the agent has others,
 * `slots` has {options, prompt} in the place of each, and `prompt_at` gives the bytes of `system`
 * that such a prompt replaces. A brief may bring `history` ([{message, answer}]), `images` (see
 * lib/image.h) and the caller's `instructions`. What memory offers for the task is in `system`, and
 * `recalled` lists its sources.
 *
 * `tools` names the built-in tools on offer, and `added` declares the others. With `only_call`,
 * {name, arguments}, the run asks no model: it makes that call, and ends with what comes of it.
 *
 * Its answer is held to `expect` (see checking.h). A `draft` stands for its first reply. */
#ifndef TP_PROMPT_H
#define TP_PROMPT_H

#include "lib/json.h"

/* The `started` record for the brief that came with a grant. Pure. */
json_t *prompt_start(const json_t *brief);

#endif
