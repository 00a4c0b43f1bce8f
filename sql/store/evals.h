/* evals.h - an eval runs each case of a suite again, perhaps on another model or prompt.
 *
 * Each attempt at a case is an ordinary mission, in a scratch cluster that was filled beforehand.
 * It passes if that completes.
 *
 *     pending ---> running ---> passed, failed, cancelled
 *        |`---> failed, if its case or agent has gone
 *        `----> cancelled, with its eval
 *
 * The rows are its only state, so it carries on after any crash. */
#ifndef TP_EVALS_H
#define TP_EVALS_H

#include "sql/db.h"

#define EVAL_OPTION "eval_id"
#define EVALS_KEPT 20 /* of each suite */

/* Takes {id, suite, settings, profiles, attempts: [{case, round, cluster_id}]}, and starts the
 * first attempts. `settings` are the request's, and `profiles` has one (runs.h) for each agent. */
void eval_start(struct db *db, const json_t *order);

/* Notes the attempts that have ended, and starts the next. Returns whether any eval goes on. */
bool evals_advance(struct db *db);

/* One, or with NULL all. Returns how many were running. */
int64_t evals_cancel(struct db *db, const char *id);

/* Deletes a suite's ended evals but for the latest few; `dropped` is as for scratch_drop. */
void evals_prune(struct db *db, const char *suite, int64_t kept, json_t *dropped);

#endif
