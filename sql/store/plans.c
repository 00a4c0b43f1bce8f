#include "sql/store/plans.h"

#include "lib/clock.h"
#include "lib/plan.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/plan_views.h"
#include "sql/store/reach.h"

#define STEP                                                                                       \
    "SELECT id, plan, name, title, agent_id, retries, tries, task, feeds AS \"feeds:json\", "      \
    "closes"                                                                                       \
    " FROM steps"

/* An unfinished plan. */
struct plan {
    int64_t id, width;
    const char *kind;
    const json_t *call; /* NULL if it was given */
    struct run owner;
};

static bool load(struct db *db, int64_t id, struct plan *plan)
{
    const json_t *row =
        db_row(db, "SELECT run, call, kind, width FROM plans WHERE id = ? AND NOT ended", id);

    *plan = (struct plan){id, json_int(row, "width"), json_str(row, "kind"), json_get(row, "call")};
    return row && run_load(db, json_int(row, "run"), &plan->owner);
}

json_t *plan_check_steps(struct db *db, const json_t *steps, const char *own_agent,
                         struct error *err)
{
    json_t *checked = json_deep_copy(steps);

    if (!plan_check(steps, err))
        return NULL;
    EACH (step, checked) {
        const char *named = text_trim(text_or(json_str(step, "agent"), ""));
        const char *id = !*named || text_is(named, own_agent) ? own_agent : agent_named(db, named);

        if (!id) {
            fail(err, ERR_INVALID, "Step \"%s\" is for agent \"%s\", but there is no such agent.",
                 json_str(step, "id"), named);
            return NULL;
        }
        if (!json_get(step, "run") &&
            text_is(json_str(agent_for_work(db, id), "status"), "suspended")) {
            fail(err, ERR_INVALID, "Step \"%s\" is for agent %s, who is paused.",
                 json_str(step, "id"), id);
            return NULL;
        }
        PUT(step, "agent", id);
    }
    return checked;
}

/* Only its worker may add to a leased run's journal. */
static void tell(struct db *db, const struct plan *plan, const json_t *step, const char *status,
                 const json_t *more)
{
    json_t *record = record_new(
        RECORD_STEP, json_merge(OBJECT(KV("plan", plan->id), KV("step", json_get(step, "name")),
                                       KV("status", status)),
                                more));

    if (plan->owner.worker || plan->owner.has_mail)
        mail_send(db, plan->owner.id, record);
    else
        journal_append(db, &plan->owner, record);
    if (!plan->owner.worker && plan->owner.has_mail)
        mail_deliver(db, &plan->owner);
}

static void skip_dependants(struct db *db, const struct plan *plan, const json_t *step)
{
    const char *note =
        strf("It needed step \"%s\", which did not complete.", json_str(step, "name"));

    EACH (skipped,
          db_rows(db,
                  "WITH RECURSIVE after (position) AS (SELECT value FROM json_each(?2) UNION"
                  "  SELECT f.value FROM after a JOIN steps s ON s.plan = ?1"
                  "  AND s.position = a.position, json_each(s.feeds) f)"
                  " SELECT id, name FROM steps WHERE plan = ?1 AND position IN after"
                  " AND +status = 'pending'",
                  plan->id, json_get(step, "feeds"))) {
        db_exec(db, "UPDATE steps SET status = 'skipped', note = ? WHERE id = ?", note,
                json_int(skipped, "id"));
        tell(db, plan, skipped, "skipped", OBJECT(KV("note", note)));
    }
}

static const char *task_of(struct db *db, const struct plan *plan, const json_t *step,
                           const char *input)
{
    json_t *outputs = json_object();

    if (!text_is(plan->kind, PLAN_GRAPH) || json_int(step, "closes"))
        return json_str(step, "task");
    EACH (need, db_rows(db,
                        "SELECT s.name, result FROM steps me, json_each(me.needs) n"
                        " CROSS JOIN steps s ON s.plan = me.plan AND s.name = n.value"
                        " JOIN runs r ON r.id = s.run WHERE me.id = ? ORDER BY n.key",
                        json_int(step, "id")))
        PUT(outputs, json_str(need, "name"), json_str(need, "result"));
    return plan_fill(json_str(step, "task"), outputs, input);
}

