#include "sql/store/expectations.h"

#include "lib/expect.h"
#include "lib/handled.h"
#include "lib/text.h"
#include "sql/store/governance.h"
#include "sql/store/plan_views.h"
#include "sql/store/plans.h"

#define IS_CHECK " record GLOB '{\"kind\":\"check_result\"*'"
#define IS_RESULT " record GLOB '{\"kind\":\"tool_result\"*'"

/* Children are found through the journal, which also leads to those that a fork inherited. */
#define WORK                                                                                       \
    "WITH RECURSIVE work (id) AS (SELECT ?1"                                                       \
    " UNION SELECT p.run FROM steps me JOIN plans p ON p.id = plan WHERE me.id = ?2 AND closes"    \
    " UNION SELECT s.run FROM steps me JOIN steps s USING (plan) WHERE me.id = ?2 AND me.closes"   \
    " UNION SELECT record ->> 'run' FROM work w CROSS JOIN journal j ON j.run = w.id"              \
    "  WHERE record GLOB '{\"kind\":\"child_started\"*' OR record GLOB '{\"kind\":\"step\"*')"
#define RESULTS " FROM work w CROSS JOIN journal j ON j.run = w.id"

const json_t *expectation_close_plan(const json_t *spec, const json_t *options, const char *message)
{
    const json_t *expect = expect_of_task(options);

    if (!expect || text_is(json_str(spec, "kind"), PLAN_BATCH))
        return spec;
    EACH (step, json_get(spec, "steps"))
        if (json_bool(step, "closes"))
            return spec;

    json_t *closed = json_deep_copy(spec), *steps = json_get(closed, "steps");
    json_t *ids = json_object(), *needs = json_array();
    const char *id = "check";
    EACH (step, steps)
        PUT(ids, json_str(step, "id"), step);
    while (json_get(ids, id))
        id = strf("%s'", id);
    EACH (step, json_values(plan_final_steps(spec)))
        PUSH(needs, json_get(step, "id"));

    /* As it is shown, a plan can be sent again. The run itself is held to the mission's options. */
    json_t *shown = json_deep_copy(expect);
    (void)json_object_del(shown, "lenient");
    PUSH(steps, OBJECT(KV("id", id), KV("title", "Check the result"), KV("task", message),
                       KV("depends_on", needs), KV("expect", shown), KV("closes", json_true())));
    return closed;
}

json_t *expectation_brief(struct db *db, const struct run *run, const json_t *options)
{
    const json_t *expect = run->parent ? NULL : expect_of_task(options);
    const json_t *step = run->step
                             ? db_row(db,
                                      "SELECT plan, s.name, kind, expect AS \"expect:json\", closes"
                                      " FROM steps s JOIN plans p ON p.id = plan WHERE s.id = ?",
                                      run->step)
                             : NULL;

    if (text_is(json_str(step, "kind"), PLAN_BATCH) && expect_of_task(options))
        expect = expect_for_file(expect_of_task(options), json_str(step, "name"));
    else if (json_int(step, "closes"))
        expect = expect_of_task(options);
    else if (step)
        expect = json_get(step, "expect");
    if (!json_int(step, "closes"))
        return expect ? OBJECT(KV("expect", expect)) : NULL;

    json_t *plan = plan_get(db, json_int(step, "plan"), SIZE_MAX), *steps = json_get(plan, "steps");
    (void)json_array_remove(steps, json_array_size(steps) - 1);
    return OBJECT(KV("expect", expect), KV("draft", plan ? plan_output(plan) : NULL));
}

json_t *expectation_as_started(struct db *db, int64_t run)
{
    return db_value(
        db, "SELECT record -> 'expect' AS \"expect:json\" FROM journal WHERE run = ? AND seq = 0",
        run);
}

json_t *expectation_work(struct db *db, const struct run *run)
{
    return OBJECT(
        KV("written",
           db_column(db,
                     WORK " SELECT f.value ->> 'path'" RESULTS ", json_each(record, '$.files') f"
                          " WHERE" IS_RESULT " AND f.value ->> 'action' = ?3"
                          " AND f.value ->> 'vault' IS NULL"
                          " GROUP BY 1 ORDER BY max(j.id) DESC",
                     run->id, run->step, FILE_WRITTEN)),
        KV("since",
           db_value(db,
                    WORK " SELECT min(created_at) FROM runs WHERE id IN work AND EXISTS ("
                         "SELECT 1" RESULTS " WHERE" IS_RESULT " AND record ->> 'files_unknown')",
                    run->id, run->step)));
}

const char *expectation_shell_obstacle(struct db *db)
{
    return policy_of(db, &tools[TOOL_EXECUTE_SHELL]) == POLICY_DENY
               ? "The command cannot be run, since the policy for execute_shell is deny."
               : NULL;
}

json_t *checks_of_mission(struct db *db, int64_t mission, int64_t offset, int64_t most)
{
    return db_column(
        db,
        "SELECT json_set(record, '$.id', j.id, '$.run_id', run, '$.agent_id', agent_id,"
        " '$.step', step_label, '$.at', strftime('%Y-%m-%dT%H:%M:%fZ', at / 1e3, 'unixepoch'))"
        " AS \"check:json\" FROM journal j CROSS JOIN runs r ON r.id = run WHERE j.mission = ?"
        " AND" IS_CHECK " ORDER BY j.id LIMIT ? OFFSET ?",
        mission, most, offset);
}

int64_t checks_count(struct db *db, int64_t mission)
{
    return db_int(db, "SELECT count(*) FROM journal WHERE mission = ? AND" IS_CHECK, mission);
}

json_t *checks_warned(struct db *db, int64_t mission)
{
    if (!db_int(db, "SELECT options ->> 'structured_output' FROM missions WHERE number = ?",
                mission))
        return NULL;
    return db_rows(db,
                   "SELECT run AS run_id, agent_id FROM journal j CROSS JOIN runs r ON r.id = run"
                   " WHERE j.mission = ? AND" IS_CHECK
                   " AND record ->> 'outcome' = ? ORDER BY j.id",
                   mission, CHECK_WARNED);
}
