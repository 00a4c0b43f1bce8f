/* spending.h - what a cluster's missions have cost, as its agents may see it: figures, no text. */
#ifndef TP_SPENDING_H
#define TP_SPENDING_H

#include "sql/db.h"

/* For this mission's cluster: {cost_usd, spent_usd_this_period, budget_usd, reset_period,
 * missions[{id, agent_id, status, cost_usd, input_tokens, output_tokens, created_at}]}, newest
 * first. agent_id may be NULL; it narrows only the list. */
json_t *spending_beside(struct db *db, int64_t mission, const char *agent_id, int64_t most);

#endif