/* Why an agent, which may be NULL, cannot take a step of this run's plan; or NULL. */
static const char *obstacle_to(struct db *db, const struct run *owner, const json_t *agent)
{
    struct acting before = db_act(db, (struct acting){.reach = owner->reach});
    bool reached = reach_has_agent(db, json_str(agent, "id"));

    (void)db_act(db, before);
    return !agent                                            ? "was deleted"
           : !reached                                        ? "is outside this mission's clusters"
           : text_is(json_str(agent, "status"), "suspended") ? "is paused"
                                                             : NULL;
}

/* The owner's own steps have its profile, and so whatever its task changed. */
static bool start_step(struct db *db, const struct plan *plan, const json_t *step)
{
    const struct run *owner = &plan->owner;
    const char *id = json_str(step, "agent_id");
    const json_t *details = run_details(db, owner->id);
    bool own = text_is(id, owner->agent_id);
    const json_t *agent = own ? NULL : agent_for_work(db, id);
    const char *obstacle = own ? NULL : obstacle_to(db, owner, agent);

    if (obstacle) {
        const char *note = strf("Agent %s %s.", id, obstacle);

        db_exec(db, "UPDATE steps SET status = 'failed', note = ?, run = NULL WHERE id = ?", note,
                json_int(step, "id"));
        tell(db, plan, step, OUTCOME_FAILED, OBJECT(KV("note", note)));
        skip_dependants(db, plan, step);
        return false;
    }
    int64_t run = run_create(
        db, &(struct new_run){
                owner->mission, owner->id, json_integer_value(plan->call),
                owner->depth + (plan->call != NULL), id,
                own ? json_str(details, "agent_name") : json_str(agent, "name"),
                own ? owner->payer_id : id, task_of(db, plan, step, json_str(details, "task")),
                own && owner->ephemeral, own ? json_get(details, "profile") : agent_profile(agent),
                json_int(step, "id")});
    db_exec(db, "UPDATE runs SET step_label = ? WHERE id = ?",
            text_or(json_str(step, "title"), json_str(step, "name")), run);
    db_exec(db, "UPDATE steps SET status = 'running', run = ?, tries = tries + 1 WHERE id = ?", run,
            json_int(step, "id"));
    tell(db, plan, step, "running", OBJECT(KV("run", run), KV("child", id)));
    return true;
}

static void close_plan(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE plans SET ended = 1 WHERE id = ?", id);
    db_exec(db, "UPDATE live SET plan = NULL WHERE run = (SELECT run FROM plans WHERE id = ?)", id);
}

static void finish(struct db *db, struct plan *plan)
{
    const json_t *view = plan_get(db, plan->id, SIZE_MAX);

    close_plan(db, plan->id);
    plan->owner.plan = 0;
    plan->owner.conducts = !plan->call;
    if (plan->call)
        run_report(db, &plan->owner,
                   OBJECT(KV("call", plan->call), KV("child", "The plan"),
                          KV("status", plan_outcome(view)), KV("text", plan_report(view))));
    else
        run_end(db, &plan->owner, plan_outcome(view), plan_result(view));
}

static int64_t count_running(struct db *db, int64_t plan)
{
    return db_int(db, "SELECT count(*) FROM steps WHERE plan = ? AND status = 'running'", plan);
}

/* A step that cannot start leaves room for another, so this looks again. */
static void advance(struct db *db, struct plan *plan)
{
    for (bool all_started = false; !all_started;) {
        int64_t room = plan->width ? max64(plan->width - count_running(db, plan->id), 0) : -1;

        all_started = true;
        EACH (step, db_rows(db,
                            STEP " WHERE plan = ? AND status = 'pending' AND waits = 0"
                                 " ORDER BY position LIMIT ?",
                            plan->id, room)) {
            SCOPE;
            all_started = start_step(db, plan, step) && all_started;
        }
    }
    if (count_running(db, plan->id) == 0 && db_is_sound(db))
        finish(db, plan);
}

static void store_steps(struct db *db, int64_t plan, const json_t *steps, const char *own_agent)
{
    const json_t *feeds = plan_feeds(steps);
    json_t *done = json_object();

    EACH (step, steps)
        if (json_get(step, "run"))
            PUT(done, json_str(step, "id"), json_true());
    EACH (step, steps) {
        const json_t *needs = plan_needs(step);
        bool carried = json_get(step, "run") != NULL;
        int64_t waits = 0;

        EACH (need, needs)
            waits += !json_get(done, json_string_value(need));
        db_exec(db,
                "INSERT INTO steps (plan, position, name, title, agent_id, waits, retries, run,"
                " needs, feeds, task, expect, closes, carried, status)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
                " ?8 IS NOT NULL, iif(?8 IS NULL, 'pending', 'completed'))",
                plan, (int64_t)step_index, json_str(step, "id"), json_str(step, "title"),
                text_or(json_str(step, "agent"), own_agent), waits, json_int(step, "retries"),
                db_int_if(carried, json_int(step, "run")), needs, json_array_get(feeds, step_index),
                json_str(step, "task"), json_get(step, "expect"), (int)json_bool(step, "closes"));
    }
}

