/* append.h - how a worker adds to a journal.
 *
 * An append is stored in this order: its facts as they are, the run's mail, then what its intents
 * come to. The answer is the journal from just after the facts, so the worker learns what was
 * decided by reading it, and a resend gets the same answer even from a restarted keeper. */
#ifndef TP_APPEND_H
#define TP_APPEND_H

#include "keeper/keeper.h"
#include "sql/store/runs.h"

/* During a turn: the "append" and "read" messages. */
void append_commit(struct keeper *keeper, const json_t *message);
void append_read(struct keeper *keeper, const json_t *message);

/* A message of this type carrying the run's journal from position `from`. If it ends in a model
 * call it carries the route too: `route` if the caller has it at hand, else one worked out anew. */
json_t *append_page(struct keeper *keeper, const struct run *run, const char *type, int64_t from,
                    const json_t *route);

#endif
