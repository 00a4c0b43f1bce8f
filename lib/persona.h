/* persona.h - how a system prompt opens: who the agent is, and then its own prompt.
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

#endif