/* What a worker would have done for the owner, had it one. */
static void begin_given(struct db *db, const struct run *owner, const json_t *spec)
{
    const json_t *details = run_details(db, owner->id);

    db_exec(db, "UPDATE runs SET started_at = ? WHERE id = ?", clock_now(), owner->id);
    db_exec(db, "UPDATE live SET state = 'waiting', waiting_for = 'children' WHERE run = ?",
            owner->id);
    journal_append(
        db, owner,
        record_new(RECORD_STARTED,
                   OBJECT(KV("role", json_get(json_get(details, "profile"), "role")),
                          KV("task", json_get(details, "task")), KV("tools", json_array()),
                          KV("conducts", json_get(spec, "kind")),
                          KV("steps", (int64_t)json_array_size(json_get(spec, "steps"))))));
}

void plan_start(struct db *db, const struct run *owner, int64_t call, const json_t *spec)
{
    struct plan plan;
    int64_t id = db_insert(
        db,
        "INSERT INTO plans (mission, run, call, kind, name, width, edited, context, extra)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        owner->mission, owner->id, db_int_if(call >= 0, call), json_str(spec, "kind"),
        json_str(spec, "name"), json_int(spec, "width"), (int)json_bool(spec, "edited"),
        json_str(spec, "context"), json_get(spec, "extra"));

    store_steps(db, id, json_get(spec, "steps"), owner->agent_id);
    db_exec(db, "UPDATE live SET plan = ? WHERE run = ?", id, owner->id);
    if (call < 0)
        begin_given(db, owner, spec);
    if (load(db, id, &plan))
        advance(db, &plan);
}

int64_t plan_retry(struct db *db, int64_t id)
{
    struct plan plan;

    if (!load(db, id, &plan))
        return 0;

    const json_t *steps = db_rows(db,
                                  "UPDATE steps SET status = 'pending', note = NULL WHERE plan = ?"
                                  " AND status NOT IN ('pending', 'running', 'completed')"
                                  " RETURNING name",
                                  id);
    EACH (step, steps)
        tell(db, &plan, step, "pending", NULL);
    advance(db, &plan);
    return (int64_t)json_array_size(steps);
}

void plan_resume(struct db *db, int64_t id)
{
    struct plan plan;

    if (!load(db, id, &plan))
        return;
    db_exec(db,
            "UPDATE steps SET waits = (SELECT count(*) FROM json_each(steps.needs) n"
            " CROSS JOIN steps s ON s.plan = ?1 AND s.name = n.value WHERE s.status <> 'completed')"
            " WHERE plan = ?1",
            id);
    EACH (step,
          db_rows(db, STEP " WHERE plan = ? AND status NOT IN ('pending', 'running', 'completed')",
                  id))
        skip_dependants(db, &plan, step);
    advance(db, &plan);
}

void plan_note_end(struct db *db, const struct run *run, const char *outcome)
{
    const json_t *step = db_row(db, STEP " WHERE id = ?", run->step);
    struct plan plan;
    bool goes_on = load(db, json_int(step, "plan"), &plan);
    bool again = goes_on && text_is(outcome, OUTCOME_FAILED) &&
                 json_int(step, "tries") <= json_int(step, "retries");

    db_exec(db, "UPDATE steps SET status = ? WHERE id = ?", again ? "pending" : outcome, run->step);
    if (!goes_on)
        return;
    tell(db, &plan, step, outcome, OBJECT(KV("run", run->id)));
    if (text_is(outcome, OUTCOME_COMPLETED))
        db_exec(db,
                "UPDATE steps SET waits = waits - 1 WHERE plan = ?"
                " AND position IN (SELECT value FROM json_each(?))",
                plan.id, json_get(step, "feeds"));
    else if (!again)
        skip_dependants(db, &plan, step);
    advance(db, &plan);
}

void plan_abandon(struct db *db, int64_t plan)
{
    close_plan(db, plan);
    db_exec(db, "UPDATE steps SET status = 'cancelled' WHERE plan = ? AND status = 'pending'",
            plan);
}
