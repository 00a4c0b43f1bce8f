#include "handlers/mcp_offer.h"

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/flags.h"
#include "sql/store/missions.h"
#include "sql/store/reach.h"

#define USUAL_PAGE 20
#define MOST_PAGE 100
#define MOST_LISTED_BYTES 200

static bool list_agents(struct request *req)
{
    json_t *views = json_array();

    EACH (agent, agents_list(req->db, 0, agents_count(req->db)))
        PUSH(views,
             members_copy(
                 OBJECT(KV("description", json_get(json_get(agent, "config"), "description")),
                        KV("tools", agent_skills(agent))),
                 agent, NAMES("id", "name", "role", "department", "status", "cluster_id")));
    return reply_json(req, OBJECT(KV("agents", views)));
}

static json_t *outline(const json_t *mission)
{
    return members_copy(OBJECT(KV("mission_id", json_get(mission, "id")),
                               KV("ended", json_boolean(json_get(mission, "finished_at")))),
                        mission,
                        NAMES("status", "name", "agent_id", "cluster_id", "cost_usd", "tokens",
                              "created_at", "finished_at"));
}

static bool report(struct request *req, int64_t number)
{
    const json_t *mission = mission_get(req->db, number);
    json_t *view = members_copy(outline(mission), mission, NAMES("result", "error"));
    const json_t *flags = flags_of_result(req->db, number);
    json_t *waits = json_array();

    EACH (run, json_get(mission, "runs"))
        if (json_get(run, "waiting_for") && !json_holds(waits, json_str(run, "waiting_for")))
            PUSH(waits, json_get(run, "waiting_for"));
    PUT(view, "waiting_for", waits);
    if (json_array_size(flags) > 0)
        PUT(view, "flags", flags);
    if (json_array_size(req->warnings) > 0)
        PUT(view, "warnings", req->warnings);
    return reply_json(req, view);
}

static bool start_mission(struct request *req)
{
    const char *named = json_str(req->body, "agent_id");
    const char *key = text_or(json_str(req->body, "idempotency_key"), NULL);
    const char *id;

    req->headers = OBJECT(KV("Idempotency-Key", key));
    req->body = members_without(req->body, NAMES("agent_id", "idempotency_key"));

    const struct task_extras extras = {.request_hash = task_hash(req, named)};
    if (!task_find_repeat(req, extras.request_hash, &id))
        return false;
    if (!id) {
        const json_t *agent = agent_for_work(req->db, agent_named(req->db, named));
        if (!agent)
            return fail(&req->err, ERR_NOT_FOUND, "There is no agent \"%s\". See list_agents.",
                        named);
        id = task_start(req, agent, &extras);
    }
    return id && report(req, mission_number(req->db, id));
}

/* The mission's number. On failure: 0. */
static int64_t find(struct request *req)
{
    const char *id = json_str(req->body, "mission_id");
    int64_t number = reach_has_mission(req->db, id) ? mission_number(req->db, id) : 0;

    if (!number)
        fail(&req->err, ERR_NOT_FOUND, "There is no mission \"%s\". See list_missions.", id);
    return number;
}

static bool get_mission(struct request *req)
{
    int64_t number = find(req);

    return number && report(req, number);
}

static bool list_missions(struct request *req)
{
    int64_t most = json_get(req->body, "limit") ? json_int(req->body, "limit") : USUAL_PAGE;
    json_t *views = json_array();

    EACH (mission, missions_list(req->db, req->body, json_int(req->body, "offset"), most)) {
        json_t *view = outline(mission);

        PUT(view, "message", text_clip(json_str(mission, "message"), MOST_LISTED_BYTES));
        PUSH(views, view);
    }
    return reply_json(
        req, OBJECT(KV("missions", views), KV("total", missions_count(req->db, req->body))));
}

static bool cancel_mission(struct request *req)
{
    int64_t number = find(req);

    if (number && !mission_cancel(req->db, number, "An MCP client cancelled the mission."))
        return fail(&req->err, ERR_CONFLICT, "The mission has already ended. See get_mission.");
    return number && report(req, number);
}

static const struct field no_fields[] = {{NULL}};

static const struct field start_fields[] = {
    {"agent_id", FIELD_LINE, "An agent's id or name.", .required = true},
    {"message", FIELD_TEXT, "The whole task. The agent sees nothing else.", .required = true},
    {"name", FIELD_LINE, "What lists call the mission."},
    {"follows", FIELD_LINE, "An ended mission, whose conversation this one takes up."},
    {"cluster_id", FIELD_ID, "Whose workspace to use; made if unknown. Otherwise the agent's."},
    {"budget_usd", FIELD_USD, "The most it may spend."},
    {"cite", FIELD_BOOL, "Have it support its facts with quotes, which are checked."},
    {"safe_mode", FIELD_BOOL, "Offer the agent no tool that writes."},
    {"idempotency_key", FIELD_LINE, "The same call with the same key gives the same mission."},
    {NULL},
};

static const struct field id_fields[] = {{"mission_id", FIELD_LINE, .required = true}, {NULL}};

static const struct field filter_fields[] = {
    {"status", FIELD_LINE, .choices = mission_statuses},
    {"agent_id", FIELD_LINE},
    {"q", FIELD_LINE, "Text to find in the name, message or result."},
    {"limit", FIELD_INT, "How many to list.", .min = 1, .max = MOST_PAGE},
    {"offset", FIELD_INT, "How many to skip."},
    {NULL},
};

const struct route mcp_offer[] = {
    {"GET", NULL, "list_agents", "List the agents, with their roles and tools.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .body = no_fields, .handle = list_agents},
    {"POST", NULL, "start_mission",
     "Give an agent a task, which may spend money. It returns at once: see get_mission.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOME, .audits_itself = true, .body = start_fields,
     .handle = start_mission},
    {"GET", NULL, "get_mission",
     "Read a mission's status and, once it has ended, its result or error.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .body = id_fields, .handle = get_mission},
    {"GET", NULL, "list_missions", "List missions, newest first.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .body = filter_fields, .handle = list_missions},
    {"POST", NULL, "cancel_mission", "Stop a mission and all its runs.", .role = ROLE_OPERATOR,
     .about = ABOUT_SOME, .body = id_fields, .handle = cancel_mission},
    {NULL},
};
