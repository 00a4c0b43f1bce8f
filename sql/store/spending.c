#include "sql/store/spending.h"

json_t *spending_beside(struct db *db, int64_t mission, const char *agent_id, int64_t most)
{
    json_t *totals =
        db_row(db,
               "SELECT cost AS \"cost_usd:usd\", spent AS \"spent_usd_this_period:usd\","
               " cap AS \"budget_usd:usd\", period AS reset_period"
               " FROM accounts WHERE id = (SELECT cluster_account FROM missions WHERE number = ?)",
               mission);

    /* The account tells this cluster from a deleted one that had its id. */
    json_t *missions =
        db_rows(db,
                "SELECT m.id, m.agent_id, coalesce(m.outcome, 'unfinished') AS status,"
                " a.cost AS \"cost_usd:usd\", a.input_tokens, a.output_tokens,"
                " m.created_at AS \"created_at:time\""
                " FROM missions m JOIN accounts a ON a.id = m.account"
                " WHERE m.cluster_id = (SELECT cluster_id FROM missions WHERE number = ?1)"
                " AND m.cluster_account = (SELECT cluster_account FROM missions WHERE number = ?1)"
                " AND (?2 IS NULL OR m.agent_id = ?2) ORDER BY m.number DESC LIMIT ?3",
                mission, agent_id, most);

    return json_merge(json_merge(json_object(), totals), OBJECT(KV("missions", missions)));
}
