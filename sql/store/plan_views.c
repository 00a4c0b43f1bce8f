#include "sql/store/plan_views.h"

#include <inttypes.h>

#include "lib/buf.h"
#include "lib/plan.h"
#include "lib/text.h"
#include "sql/store/plans.h"

/* Shared by the steps on which none depends; by the rest; and by the first, in a result. */
#define FINAL_OUTPUTS_BYTES (48 * KIB)
#define OTHER_OUTPUTS_BYTES (16 * KIB)
#define RESULT_BYTES MIB

#define MOST_TEXT_BYTES (16 * MIB)
#define MOST_ERROR_BYTES 400
#define MOST_FAILURES_NAMED 10
#define MOST_HISTORY_CHARACTERS 65536

static bool has_status(const json_t *step, const char *status)
{
    return text_is(json_str(step, "status"), status);
}

const char *plan_outcome(const json_t *plan)
{
    const json_t *counts = json_get(plan, "counts");
    size_t steps = json_array_size(json_get(plan, "steps"));

    return json_int(counts, OUTCOME_COMPLETED) == (int64_t)steps ? OUTCOME_COMPLETED
           : json_int(counts, OUTCOME_BUDGET)                    ? OUTCOME_BUDGET
                                                                 : OUTCOME_FAILED;
}

json_t *plan_get(struct db *db, int64_t id, size_t most_output)
{
    json_t *plan = db_row(db,
                          "SELECT p.id, kind, name, run AS run_id, call IS NULL AS \"given:bool\","
                          " edited AS \"edited:bool\", width, context, extra AS \"extra:json\","
                          " iif(ended, outcome, 'running') AS status"
                          " FROM plans p JOIN runs r ON r.id = run WHERE p.id = ?",
                          id);
    json_t *steps = db_rows(
        db,
        "SELECT s.name AS id, title, s.agent_id AS agent,"
        " coalesce(agent_name, (SELECT name FROM agents WHERE id = s.agent_id)) AS agent_name,"
        " s.task, needs AS \"depends_on:json\", retries, tries, status, run AS run_id,"
        " (SELECT id FROM missions WHERE number = r.mission) AS mission_id,"
        " expect AS \"expect:json\", closes AS \"closes:bool\","
        " carried AS \"carried:bool\", substr(result, 1, ?2) AS output,"
        " coalesce(note, iif(status = 'pending', NULL, error)) AS error,"
        " coalesce(cost, 0) AS \"cost_usd:usd\", started_at AS \"started_at:time\","
        " finished_at AS \"finished_at:time\" FROM steps s LEFT JOIN runs r ON r.id = run"
        " LEFT JOIN accounts a ON a.id = r.account WHERE plan = ?1 ORDER BY position",
        id, (int64_t)(most_output < MOST_TEXT_BYTES ? most_output : MOST_TEXT_BYTES));
    json_t *counts = json_object();

    if (!plan)
        return NULL;
    EACH (step, steps)
        PUT(counts, json_str(step, "status"), json_int(counts, json_str(step, "status")) + 1);
    PUT(plan, "counts", counts);
    PUT(plan, "steps", steps);

    /* It was cancelled only if it lost steps with its owner. */
    if (!has_status(plan, "running") &&
        !(has_status(plan, OUTCOME_CANCELLED) && json_int(counts, OUTCOME_CANCELLED)))
        PUT(plan, "status", plan_outcome(plan));
    return plan;
}

json_t *plans_of_mission(struct db *db, int64_t mission)
{
    return db_column(db, "SELECT id FROM plans WHERE mission = ? ORDER BY id", mission);
}

json_t *plan_remainder(const json_t *plan)
{
    json_t *spec = json_merge(json_object(), plan);
    json_t *steps = json_deep_copy(json_get(plan, "steps"));

    EACH (step, steps)
        if (has_status(step, OUTCOME_COMPLETED))
            PUT(step, "run", json_get(step, "run_id"));
    PUT(spec, "steps", steps);
    return spec;
}

json_t *plans_of_run(struct db *db, int64_t run)
{
    json_t *plans = db_row(db,
                           "SELECT count(*) AS count, sum(NOT ended) AS unfinished FROM plans"
                           " WHERE run = ?1 AND mission = (SELECT mission FROM runs WHERE id = ?1)",
                           run);
    json_t *done = json_object();

    EACH (step, db_rows(db,
                        "SELECT s.name AS id, agent_id AS agent, s.run, '(Done earlier.)' AS task"
                        " FROM plans p JOIN steps s ON plan = p.id WHERE p.run = ?1"
                        " AND mission = (SELECT mission FROM runs WHERE id = ?1)"
                        " AND status = 'completed' ORDER BY p.id",
                        run))
        PUT(done, json_str(step, "id"), step);
    return plans ? json_merge(plans, OBJECT(KV("done", done))) : NULL;
}

