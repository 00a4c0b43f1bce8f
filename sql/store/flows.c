#include "sql/store/flows.h"

#include "lib/clock.h"
#include "lib/plan.h"
#include "lib/text.h"
#include "sql/store/plans.h"

#define FLOW                                                                                       \
    "SELECT id, name, description, enabled AS \"enabled:bool\","                                   \
    " created_at AS \"created_at:time\", updated_at AS \"updated_at:time\","                       \
    " steps AS \"steps:json\" FROM flows"

json_t *flow_get(struct db *db, const char *id)
{
    return db_row(db, FLOW " WHERE id = ?", id);
}

json_t *flows_list(struct db *db)
{
    return db_rows(db, FLOW " ORDER BY rowid");
}

void flow_save(struct db *db, const json_t *flow)
{
    db_exec(db,
            "INSERT INTO flows VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6) ON CONFLICT DO UPDATE"
            " SET name = ?2, description = ?3, enabled = ?4, updated_at = ?5, steps = ?6",
            json_str(flow, "id"), json_str(flow, "name"), json_str(flow, "description"),
            (int)json_bool(flow, "enabled"), clock_now(), json_get(flow, "steps"));
}

void flow_delete(struct db *db, const char *id)
{
    db_exec(db, "DELETE FROM flows WHERE id = ?", id);
}

static json_t *those_before(const json_t *steps, int64_t order)
{
    json_t *names = json_array();
    int64_t nearest = INT64_MIN;

    EACH (step, steps)
        if (json_int(step, "step_order") < order)
            nearest = max64(nearest, json_int(step, "step_order"));
    EACH (step, steps)
        if (json_int(step, "step_order") == nearest)
            PUSH(names, json_get(step, "name"));
    return names;
}

json_t *flow_graph(const json_t *flow)
{
    const json_t *steps = json_get(flow, "steps");
    json_t *names = json_object();
    json_t *graph = json_array();

    EACH (step, steps)
        PUT(names, json_str(step, "name"), step);
    EACH (step, steps) {
        json_t *needs = json_get(step, "depends_on")
                            ? json_deep_copy(json_get(step, "depends_on"))
                            : those_before(steps, json_int(step, "step_order"));

        EACH (quoted, plan_quoted(json_str(step, "prompt_template"), names))
            if (!json_holds(needs, json_string_value(quoted)))
                PUSH(needs, quoted);
        PUSH(graph,
             OBJECT(KV("id", json_get(step, "name")), KV("agent", json_get(step, "agent_id")),
                    KV("task", json_get(step, "prompt_template")), KV("depends_on", needs),
                    KV("retries", json_get(step, "retries")),
                    KV("expect", json_get(step, "expect"))));
    }
    return graph;
}

json_t *flow_spec(struct db *db, const char *id, const char *own_agent, struct error *err)
{
    const json_t *flow = flow_get(db, id);

    if (!flow) {
        fail(err, ERR_NOT_FOUND, "There is no workflow \"%s\".", text_clip(id, 200));
        return NULL;
    }
    if (!json_bool(flow, "enabled")) {
        fail(err, ERR_CONFLICT, "The workflow \"%s\" is switched off.", json_str(flow, "name"));
        return NULL;
    }
    json_t *steps = plan_check_steps(db, flow_graph(flow), own_agent, err);
    return steps ? OBJECT(KV("kind", PLAN_GRAPH), KV("name", json_get(flow, "name")),
                          KV("steps", steps), KV("extra", OBJECT(KV("workflow_id", id))))
                 : NULL;
}
