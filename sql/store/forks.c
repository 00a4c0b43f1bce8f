#include "sql/store/forks.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/money.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/accounts.h"
#include "sql/store/conversations.h"
#include "sql/store/debriefs.h"
#include "sql/store/erasures.h"
#include "sql/store/evals.h"
#include "sql/store/exposure.h"
#include "sql/store/fork_copy.h"

bool fork_check_source(struct db *db, int64_t mission, struct error *err)
{
    const char *id = db_text(db, "SELECT id FROM missions WHERE number = ?", mission);
    const json_t *end = conversation_end(db, id);

    if (!erasure_check_carried(db, mission, err))
        return false;
    if (!json_bool(end, "ended"))
        return fail(err, ERR_CONFLICT, "Mission %s has not ended. Wait for it, or cancel it.", id);
    return !json_bool(end, "cluster_gone") ||
           fail(err, ERR_CONFLICT, "Its cluster, %s, was deleted, and a fork would work there.",
                json_str(end, "cluster_id"));
}

bool fork_check_size(const json_t *totals, struct error *err)
{
    return (json_int(totals, "records") <= MOST_FORK_RECORDS &&
            json_int(totals, "bytes") <= (int64_t)MOST_FORK_BYTES) ||
           fail(err, ERR_TOO_LARGE,
                "The fork would inherit %" PRId64 " records, of %" PRId64 " MiB. The limits are %d "
                "and %zu MiB. Fork at an earlier turn.",
                json_int(totals, "records"), json_int(totals, "bytes") / (int64_t)MIB,
                MOST_FORK_RECORDS, MOST_FORK_BYTES / MIB);
}

/* The options that are dropped say why the earlier mission was made, or would have it debriefed
 * twice. */
static int64_t add_mission(struct db *db, const struct new_fork *fork, const char *id)
{
    int64_t source = fork->cut->mission;
    int64_t account = account_open(db);
    const json_t *limits = json_merge(
        db_row(db,
               "SELECT cap AS \"budget_usd:usd\", token_cap AS budget_tokens, budget_secs"
               " FROM missions JOIN accounts a ON a.id = account WHERE number = ?",
               source),
        fork->limits);

    account_set_limits(db, account, limits);
    return db_insert(
        db,
        "INSERT INTO missions (id, account, trace_id, idempotency_key, request_hash, created_at,"
        " budget_secs, name, options, agent_id, cluster_id, cluster_account, follows, conversation,"
        " mode, started_by, reach) SELECT ?, ?, ?, ?, ?, ?, ?, coalesce(?, name),"
        " json_remove(options, '$.analysis', '$.job_id', '$.retry_of', '$." DEBRIEF_OPTION "',"
        "  '$." EVAL_OPTION "'),"
        " agent_id, cluster_id, cluster_account, follows, conversation, mode, ?,"
        " coalesce(reach(), reach)"
        " FROM missions WHERE number = ?",
        id, account, fork->trace_id, fork->idempotency_key, fork->request_hash, clock_now(),
        db_int_if(json_get(limits, "budget_secs"), json_int(limits, "budget_secs")), fork->name,
        db_acting(db).actor, source);
}

static json_t *what_changes(const json_t *changes)
{
    static const char *const names[][2] = {{"slot", "model"},
                                           {"prompt", "prompt"},
                                           {"instruction", "instruction"},
                                           {"max_turns", "max_turns"}};
    json_t *changed = json_array();

    for (size_t i = 0; i < COUNT(names); i++)
        if (json_get(changes, names[i][0]))
            PUSH(changed, names[i][1]);
    return changed;
}

const char *fork_create(struct db *db, const struct new_fork *fork, struct error *err)
{
    const struct fork_cut *cut = fork->cut;
    const json_t *totals = fork_cut_totals(db, cut);
    const char *id = secret_uuid();

    if (!fork_check_size(totals, err))
        return NULL;

    int64_t number = add_mission(db, fork, id);
    if (mission_is_exposed(db, cut->mission))
        mission_expose(db, number);

    int64_t own_run = fork_copy(db, fork, number);
    json_t *about = db_row(db,
                           "SELECT m.id AS mission_id, r.id AS run_id, agent_name, step_label"
                           " FROM runs r JOIN missions m ON number = mission WHERE r.id = ?",
                           cut->run);
    db_exec(db, "INSERT INTO forks VALUES (?, ?, ?)", number, cut->mission,
            json_merge(about,
                       OBJECT(KV("turn", cut->turn), KV("own_run_id", own_run),
                              KV("changed", what_changes(fork->changes)),
                              KV("inherited_turns", json_get(totals, "turns")),
                              KV("inherited_cost_usd", money_to_usd(json_int(totals, "cost"))))));
    return id;
}

json_t *forks_of(struct db *db, int64_t mission, int64_t offset, int64_t most)
{
    return db_column(
        db, "SELECT mission FROM forks WHERE source = ? ORDER BY mission DESC LIMIT ? OFFSET ?",
        mission, most, offset);
}

int64_t forks_count(struct db *db, int64_t mission)
{
    return db_int(db, "SELECT count(*) FROM forks WHERE source = ?", mission);
}

int64_t fork_root(struct db *db, int64_t mission)
{
    return db_int(db, "SELECT root FROM missions WHERE number = ?", mission);
}

bool fork_has_run(struct db *db, int64_t mission, int64_t run)
{
    return db_int(db, "SELECT 1 FROM runs WHERE id = ? AND mission = ?", run, mission);
}

json_t *fork_runs_of_step(struct db *db, int64_t mission, const char *step)
{
    return db_column(db,
                     "SELECT s.run FROM plans p JOIN steps s ON plan = p.id WHERE mission = ?1"
                     " AND ?2 IN (s.name, title) AND s.run IS NOT NULL AND NOT carried"
                     " ORDER BY s.run",
                     mission, step);
}
