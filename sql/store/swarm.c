#include "sql/store/swarm.h"

#define BATTERY "iif(cap > 0, max(0, 100 * (cap - spent) / cap), 100) AS battery"
#define NODE(r) "iif(" r ".ephemeral, " r ".agent_id || '#' || " r ".id, " r ".agent_id)"

json_t *swarm_agents(struct db *db)
{
    return db_rows(db, "SELECT a.id, name, role, status, failure_count,"
                       " json_extract(config, '$.reports_to') AS reports_to, " BATTERY
                       " FROM agents a JOIN agent_status USING (id)"
                       " JOIN accounts ON accounts.id = account ORDER BY a.rowid");
}

json_t *swarm_runs(struct db *db)
{
    return db_rows(
        db, "SELECT run, " NODE("r") " AS node, coalesce(" NODE(
                "p") ", m.id) AS parent_node,"
                     " r.agent_name AS name, r.ephemeral AS \"ephemeral:bool\", r.payer_id, state,"
                     " worker, r.depth, m.id AS mission_id, " BATTERY
                     " FROM live JOIN runs r ON r.id = run LEFT JOIN runs p ON p.id = r.parent"
                     " JOIN missions m ON number = r.mission JOIN accounts a ON a.id = m.account"
                     " ORDER BY run");
}

json_t *swarm_run_counts(struct db *db)
{
    return db_row(db, "SELECT count(*) FILTER (WHERE state = 'queued') AS queued,"
                      " count(*) FILTER (WHERE state = 'running') AS running,"
                      " count(*) FILTER (WHERE state = 'waiting') AS waiting FROM live");
}

json_t *swarm_figures(struct db *db)
{
    return db_row(db, "SELECT (SELECT count(*) FROM agents) AS agents,"
                      " count(DISTINCT " NODE(
                          "r") ") AS active_agents,"
                               " coalesce(max(depth), 0) AS max_depth, count(r.parent) AS recruits"
                               " FROM live JOIN runs r ON r.id = run");
}
