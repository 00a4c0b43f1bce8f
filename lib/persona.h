/* persona.h - what an agent brings to a run: the opening of its system prompt, and its sampling.
 *
 * `who` is {id, name, role, description, slots, ephemeral}. Results are in scope. */
#ifndef TP_PERSONA_H
#define TP_PERSONA_H

#include "lib/json.h"

const char *persona_introduction(const json_t *who);

/* A slot with no prompt of its own has the primary's, and that the agent's description. */
const char *persona_prompt(const json_t *who, const json_t *slot);

/* Any text as such a prompt: a paragraph, or nothing. */
const char *persona_paragraph(const char *text);

/* The members of a slot that a run's requests carry: temperature and the like. */
json_t *persona_options(const json_t *slot);

#endif
