/* intents.h - what the keeper makes of a worker's wish to call a model, start a tool or finish. */
#ifndef TP_INTENTS_H
#define TP_INTENTS_H

#include "sql/store/runs.h"

/* Journals what an intent comes to. Sets *route for a granted model call. Returns false if the run
 * has thereby left its worker: it has ended or is parked. */
MUST_USE bool intent_decide(struct db *db, const struct run *run, const json_t *intent,
                            const json_t **route);

#endif
