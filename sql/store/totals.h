/* totals.h - the store's side of /metrics. No figure costs more as history grows. */
#ifndef TP_TOTALS_H
#define TP_TOTALS_H

#include "sql/db.h"

/* [{outcome, missions}], for those that have ended and are still stored. */
json_t *totals_of_missions(struct db *db);

/* [{name, calls, failures, total_ms}] */
json_t *totals_of_tools(struct db *db);

/* [{kind, id, spent, cap}] in micro-dollars, for agents and clusters. */
json_t *totals_of_budgets(struct db *db);

/* {database_bytes, oldest_queued_at, errands} */
json_t *totals_of_store(struct db *db);

#endif
