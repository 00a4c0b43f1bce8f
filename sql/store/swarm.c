#include "sql/store/swarm.h"

#include "sql/acting.h"

#include <stdlib.h>

/* Passing this many rows costs about as much as one search. */
#define NEAR_ACCOUNTS 16

#define BATTERY "iif(cap > 0, max(0, 100 * (cap - spent) / cap), 100) AS battery"
#define NODE(r) "iif(" r ".ephemeral, " r ".agent_id || '#' || " r ".id, " r ".agent_id)"

#define LIVE_IN_REACH IN_REACH("(SELECT cluster_id FROM missions WHERE number = mission)")

/* An agent from elsewhere is shown while it works within reach. */
#define SHOWN_AGENTS                                                                               \
    " WHERE " AGENT_IN_REACH("a.id") " OR a.id IN (SELECT payer_id FROM live WHERE " LIVE_IN_REACH \
                                     ") ORDER BY a.rowid"

json_t *swarm_agents(struct db *db)
{
    return db_rows(db, "SELECT a.id, name, role, status, failure_count,"
                       " json_extract(config, '$.reports_to') AS reports_to, " BATTERY
                       " FROM agents a JOIN agent_status USING (id)"
                       " JOIN accounts ON accounts.id = account" SHOWN_AGENTS);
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
                     " WHERE " IN_REACH("cluster_id") " ORDER BY run");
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
    struct swarm_run *run = context;

    run->parent = db_cell_int(row, 0);
    run->node = xstrdup(db_cell_text(row, 1));
    run->payer_id = xstrdup(db_cell_text(row, 2));
    run->ephemeral = db_cell_int(row, 3);
    run->mission_id = run->parent ? NULL : xstrdup(db_cell_text(row, 4));
    run->account = run->parent ? 0 : db_cell_int(row, 5);
    run->battery = 100;
}

static void free_run(struct swarm_run *run)
{
    free(run->node);
    free(run->payer_id);
    free(run->mission_id);
}

/* Walks the runs that were known beside those that are live now. */
struct merge {
    struct swarm *swarm;
    struct swarm_run *known, *known_end;
};

static void note_live(void *context, struct db_cells *row)
{
    struct merge *merge = context;
    int64_t id = db_cell_int(row, 0);

    for (; merge->known < merge->known_end && merge->known->id < id; merge->known++)
        free_run(merge->known);
    merge->swarm->runs[merge->swarm->run_count++] =
        merge->known < merge->known_end && merge->known->id == id ? *merge->known++
                                                                  : (struct swarm_run){id};
}

static void refresh_runs(struct db *db, struct swarm *swarm)
{
    struct swarm_run *before = swarm->runs;
    struct merge merge = {swarm, before, before ? before + swarm->run_count : NULL};

    swarm->runs = xalloc((size_t)(db_int(db, "SELECT count(*) FROM live") + 1) * sizeof *before);
    swarm->run_count = 0;
    (void)db_each(db, note_live, &merge,
                  "SELECT run FROM live WHERE " LIVE_IN_REACH " ORDER BY run");
    for (; merge.known < merge.known_end; merge.known++)
        free_run(merge.known);
    free(before);

    for (struct swarm_run *run = swarm->runs; run < swarm->runs + swarm->run_count; run++)
        if (!run->node)
            (void)db_each(
                db, read_run, run,
                "SELECT parent, " NODE(
                    "r") ", payer_id, ephemeral, m.id,"
                         " (SELECT id FROM accounts WHERE id = m.account AND cap > 0)"
                         " FROM runs r JOIN missions m ON number = mission WHERE r.id = ?",
                run->id);
}

/* Runs side by side, whose accounts rise in small steps, or are 0. */
struct stretch {
    struct swarm_run *at, *end;
};

static void read_battery(void *context, struct db_cells *row)
{
    struct stretch *left = context;
    int64_t account = db_cell_int(row, 0);

    for (; left->at < left->end && left->at->account <= account; left->at++)
        if (left->at->account == account)
            left->at->battery = db_cell_int(row, 1);
}

/* Missions that began at about one time have accounts near each other, and one walk through those
 * is far quicker than a search for each. */
static void refresh_batteries(struct db *db, struct swarm *swarm)
{
    struct swarm_run *const end = swarm->runs + swarm->run_count;

    for (struct swarm_run *next = swarm->runs; next < end;) {
        struct swarm_run *first = next++;
        int64_t last = first->account;

        if (!last)
            continue;
        for (; next < end &&
               (!next->account || (next->account > last && next->account <= last + NEAR_ACCOUNTS));
             next++)
            last = max64(last, next->account);

        struct stretch stretch = {first, next};
        (void)db_each(db, read_battery, &stretch,
                      "SELECT id, " BATTERY " FROM accounts WHERE id BETWEEN ? AND ? AND cap > 0",
                      first->account, last);
    }
}

void swarm_refresh(struct db *db, struct swarm *swarm)
{
    swarm->agents =
        scope_alloc((size_t)db_int(db, "SELECT count(*) FROM agents") * sizeof *swarm->agents);
    swarm->agent_count = 0;
    (void)db_each(db, read_agent, swarm,
                  "SELECT a.id, suspended, failure_count > 0, " BATTERY
                  " FROM agents a JOIN accounts ON accounts.id = account" SHOWN_AGENTS);
    refresh_runs(db, swarm);
    refresh_batteries(db, swarm);
    if (!db_is_sound(db))
        swarm_free(swarm);
}

void swarm_free(struct swarm *swarm)
{
    for (size_t i = 0; i < swarm->run_count; i++)
        free_run(&swarm->runs[i]);
    free(swarm->runs);
    *swarm = (struct swarm){0};
}
