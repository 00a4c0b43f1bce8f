#include "sql/store/cases.h"

#include "lib/clock.h"
#include "lib/expect.h"
#include "lib/text.h"
#include "sql/store/conversations.h"
#include "sql/store/expectations.h"
#include "sql/store/exposure.h"
#include "sql/store/plan_views.h"
#include "sql/store/plans.h"

#define MOST_NAME_BYTES 60

#define CASE                                                                                       \
    "SELECT k.id, suite, k.name, agent_id, cluster_id, copy_of AS origin_id, mission_id,"          \
    " task ->> 'message' AS message, task -> '$.options.expect' AS \"expect:json\","               \
    " coalesce(json_array_length(task, '$.plan.steps'), 0) AS steps,"                              \
    " k.created_at AS \"created_at:time\" FROM cases k LEFT JOIN clusters c ON c.id = cluster_id"

static json_t *only(const json_t *from, const char *const *names)
{
    json_t *some = json_object();

    for (; *names; names++)
        if (json_get(from, *names))
            PUT(some, *names, json_get(from, *names));
    return some;
}

/* As it was before it ran. A procedure is the agent's, and so is read afresh with it. */
static json_t *given_plan(struct db *db, int64_t mission, const char *own_agent)
{
    const json_t *plan = plan_get(
        db, db_int(db, "SELECT id FROM plans WHERE mission = ? AND call IS NULL", mission), 0);
    json_t *steps = json_array();

    if (!plan || text_is(json_str(plan, "kind"), PLAN_PROCEDURE))
        return NULL;
    EACH (step, json_get(plan, "steps")) {
        json_t *bare =
            only(step, CHOICES("id", "title", "task", "depends_on", "retries", "expect"));

        if (!text_is(json_str(step, "agent"), own_agent))
            PUT(bare, "agent", json_get(step, "agent"));
        if (!json_bool(step, "closes"))
            PUSH(steps, bare);
    }
    return json_merge(
        only(plan, CHOICES("kind", "name", "width", "context")),
        OBJECT(KV("steps", steps), KV("extra", only(json_get(plan, "extra"), CHOICES("columns")))));
}

/* A fork's task began with the first mission of its line, and all of them worked in one workspace.
 */
static json_t *work_behind(struct db *db, int64_t mission)
{
    const json_t *line =
        db_rows(db,
                "WITH RECURSIVE line (number) AS (SELECT ?"
                " UNION SELECT source FROM line JOIN forks ON mission = number)"
                " SELECT root, created_at FROM line JOIN missions USING (number) ORDER BY number",
                mission);
    json_t *written = json_array();

    EACH (one, line) {
        const struct run root = {json_int(one, "root")};

        EACH (path, json_get(expectation_work(db, &root), "written"))
            PUSH(written, path);
    }
    return OBJECT(KV("at", json_get(json_array_get(line, 0), "created_at")),
                  KV("written", written));
}

json_t *case_from_mission(struct db *db, int64_t mission)
{
    json_t *old = db_row(db,
                         "SELECT name, m.agent_id, cluster_id, root,"
                         " budget_secs, cap AS \"budget_usd:usd\", token_cap AS budget_tokens"
                         " FROM missions m JOIN accounts a ON a.id = account WHERE number = ?",
                         mission);
    const json_t *details = run_details(db, json_int(old, "root"));
    json_t *enclosed = json_merge(OBJECT(KV("history", conversation_before(db, mission))),
                                  json_get(details, "enclosed"));
    const json_t *task = OBJECT(
        KV("message", json_get(details, "task")),
        KV("options", only(json_get(details, "options"),
                           CHOICES("expect", "structured_output", "batch", "safe_mode", "cite",
                                   "skill", "mode", "max_replans", "workflow", "primary_goal",
                                   "recent_findings", "department", "context_files"))),
        KV("limits", only(old, CHOICES("budget_usd", "budget_tokens", "budget_secs"))),
        KV("plan", given_plan(db, mission, json_str(old, "agent_id"))),
        KV("enclosed", only(enclosed, CHOICES("history", "images", "instructions"))),
        KV("exposed", mission_is_exposed(db, mission)));

    return json_merge(only(old, CHOICES("name", "agent_id", "cluster_id")),
                      json_merge(OBJECT(KV("task", task)), work_behind(db, mission)));
}

bool case_expects_something(const json_t *task)
{
    EACH (step, json_get(json_get(task, "plan"), "steps"))
        if (expect_can_fail(json_get(step, "expect")))
            return true;
    return expect_can_fail(expect_of_task(json_get(task, "options")));
}

static const char *first_words(const char *message)
{
    char *line = text_trim(message);

    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7F')
            *c = ' ';
    return text_clip(line, MOST_NAME_BYTES);
}

void case_add(struct db *db, const json_t *draft)
{
    const json_t *task = json_get(draft, "task");

    db_exec(db,
            "INSERT INTO cases (id, suite, name, agent_id, cluster_id, mission_id, created_at,"
            " task) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            json_str(draft, "id"), json_str(draft, "suite"),
            text_or(json_str(draft, "name"), first_words(json_str(task, "message"))),
            json_str(draft, "agent_id"), json_str(draft, "cluster_id"),
            json_str(draft, "mission_id"), clock_now(), task);
}

void case_change(struct db *db, const char *id, const char *name, const json_t *task)
{
    db_exec(db, "UPDATE cases SET name = coalesce(?, name), task = ? WHERE id = ?", name, task, id);
}

void case_delete(struct db *db, const char *id)
{
    db_exec(db, "DELETE FROM cases WHERE id = ?", id);
}

json_t *case_get(struct db *db, const char *id)
{
    return db_row(db, CASE " WHERE k.id = ?", id);
}

json_t *case_task(struct db *db, const char *id)
{
    return db_value(db, "SELECT task AS \"task:json\" FROM cases WHERE id = ?", id);
}

json_t *cases_of(struct db *db, const char *suite)
{
    return db_rows(db, CASE " WHERE suite = ? ORDER BY number", suite);
}

json_t *suites_list(struct db *db)
{
    return db_rows(
        db, "SELECT suite AS id, (SELECT count(*) FROM cases WHERE suite = s.suite) AS cases,"
            " (SELECT id FROM evals WHERE suite = s.suite ORDER BY number DESC) AS latest"
            " FROM (SELECT suite FROM cases UNION SELECT suite FROM evals) s ORDER BY 1");
}
