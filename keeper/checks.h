/* checks.h - the keeper's part in checking a run's work; see the worker's checking.h. */
#ifndef TP_KEEPER_CHECKS_H
#define TP_KEEPER_CHECKS_H

#include "sql/store/runs.h"

/* For a check_start: {performer, written[], since?, no_shell?}. `written` has the expected files
 * that the journal shows as this work's. With `since` the journal may have missed some, so any file
 * changed from that time on counts too. `no_shell` says why the command may not be run. */
json_t *check_warrant(struct db *db, const struct run *run);

#endif
