/* trials.h - a trial is a mission that makes one given tool call, and asks no model. Its options
 * name the tool. How it ends says nothing of its agent's health, and nobody is notified. */
#ifndef TP_STORE_TRIALS_H
#define TP_STORE_TRIALS_H

#include "sql/db.h"

#define TRIAL_OPTION "tried_tool"

bool mission_is_trial(struct db *db, int64_t number);

/* {status, result, error, refused}, with no status until it has ended. NULL if there is none. */
json_t *trial_outcome(struct db *db, const char *mission_id);

#endif
