/* flows.c - /v1/continuity/workflows: saved plans. A task or a job runs one by its workflow_id. */
#include "sql/store/flows.h"

#include "handlers/expectations.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/plan.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/missions.h"

#define FLOWS_PATH "/v1/continuity/workflows"
#define MOST_FLOW_STEPS 200

static json_t *find(struct request *req)
{
    return resource_found(req, "workflow", flow_get(req->db, request_param(req, "id")));
}

static json_t *view(json_t *flow)
{
    return json_merge(flow, OBJECT(KV("graph", flow_graph(flow)),
                                   KV("_links", resource_links(FLOWS_PATH, json_str(flow, "id")))));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (flow, flows_list(req->db))
        PUSH(views, view(flow));
    return reply_json(req,
                      OBJECT(KV("workflows", views), KV("count", (int64_t)json_array_size(views))));
}

static bool get(struct request *req)
{
    json_t *flow = find(req);

    return flow && reply_json(req, view(flow));
}

static bool list_runs(struct request *req)
{
    const char *id = request_param(req, "id");
    json_t *views = json_array();

    if (!find(req))
        return false;
    EACH (mission, missions_of_flow(req->db, id, page_offset(req), page_size(req)))
        PUSH(views, mission_view(mission));
    return page_reply(req, views, missions_of_flow_count(req->db, id));
}

static bool add_step(struct request *req, json_t *flow, json_t *step, const char *pointer)
{
    if (!agent_get(req->db, json_str(step, "agent_id"))) {
        fail(&req->err, ERR_NOT_FOUND,
             "Step \"%s\" is for agent \"%s\", but there is no such agent.", json_str(step, "name"),
             json_str(step, "agent_id"));
        return request_blame(req, strf("%s/agent_id", pointer));
    }
    PUT(step, "id", secret_uuid());
    PUT(step, "workflow_id", json_get(flow, "id"));
    PUT(step, "config", json_get(step, "config"));
    PUSH(json_get(flow, "steps"), step);
    return expectation_vet(req, step, pointer) &&
           task_check_length(req, strf("%s/prompt_template", pointer),
                             json_str(step, "prompt_template"));
}

static bool check_and_save(struct request *req, const json_t *flow)
{
    size_t count = json_array_size(json_get(flow, "steps"));

    if (count > MOST_FLOW_STEPS)
        return fail(&req->err, ERR_INVALID, "A workflow may have %d steps.", MOST_FLOW_STEPS);
    if (count > 0 && !plan_check(flow_graph(flow), &req->err))
        return false;
    flow_save(req->db, flow);
    return true;
}

static bool change(struct request *req, json_t *flow)
{
    members_copy(flow, req->body, NAMES("name", "description", "enabled"));
    if (json_get(req->body, "steps"))
        PUT(flow, "steps", json_array());
    EACH (step, json_get(req->body, "steps"))
        if (!add_step(req, flow, step, strf("/steps/%zu", step_index)))
            return false;
    return check_and_save(req, flow) &&
           reply_json(req, view(flow_get(req->db, json_str(flow, "id"))));
}

static bool create(struct request *req)
{
    const char *id = secret_uuid();

    reply_header(req, "Location", resource_path(FLOWS_PATH, id));
    return change(req, OBJECT(KV("id", id), KV("enabled", json_true()), KV("steps", json_array())));
}

static bool update(struct request *req)
{
    json_t *flow = find(req);

    return flow && change(req, flow);
}

static bool create_step(struct request *req)
{
    json_t *flow = find(req);

    return flow && add_step(req, flow, req->body, "") && check_and_save(req, flow) &&
           reply_json(req, req->body);
}

static bool delete_flow(struct request *req)
{
    if (!find(req))
        return false;
    flow_delete(req->db, request_param(req, "id"));
    return true;
}

static const struct field step_fields[] = {
    {"agent_id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, "Unique in the workflow.", .required = true},
    {"prompt_template", FIELD_TEXT, "{{name}} inserts that step's output, and {{input}} the task.",
     .required = true},
    {"step_order", FIELD_INT, "It waits for the number before. Equal ones run together.",
     .required = true},
    {"depends_on", FIELD_LINES, "The names of the steps to wait for instead."},
    {"retries", FIELD_INT, "How often to try again if it fails.", .max = 3},
    EXPECT_FIELD("What done means for this step."),
    {"config", FIELD_ANY, "Only kept."},
    {NULL},
};

/* clang-format off */
#define FLOW_FIELDS(needs_name)                                                                    \
    {"name", FIELD_LINE, .required = (needs_name)},                                                \
    {"description", FIELD_TEXT, .nullable = true},                                                 \
    {"enabled", FIELD_BOOL},                                                                       \
    {"steps", FIELD_OBJECTS, "All of them.", .fields = step_fields}
/* clang-format on */

static const struct field create_fields[] = {FLOW_FIELDS(true), {NULL}};
static const struct field update_fields[] = {FLOW_FIELDS(false), {NULL}};

static const struct field flow_fields[] = {
    {"id", FIELD_LINE, .required = true},
    FLOW_FIELDS(true),
    {"graph", FIELD_ANY, "The steps as a plan's, with all their dependencies."},
    LINKS_FIELD,
    {NULL},
};

static const struct field list_fields[] = {
    {"workflows", FIELD_OBJECTS, .fields = flow_fields, .required = true},
    {"count", FIELD_INT, .required = true},
    {NULL},
};

const struct route flow_routes[] = {
    {"GET", FLOWS_PATH, "list_saved_plans", "List the saved workflows.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = list_fields, .handle = list},
    {"POST", FLOWS_PATH, "create_saved_plan", "Save a workflow for several agents.",
     .role = ROLE_OPERATOR, .body = create_fields, .status = HTTP_CREATED, .reply = flow_fields,
     .handle = create},
    {"GET", FLOWS_PATH "/{id}", "get_saved_plan", "Read a workflow.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = flow_fields, .handle = get},
    {"PUT", FLOWS_PATH "/{id}", "update_saved_plan", "Change a workflow.", .role = ROLE_OPERATOR,
     .body = update_fields, .reply = flow_fields, .handle = update},
    {"DELETE", FLOWS_PATH "/{id}", "delete_saved_plan", "Delete a workflow.", .role = ROLE_OPERATOR,
     .status = HTTP_NO_CONTENT, .handle = delete_flow},
    {"GET", FLOWS_PATH "/{id}/runs", "list_saved_plan_runs", "List its missions, newest first.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .gives = GIVES_PAGE, .reply = mission_fields,
     .handle = list_runs},
    {"POST", FLOWS_PATH "/{id}/steps", "add_saved_step", "Add a step to a workflow.",
     .role = ROLE_OPERATOR, .body = step_fields, .status = HTTP_CREATED, .reply = step_fields,
     .handle = create_step},
    {NULL},
};
