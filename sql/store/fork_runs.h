/* fork_runs.h - how a run goes on in a fork: its profile, and its `forked` record.
 *
 * It has the prompt and the models that it ended with, but no right that its agent has lost since.
 * Runs are named by their ids in the earlier mission. Results are in scope. */
#ifndef TP_FORK_RUNS_H
#define TP_FORK_RUNS_H

#include "sql/db.h"

/* Its profile (see runs.h), with only those skills that its agent still has, and with the agent's
 * keys as they are now. */
json_t *fork_profile(struct db *db, int64_t run);

/* The agent's own prompt as the run last had it, and where that stands in its system prompt:
 * {prompt, prompt_at}. NULL if that cannot be told. */
json_t *fork_prompt(struct db *db, int64_t run);

/* The members of its `forked` record that follow from its past, for a run that keeps the records
 * before position `end`; see the worker's forked.h. */
json_t *fork_carried(struct db *db, int64_t run, int64_t end, const json_t *profile);

/* The registered agent that a run was, or worked for. */
const char *fork_payer(struct db *db, int64_t run);

#endif
