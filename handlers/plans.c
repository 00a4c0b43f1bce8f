/* plans.c - a mission's plans: reading, editing one that waits for review, and retrying. */
#include "handlers/plans.h"

#include "fcgi/access.h"
#include "handlers/expectations.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/plan.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/approvals.h"
#include "sql/store/missions.h"
#include "sql/store/plan_views.h"
#include "sql/store/planning.h"
#include "sql/store/plans.h"
#include "sql/store/reach.h"

#define OUTPUT_CHARACTERS 2000

json_t *plan_from_request(struct request *req, const json_t *steps, const char *own_agent,
                          const char *pointer)
{
    EACH (step, steps)
        if (!task_check_length(req, strf("%s/%zu/task", pointer, step_index),
                               json_str(step, "task")))
            return NULL;
    if (!expectations_vet(req, steps, pointer))
        return NULL;

    json_t *checked = plan_check_steps(req->db, steps, own_agent, &req->err);
    const char *stray = plan_stray_quote(checked);
    if (!checked)
        (void)request_blame(req, pointer);
    if (stray)
        request_warn(req, "%s", stray);
    return checked ? OBJECT(KV("kind", PLAN_GRAPH), KV("steps", checked)) : NULL;
}

static json_t *view_for_review(struct request *req, const char *id)
{
    const json_t *approval = approval_get(req->db, id);
    json_t *edited = planning_edited(req->db, id);
    json_t *steps = edited ? edited : json_get(json_get(approval, "arguments"), "steps");

    EACH (step, steps) {
        const char *named = text_or(json_str(step, "agent"), json_str(approval, "agent_id"));
        const char *agent = text_or(agent_named(req->db, named), named);

        json_merge(step, OBJECT(KV("agent", agent), KV("status", "pending"),
                                KV("agent_name", json_get(agent_get(req->db, agent), "name")),
                                KV("depends_on", plan_needs(step))));
    }
    return OBJECT(KV("kind", PLAN_GRAPH), KV("status", "review"), KV("approval", id),
                  KV("name", json_get(json_get(approval, "arguments"), "goal")),
                  KV("run_id", json_get(approval, "run_id")), KV("given", json_false()),
                  KV("edited", json_boolean(edited)), KV("steps", steps),
                  KV("counts", OBJECT(KV("pending", (int64_t)json_array_size(steps)))));
}

static json_t *view(struct request *req, int64_t id)
{
    return json_merge(plan_get(req->db, id, OUTPUT_CHARACTERS),
                      OBJECT(KV("retried_in", mission_continuing(req->db, id))));
}

static bool list(struct request *req)
{
    int64_t number = mission_find(req);
    json_t *views = json_array();

    if (!number)
        return false;
    EACH (id, plans_of_mission(req->db, number))
        PUSH(views, view(req, json_integer_value(id)));
    EACH (id, planning_under_review(req->db, number))
        PUSH(views, view_for_review(req, json_string_value(id)));
    return reply_json(req, views);
}

static const char *command_of(const json_t *step)
{
    return json_str(json_get(step, "expect"), "command");
}

/* A command meets no gate, so an approver may only keep those that an operator gave. */
static bool check_commands(struct request *req, const json_t *steps, const json_t *before)
{
    json_t *given = json_array();

    EACH (step, before)
        if (command_of(step))
            PUSH(given, command_of(step));
    EACH (step, steps)
        if (command_of(step) && !json_holds(given, command_of(step)) &&
            !access_need(req, ROLE_OPERATOR, "give a step a command"))
            return request_blame(req, strf("/steps/%zu/expect/command", step_index));
    return true;
}

static bool edit(struct request *req)
{
    int64_t number = mission_find(req);
    const json_t *waiting = planning_under_review(req->db, number);
    const char *id =
        text_or(json_str(req->body, "approval"), json_string_value(json_array_get(waiting, 0)));
    const json_t *steps = json_get(req->body, "steps");
    struct run run;

    if (!number)
        return false;
    if (!json_holds(waiting, id) ||
        !run_load(req->db, json_int(approval_get(req->db, id), "run_id"), &run))
        return fail(&req->err, ERR_CONFLICT,
                    "No such plan waits for review. A plan can be edited only before it runs.");
    if (!planning_check(req->db, &run, steps, &req->err))
        return request_blame(req, "/steps");
    if (!check_commands(req, steps, planning_edited(req->db, id)) ||
        !expectations_vet(req, steps, "/steps"))
        return false;
    planning_edit(req->db, id, steps);
    reach_narrow_mission(req->db, number);
    return reply_json(req, view_for_review(req, id));
}

static bool retried(struct request *req, const char *mission_id, int64_t count)
{
    return reply_json(req, OBJECT(KV("status", "accepted"), KV("mission_id", mission_id),
                                  KV("steps", count), KV("_links", mission_links(mission_id))));
}

