/* indexing.h - keeps memory in order in the background, a small step in each turn: embeds whatever
 * lacks a vector, and sweeps retired scopes. After passage_put, a turn is all that is needed.
 *
 * One errand runs at a time. The first in a space is a trial on fixed texts, as is the first after
 * a failure. A batch that is refused is halved until one text is left. If the embedder then passes
 * a trial and refuses that text again, the text is left to keyword search. */
#ifndef TP_INDEXING_H
#define TP_INDEXING_H

#include "keeper/errands.h"

/* During a turn, before errands_step. `pulse` is from embedder_pulse. */
void indexing_step(struct db *db, const json_t *pulse);

extern const struct errand_rules embed_rules;

#endif
