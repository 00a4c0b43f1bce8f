#include "handlers/task_plan.h"

#include "handlers/batches.h"
#include "handlers/plans.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/agents.h"
#include "sql/store/flows.h"
#include "sql/store/procedures.h"

static bool check_alone(struct request *req)
{
    /* Given steps start at once, which somebody who asks for a review would not expect. */
    const char *first = json_bool(req->body, "review_plan") ? "review_plan" : NULL;

    for (const char *const *name = NAMES("steps", "workflow_id", "batch", "workflow"); *name;
         name++) {
        if (!json_get(req->body, *name) || text_is(json_str(req->body, *name), "") ||
            text_is(json_str(req->body, *name), NO_PROCEDURE))
            continue;
        if (first)
            return fail_field(&req->err, strf("/%s", *name),
                              "Give either \"%s\" or \"%s\", not both.", first, *name);
        first = *name;
    }
    return true;
}

static bool check_own_way(struct request *req, const json_t *agent)
{
    const char *named = text_or(json_str(req->body, "workflow"), NO_PROCEDURE);
    bool wants_a_plan =
        text_is(json_str(req->body, "mode"), "plan") || json_bool(req->body, "review_plan");
    json_t *notices = json_array();

    if (!text_is(named, NO_PROCEDURE) && !procedure_named(named, &req->err))
        return request_blame(req, "/workflow");

    const json_t *procedure = procedures_for(agent, req->body, "", notices);
    EACH (notice, notices)
        request_warn(req, "%s", json_string_value(notice));
    if (wants_a_plan && procedure)
        request_warn(req, "Agent %s follows \"%s\", so it makes no plan of its own.",
                     json_str(agent, "id"), json_str(procedure, "name"));
    else if (wants_a_plan && !json_holds(agent_skills(agent), tools[TOOL_PLAN].name))
        request_warn(req, "Agent %s lacks the skill plan, so it works without one.",
                     json_str(agent, "id"));
    return true;
}

bool task_plan(struct request *req, const json_t *agent, const char *cluster, const json_t **plan)
{
    const char *flow = text_or(json_str(req->body, "workflow_id"), NULL);
    const json_t *steps = json_get(req->body, "steps");

    *plan = NULL;
    if (!check_alone(req))
        return false;
    if (steps)
        return (*plan = plan_from_request(req, steps, json_str(agent, "id"), "/steps")) != NULL;
    if (flow)
        return (*plan = flow_spec(req->db, flow, json_str(agent, "id"), &req->err)) ||
               request_blame(req, "/workflow_id");
    if (!json_get(req->body, "batch"))
        return check_own_way(req, agent);
    if (!tool_is_granted(&tools[TOOL_READ_FILE], agent_skills(agent)))
        request_warn(req, "Agent %s lacks the skill read_file, so it cannot open the files itself.",
                     json_str(agent, "id"));
    return (*plan = batch_spec(req, cluster)) != NULL;
}
