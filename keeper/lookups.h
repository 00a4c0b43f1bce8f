/* lookups.h - carries a search of memory (see the store's lookups.h) from its asking to its answer.
 *
 *   asked -> an errand embeds the query -> the thread of searches.h -> the answer, in a later turn
 *       `---- by keyword alone, with a note that says why ----^
 *
 * Each stage is a row's state, so a restarted keeper goes on from it. A query that is not embedded
 * soon is searched for by keyword. A search that is not done in time fails. A run gets its answer
 * as mail, or in its brief. */
#ifndef TP_KEEPER_LOOKUPS_H
#define TP_KEEPER_LOOKUPS_H

#include "keeper/errands.h"

/* During a turn, before errands_step. */
void lookups_step(struct keeper *keeper);

/* After a turn, so that they see what it wrote: starts the searches that it made ready. */
void lookups_launch(struct keeper *keeper);

/* During a turn: the "searched" message, which the keeper leaves for itself. */
void lookups_answer(struct keeper *keeper, const json_t *message);

/* For TOPIC_LOOKUP. */
replay_fn lookups_replay;

extern const struct errand_rules embed_query_rules;

#endif
