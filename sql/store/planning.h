/* planning.h - the plans that agents make with the tool `plan`, and the operator's edits to them.
 *
 * A plan is checked before anybody is asked about it, as it is edited, and again as it starts. */
#ifndef TP_PLANNING_H
#define TP_PLANNING_H

#include "sql/store/runs.h"

#define DEFAULT_REPLANS 2

/* The spec (see plans.h) for these steps, with any that they need from the run's earlier plans.
 * On failure: NULL, and err names the fault. ERR_CONFLICT means a limit. */
json_t *planning_check(struct db *db, const struct run *run, const json_t *steps,
                       struct error *err);

/* Whether the run's mission asked for its plans to be reviewed. */
bool planning_is_reviewed(struct db *db, const struct run *run);

/* The ids of the approvals that a mission's plans wait for, oldest first. */
json_t *planning_under_review(struct db *db, int64_t mission);

/* The operator's steps, in place of those that an approval holds. NULL if there are none. */
void planning_edit(struct db *db, const char *approval, const json_t *steps);
json_t *planning_edited(struct db *db, const char *approval);

#endif
