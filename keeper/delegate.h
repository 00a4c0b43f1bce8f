/* delegate.h - starts child runs, within the swarm's limits. */
#ifndef TP_DELEGATE_H
#define TP_DELEGATE_H

#include "sql/store/runs.h"

/* Journals `start`, the tool_start record of a delegating tool, then makes each child that its
 * checked arguments ask for. All or none: on failure nothing has changed, and err tells the model
 * why. */
MUST_USE bool delegate(struct db *db, const struct run *parent, json_t *start,
                       const json_t *arguments, struct error *err);

#endif