json_t *plan_find(struct request *req, int64_t mission, const json_t *wanted, size_t most_output)
{
    EACH (id, json_reversed(plans_of_mission(req->db, mission)))
        if (!wanted || json_equal(id, wanted))
            return plan_get(req->db, json_integer_value(id), most_output);
    fail(&req->err, ERR_NOT_FOUND, "This mission has no %s.",
         wanted ? "such plan" : "batch and no plan");
    return NULL;
}

static bool retry(struct request *req)
{
    int64_t number = mission_find(req);
    const json_t *plan = number ? plan_find(req, number, json_get(req->body, "plan"), 0) : NULL;

    if (!plan)
        return false;

    bool running = text_is(json_str(plan, "status"), "running");
    int64_t count = running ? plan_retry(req->db, json_int(plan, "id"))
                            : (int64_t)json_array_size(json_get(plan, "steps")) -
                                  json_int(json_get(plan, "counts"), OUTCOME_COMPLETED);
    if (count == 0)
        return fail(&req->err, ERR_CONFLICT, "No step of this plan has failed.");
    if (running)
        return retried(req, request_param(req, "id"), count);

    const char *id = mission_continue(req->db, number, json_int(plan, "run_id"),
                                      plan_remainder(plan), req->body, &req->err);
    return id && retried(req, id, count);
}

static bool check(struct request *req)
{
    const json_t *spec = plan_from_request(req, json_get(req->body, "steps"), "", "/steps");

    return spec && reply_ok(req, OBJECT(KV("steps", json_get(spec, "steps")),
                                        KV("warnings", req->warnings)));
}

static const struct field step_view_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"status", FIELD_LINE, .required = true,
     .choices = CHOICES("pending", "running", "completed", "failed", "skipped", "cancelled",
                        "budget_exceeded")},
    {"agent", FIELD_LINE},
    {"task", FIELD_TEXT},
    {"depends_on", FIELD_LINES},
    {"expect", FIELD_OBJECT, .nullable = true},
    {"closes", FIELD_BOOL, "It was added to check the mission's own expectation."},
    {"tries", FIELD_INT},
    {"run_id", FIELD_INT, "Its latest run.", .nullable = true},
    {"mission_id", FIELD_LINE, "That run's mission.", .nullable = true},
    {"carried", FIELD_BOOL, "It was completed in an earlier plan."},
    {"output", FIELD_TEXT, "The first 2,000 characters. Its run has all.", .nullable = true},
    {"error", FIELD_TEXT, .nullable = true},
    {"cost_usd", FIELD_USD, "Of its latest run."},
    {NULL},
};

static const struct field plan_fields[] = {
    {"id", FIELD_INT, "None while it waits for review."},
    {"kind", FIELD_LINE, .choices = CHOICES(PLAN_GRAPH, PLAN_PROCEDURE, PLAN_BATCH),
     .required = true},
    {"status", FIELD_LINE, .required = true,
     .choices =
         CHOICES("review", "running", "completed", "failed", "cancelled", "budget_exceeded")},
    {"approval", FIELD_LINE, "In review: the question that runs or rejects it."},
    {"given", FIELD_BOOL, "It came with the mission, and no model made it."},
    {"retried_in", FIELD_LINE, "The mission that took up what it left undone.", .nullable = true},
    {"counts", FIELD_OBJECT, "The number of steps of each status."},
    {"steps", FIELD_OBJECTS, .fields = step_view_fields, .required = true},
    {NULL},
};

static const struct field edit_fields[] = {
    {"steps", FIELD_OBJECTS, PLAN_STEPS_RULES, .required = true},
    {"approval", FIELD_LINE, "Which plan, if several wait. Otherwise the oldest."},
    {NULL},
};

static const struct field check_fields[] = {
    {"steps", FIELD_OBJECTS, PLAN_STEPS_RULES, .required = true},
    {NULL},
};

static const struct field retry_fields[] = {
    {"plan", FIELD_INT, "Its id. Otherwise the mission's latest."},
    LIMIT_FIELDS,
    TIME_LIMIT_FIELD,
    {NULL},
};

static const struct field retried_fields[] = {
    STATUS_FIELD,
    {"mission_id", FIELD_LINE, "This mission if the plan was still running, else a new one.",
     .required = true},
    {"steps", FIELD_INT, "How many will run.", .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route plan_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/plans", "list_plans", "List a mission's plans, with their steps.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .gives = GIVES_LIST, .reply = plan_fields,
     .handle = list},
    {"PUT", MISSIONS_PATH "/{id}/plan", "edit_plan", "Replace a plan that waits for review.",
     .role = ROLE_APPROVER, .about = ABOUT_MISSION, .body = edit_fields, .reply = plan_fields,
     .handle = edit},
    {"POST", MISSIONS_PATH "/{id}/retry", "retry_plan",
     "Run again the steps that did not complete.", .role = ROLE_OPERATOR, .about = ABOUT_MISSION,
     .body = retry_fields, .body_optional = true, .status = HTTP_ACCEPTED, .reply = retried_fields,
     .handle = retry},
    {"POST", "/v1/plans/check", "check_plan", "Check a plan without running it.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .no_transaction = true, .only_reads = true,
     .body = check_fields, .reply = outcome_fields, .handle = check},
    {NULL},
};
