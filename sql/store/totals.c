#include "sql/store/totals.h"

json_t *totals_of_missions(struct db *db)
{
    return db_rows(db,
                   "SELECT value AS outcome, (SELECT coalesce(sum(missions), 0)"
                   "  FROM mission_counts WHERE outcome = value) AS missions FROM"
                   " json_each('[\"completed\",\"failed\",\"cancelled\",\"budget_exceeded\"]')");
}

json_t *totals_of_tools(struct db *db)
{
    return db_rows(db, "SELECT name, calls, failures, total_ms FROM tool_stats");
}

json_t *totals_of_budgets(struct db *db)
{
    return db_rows(db, "SELECT 'agent' AS kind, g.id, spent, cap FROM agents g"
                       " JOIN accounts a ON a.id = g.account UNION ALL"
                       " SELECT 'cluster', c.id, spent, cap FROM clusters c"
                       " JOIN accounts a ON a.id = c.account WHERE copy_of IS NULL");
}

json_t *totals_of_store(struct db *db)
{
    return db_row(
        db, "SELECT (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)"
            "  AS database_bytes,"
            " (SELECT min(created_at) FROM live l CROSS JOIN runs r ON r.id = l.run"
            "  WHERE state = 'queued' AND started_at IS NULL) AS oldest_queued_at,"
            " (SELECT count(*) FROM errands WHERE status IN ('queued', 'running')) AS errands");
}
