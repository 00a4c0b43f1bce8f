#include "sql/store/planning.h"

#include <inttypes.h>
#include <string.h>

#include "lib/text.h"
#include "sql/store/governance.h"
#include "sql/store/missions.h"
#include "sql/store/plan_views.h"
#include "sql/store/plans.h"

static json_t *options_of(struct db *db, const struct run *run)
{
    return db_value(db, "SELECT options AS \"options:json\" FROM missions WHERE number = ?",
                    run->mission);
}

bool planning_is_reviewed(struct db *db, const struct run *run)
{
    return json_bool(options_of(db, run), "review_plan");
}

static bool check_count(struct db *db, const struct run *run, const json_t *earlier,
                        struct error *err)
{
    const json_t *given = json_get(options_of(db, run), "max_replans");
    int64_t most = 1 + (given ? json_integer_value(given) : DEFAULT_REPLANS);

    if (json_int(earlier, "unfinished"))
        return fail(err, ERR_CONFLICT, "You have a plan running. Put all steps in one plan.");
    return json_int(earlier, "count") < most ||
           fail(err, ERR_CONFLICT,
                "Refused: the limit is %" PRId64 " plans for one task (max_replans). Report what "
                "was done, and what was not.",
                most);
}

static json_t *with_those_done(const json_t *steps, const json_t *done)
{
    json_t *all = json_array();
    json_t *known = json_object();

    EACH (step, steps)
        PUT(known, json_str(step, "id"), step);
    EACH (step, steps) {
        EACH (need, json_get(step, "depends_on")) {
            const char *id = json_string_value(need);

            if (!json_get(known, id) && json_get(done, id)) {
                PUT(known, id, json_get(done, id));
                PUSH(all, json_get(done, id));
            }
        }
    }
    EACH (step, steps)
        PUSH(all, step);
    return all;
}

static bool check_limits(struct db *db, const struct run *run, const json_t *steps,
                         struct error *err)
{
    const json_t *lineage = run_lineage(db, run);
    int64_t runs = json_int(mission_size(db, run->mission), "runs");

    if (!governed_within(db, SET_MAX_SWARM_DEPTH, run->depth + 1, "delegations in a chain", err))
        return false;
    EACH (step, steps) {
        const char *agent = json_str(step, "agent");

        if (json_get(step, "run"))
            continue;
        if (!text_is(agent, run->agent_id) && json_holds(lineage, agent))
            return fail(err, ERR_INVALID,
                        "Step \"%s\" would make a cycle: agent %s is already in this chain (%s).",
                        json_str(step, "id"), agent, json_join(lineage, " > "));
        if (!governed_within(db, SET_MAX_TASK_LENGTH, (int64_t)strlen(json_str(step, "task")),
                             "bytes in a task", err))
            return false;
        runs += 1 + json_int(step, "retries");
    }
    return governed_within(db, SET_MAX_MISSION_RUNS, runs, "runs in a mission", err);
}

json_t *planning_check(struct db *db, const struct run *run, const json_t *steps, struct error *err)
{
    const json_t *earlier = plans_of_run(db, run->id);
    json_t *checked = check_count(db, run, earlier, err)
                          ? plan_check_steps(db, with_those_done(steps, json_get(earlier, "done")),
                                             run->agent_id, err)
                          : NULL;

    return checked && check_limits(db, run, checked, err)
               ? OBJECT(KV("kind", PLAN_GRAPH), KV("steps", checked))
               : NULL;
}

json_t *planning_under_review(struct db *db, int64_t mission)
{
    return db_column(db,
                     "SELECT a.id FROM live l JOIN approvals a USING (run) WHERE l.mission = ?"
                     " AND decision IS NULL AND tool = ? ORDER BY a.number",
                     mission, tools[TOOL_PLAN].name);
}

void planning_edit(struct db *db, const char *approval, const json_t *steps)
{
    db_exec(db, "INSERT OR REPLACE INTO plan_edits VALUES (?, ?)", approval, steps);
}

json_t *planning_edited(struct db *db, const char *approval)
{
    return db_value(db, "SELECT steps AS \"steps:json\" FROM plan_edits WHERE approval = ?",
                    approval);
}
