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

static void read_agent(void *context, struct db_cells *row)
{
    struct swarm *swarm = context;

    swarm->agents[swarm->agent_count++] = (struct swarm_agent){
        db_cell_text(row, 0), db_cell_int(row, 1), db_cell_int(row, 2), db_cell_int(row, 3)};
}

static void read_run(void *context, struct db_cells *row)
{
    struct swarm *swarm = context;
    struct swarm_run *run = &swarm->runs[swarm->run_count++];

    *run = (struct swarm_run){db_cell_int(row, 0), db_cell_int(row, 1), db_cell_text(row, 2),
                              db_cell_text(row, 3), db_cell_text(row, 4)};
    run->ephemeral = run->node != NULL;
    if (!run->ephemeral)
        run->node = run->payer_id;
    if (!run->parent) {
        run->mission_id = db_cell_text(row, 5);
        run->battery = db_cell_int(row, 6);
    }
}

struct swarm swarm_read(struct db *db)
{
    struct swarm swarm = {
        scope_alloc((size_t)db_int(db, "SELECT count(*) FROM agents") * sizeof *swarm.agents),
        scope_alloc((size_t)db_int(db, "SELECT count(*) FROM live") * sizeof *swarm.runs)};

    (void)db_each(db, read_agent, &swarm,
                  "SELECT a.id, suspended, failure_count > 0, " BATTERY
                  " FROM agents a JOIN accounts ON accounts.id = account ORDER BY a.rowid");
    (void)db_each(
        db, read_run, &swarm,
        "SELECT run, l.parent, iif(ephemeral, agent_id || '#' || run, NULL), l.payer_id, worker,"
        " iif(l.parent, NULL, (SELECT id FROM missions WHERE number = l.mission)),"
        " iif(l.parent, NULL, (SELECT " BATTERY
        " FROM missions m JOIN accounts a ON a.id = m.account WHERE number = l.mission))"
        " FROM live l JOIN runs r ON r.id = run ORDER BY run");
    return swarm;
}