json_t *plan_setting(struct db *db, const struct run *run)
{
    json_t *setting = db_row(db,
                             "SELECT kind, call IS NULL AS \"given:bool\", context FROM steps s"
                             " JOIN plans p ON p.id = plan WHERE s.id = ?",
                             run->step);

    if (text_is(json_str(setting, "kind"), PLAN_PROCEDURE))
        PUT(setting, "history",
            db_rows(db,
                    "SELECT coalesce(s.title, s.name) AS message, substr(result, 1, ?) AS answer"
                    " FROM steps me JOIN steps s ON s.plan = me.plan AND s.position < me.position"
                    " JOIN runs r ON r.id = s.run WHERE me.id = ? ORDER BY s.position",
                    MOST_HISTORY_CHARACTERS, run->step));
    return setting;
}

json_t *plan_final_steps(const json_t *plan)
{
    json_t *final = json_object();

    EACH (step, json_get(plan, "steps"))
        PUT(final, json_str(step, "id"), step);
    EACH (step, json_get(plan, "steps"))
        EACH (need, json_get(step, "depends_on"))
            (void)json_object_del(final, json_string_value(need));
    return final;
}

static const char *tally(const json_t *plan)
{
    return strf("%" PRId64 " of %zu %s completed.",
                json_int(json_get(plan, "counts"), OUTCOME_COMPLETED),
                json_array_size(json_get(plan, "steps")),
                text_is(json_str(plan, "kind"), PLAN_BATCH) ? "files" : "steps");
}

static const char *what_stopped(const json_t *step)
{
    return strf("%s: %s",
                has_status(step, "skipped")           ? "was skipped"
                : has_status(step, OUTCOME_CANCELLED) ? "was cancelled"
                : has_status(step, OUTCOME_BUDGET)    ? "ran out of budget"
                                                      : "failed",
                text_clip(text_or(json_str(step, "error"), ""), MOST_ERROR_BYTES));
}

const char *plan_report(const json_t *plan)
{
    struct buf report = BUF(MOST_TEXT_BYTES);
    const json_t *final = plan_final_steps(plan);
    size_t finals = json_object_size(final);
    size_t others = json_array_size(json_get(plan, "steps")) - finals;

    buf_printf(&report, "%s%s", tally(plan),
               json_bool(plan, "edited") ? " The operator edited the plan before it ran." : "");
    EACH (step, json_get(plan, "steps")) {
        const char *id = json_str(step, "id");
        size_t share = json_get(final, id) ? FINAL_OUTPUTS_BYTES / (finals ? finals : 1)
                                           : OTHER_OUTPUTS_BYTES / (others ? others : 1);

        if (json_bool(step, "carried"))
            continue;
        buf_printf(&report, "\n\nStep \"%s\" (agent %s) %s", id, json_str(step, "agent"),
                   has_status(step, OUTCOME_COMPLETED)
                       ? strf("answered:\n%s", plan_excerpt(json_str(step, "output"), share))
                       : what_stopped(step));
    }
    if (text_is(plan_outcome(plan), OUTCOME_FAILED))
        buf_puts(&report, "\n\nYou may plan what is left again. A new step can depend on a "
                          "completed one by its id, which is not run again.");
    return buf_finish(&report);
}

static const char *label(const json_t *step)
{
    return text_or(json_str(step, "title"), json_str(step, "id"));
}

static const char *failures(const json_t *plan)
{
    struct buf text = BUF(MOST_TEXT_BYTES);
    int named = 0;
    int unnamed = 0;
    int spent = 0; /* once the budget is, the rest all say the same */

    buf_puts(&text, tally(plan));
    EACH (step, json_get(plan, "steps")) {
        if (has_status(step, OUTCOME_COMPLETED) || has_status(step, "skipped"))
            continue;
        if (has_status(step, OUTCOME_BUDGET) ? spent++ > 0 : named++ >= MOST_FAILURES_NAMED)
            unnamed++;
        else
            buf_printf(&text, "\n\"%s\" %s", label(step), what_stopped(step));
    }
    if (unnamed > 0)
        buf_printf(&text, "\n%d more did not complete.", unnamed);
    return buf_finish(&text);
}

const char *plan_output(const json_t *plan)
{
    const json_t *final = json_values(plan_final_steps(plan));
    struct buf text = BUF(MOST_TEXT_BYTES);

    if (text_is(json_str(plan, "kind"), PLAN_BATCH))
        return tally(plan);
    if (json_array_size(final) == 1)
        return text_or(json_str(json_array_get(final, 0), "output"), "");
    EACH (step, final)
        buf_printf(&text, "%s## %s\n\n%s", step_index ? "\n\n" : "", label(step),
                   plan_excerpt(json_str(step, "output"), RESULT_BYTES / json_array_size(final)));
    return buf_finish(&text);
}

const char *plan_result(const json_t *plan)
{
    return text_is(plan_outcome(plan), OUTCOME_COMPLETED) ? plan_output(plan) : failures(plan);
}
