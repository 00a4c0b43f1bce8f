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

/* Every agent's, or every cluster's: [{id, entity_id, budget_usd, used_usd, held_usd,
 * budget_tokens, used_tokens, reset_period, last_reset_at, next_reset_at}]. */
json_t *accounts_of_agents(struct db *db);
json_t *accounts_of_clusters(struct db *db);

/* Starts a new period for each account whose day or month (in UTC) has ended. */
void accounts_reset_due(struct db *db);

#endif
