#include "sql/store/agent_drift.h"

#include "lib/drift.h"
#include "sql/acting.h"
#include "sql/store/debriefs.h"
#include "sql/store/evals.h"
#include "sql/store/trials.h"

/* How much of one mission is looked at: the agent's first runs in it, and each one's start. */
#define MOST_RUNS 10
#define MOST_RECORDS 400

/* A run that only stood for a plan asked no model, and its steps answer for themselves. */
static json_t *latest_missions(struct db *db, int64_t account)
{
    return db_rows(
        db,
        "SELECT max(r.outcome <> 'completed') AS failed, sum(cost) AS cost,"
        " sum(input_tokens + output_tokens) AS tokens, json_group_array(r.id) AS \"runs:json\""
        " FROM runs r INDEXED BY runs_ended_by_payer"
        " CROSS JOIN missions m ON number = mission CROSS JOIN accounts a ON a.id = r.account"
        " WHERE payer_account = ?1 AND r.outcome IS NOT NULL AND NOT ephemeral"
        " AND r.outcome <> 'cancelled' AND NOT (mode = 'steps' AND parent IS NULL)"
        " AND options ->> '" TRIAL_OPTION "' IS NULL AND options ->> '" DEBRIEF_OPTION "' IS NULL"
        " AND NOT EXISTS (SELECT 1 FROM forks WHERE forks.mission = number)"
        " AND options ->> '" EVAL_OPTION "' IS NULL"
        " AND mission NOT IN (SELECT mission FROM erasures)"
        " GROUP BY mission ORDER BY mission DESC LIMIT ?2",
        account, DRIFT_MOST);
}

static json_t *tool_use(struct db *db, const json_t *runs)
{
    return db_row(db,
                  "SELECT count(*) AS tool_calls,"
                  " json_group_array(DISTINCT record ->> 'name') AS \"tools:json\""
                  " FROM (SELECT value FROM json_each(?) LIMIT ?) CROSS JOIN journal"
                  " ON run = value AND seq BETWEEN 1 AND ?"
                  " WHERE record GLOB '{\"kind\":\"tool_start\"*'",
                  runs, MOST_RUNS, MOST_RECORDS);
}

json_t *agents_drift(struct db *db, const char *id)
{
    json_t *agents =
        db_rows(db,
                "SELECT id AS agent_id, name, account FROM agents a"
                " WHERE coalesce(id = ?, 1) AND " AGENT_IN_REACH("a.id") " ORDER BY rowid",
                id);

    EACH (agent, agents) {
        json_t *missions = latest_missions(db, json_int(agent, "account"));
        int64_t count = (int64_t)json_array_size(missions);

        EACH (mission, count >= DRIFT_LEAST ? missions : NULL)
            json_merge(mission, tool_use(db, json_get(mission, "runs")));

        json_t *flags = drift_flags(missions);
        (void)json_object_del(agent, "account");
        PUT(agent, "status",
            count < DRIFT_LEAST      ? "too_few"
            : json_array_size(flags) ? "drifting"
                                     : "steady");
        PUT(agent, "missions", count);
        PUT(agent, "flags", flags);
    }
    return agents;
}
