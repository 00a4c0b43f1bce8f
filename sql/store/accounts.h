/* accounts.h - what a run, mission, agent or cluster has spent, and its caps. */
#ifndef TP_ACCOUNTS_H
#define TP_ACCOUNTS_H

#include "sql/db.h"

/* A new account with no caps. */
int64_t account_open(struct db *db);

/* Applies whichever of budget_usd, budget_tokens and reset_period `limits` has. Null lifts a cap.
 */
void account_set_limits(struct db *db, int64_t account, const json_t *limits);

/* Applies whichever of cost_usd, input_tokens and output_tokens `totals` has. */
void account_set_totals(struct db *db, int64_t account, const json_t *totals);

/* Starts a new period for each account whose day or month (in UTC) has ended. */
void accounts_reset_due(struct db *db);

#endif
