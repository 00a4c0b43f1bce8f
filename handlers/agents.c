/* agents.c - /v1/agents: the registry, and pausing and resuming its members. */
#include <inttypes.h>

#include "handlers/agent_edit.h"
#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/governance.h"
#include "sql/store/notes.h"

static json_t *find(struct request *req)
{
    return resource_found(req, "agent", agent_get(req->db, request_param(req, "id")));
}

/* Tells the WebSocket clients how the agent now stands, and replies with `more` and the rest. */
static bool conclude(struct request *req, const char *event, const char *id, const json_t *more)
{
    agent_announce(req, event, id);
    return reply_ok(req, json_merge(OBJECT(KV("agent_id", id), KV("warnings", req->warnings),
                                           KV("_links", agent_links(id))),
                                    more));
}

static bool updated(struct request *req, const json_t *more)
{
    return conclude(req, "agent:update", request_param(req, "id"), more);
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (agent, agents_list(req->db, page_offset(req), page_size(req)))
        PUSH(views, agent_view(req->db, agent));
    return page_reply(req, views, agents_count(req->db));
}

static bool get(struct request *req)
{
    const json_t *agent = find(req);

    return agent && reply_json(req, agent_view(req->db, agent));
}

static bool check_room(struct request *req, const char *id)
{
    int64_t most = governed(req->db, SET_MAX_AGENTS);

    if (agent_id_names_route(id))
        return fail_field(&req->err, "/id", "\"id\" cannot be \"%s\", which names a route.", id);
    if (agent_get(req->db, id)) {
        fail(&req->err, ERR_CONFLICT, "Agent \"%s\" already exists. Change it with PUT.", id);
        return request_blame(req, "/id");
    }
    return agents_count(req->db) < most ||
           fail(&req->err, ERR_CONFLICT,
                "The limit is %" PRId64 " agents. Delete one, or raise MAX_AGENTS.", most);
}

static bool create(struct request *req)
{
    const char *id = json_str(req->body, "id");

    if (!json_object_get(req->body, "budget_usd"))
        PUT(req->body, "budget_usd", money_to_usd(governed(req->db, SET_DEFAULT_AGENT_BUDGET)));
    if (!check_room(req, id) || !agent_edit(req, OBJECT(KV("id", id))))
        return false;
    if (text_is(json_str(req->body, "status"), "suspended"))
        agent_suspend(req->db, id);
    reply_header(req, "Location", resource_path(AGENTS_PATH, id));
    return conclude(req, "agent:create", id, NULL);
}

static bool update(struct request *req)
{
    json_t *agent = find(req);

    return agent && agent_edit(req, agent) && updated(req, NULL);
}

static bool destroy(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!find(req))
        return false;
    agent_delete(req->db, id);
    request_announce(req, "agent:delete", OBJECT(KV("agent_id", id)));
    return reply_json(req, OBJECT(KV("status", "deleted"), KV("id", id)));
}

static bool apply(struct request *req, void (*change)(struct db *db, const char *id))
{
    if (!find(req))
        return false;
    change(req->db, request_param(req, "id"));
    return true;
}

static bool suspend(struct request *req)
{
    return apply(req, agent_suspend) && updated(req, NULL);
}

static bool resume(struct request *req)
{
    return apply(req, agent_resume) && updated(req, NULL);
}

static bool reset(struct request *req)
{
    return apply(req, agent_clear_failures) &&
           updated(req, OBJECT(KV("message", "The agent's failures were cleared.")));
}

static bool note_mission(struct request *req)
{
    json_t *agent = find(req);

    req->body = OBJECT(KV("active_mission", req->body));
    return agent && agent_edit(req, agent) && updated(req, NULL);
}

static bool get_notes(struct request *req)
{
    return find(req) && reply_json(req, notes_list(req->db, request_param(req, "id")));
}

static bool clear_notes(struct request *req)
{
    return apply(req, notes_clear) && updated(req, NULL);
}

static const struct field private_notes_fields[] = {
    {"cluster_id", FIELD_ID, .required = true},
    {"notes", FIELD_ANY, .required = true},
    {NULL},
};

static const struct field notes_fields[] = {
    {"shared", FIELD_ANY, "As workingMemory."},
    {"private", FIELD_OBJECTS, "Written under privacy, and shown only in that cluster.",
     .fields = private_notes_fields, .required = true},
    {NULL},
};

const struct route agent_routes[] = {
    {"GET", AGENTS_PATH, "list_agents", "List the agents.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .gives = GIVES_PAGE, .reply = agent_view_fields, .handle = list},
    {"POST", AGENTS_PATH, "create_agent", "Create an agent.", .body = agent_create_fields,
     .status = HTTP_CREATED, .reply = outcome_fields, .handle = create},
    {"GET", AGENTS_PATH "/{id}", "get_agent", "Read an agent.", .role = ROLE_VIEWER,
     .about = ABOUT_AGENT, .reply = agent_view_fields, .handle = get},
    {"PUT", AGENTS_PATH "/{id}", "update_agent", "Change the fields that are given.",
     .body = agent_update_fields, .reply = outcome_fields, .handle = update},
    {"DELETE", AGENTS_PATH "/{id}", "delete_agent", "Delete an agent and cancel its runs.",
     .reply = outcome_fields, .handle = destroy},
    {"POST", AGENTS_PATH "/{id}/pause", "pause_agent", "Cancel its runs and refuse it new tasks.",
     .role = ROLE_OPERATOR, .about = ABOUT_AGENT, .reply = outcome_fields, .handle = suspend},
    {"POST", AGENTS_PATH "/{id}/resume", "resume_agent", "Let a paused agent take tasks again.",
     .role = ROLE_OPERATOR, .about = ABOUT_AGENT, .reply = outcome_fields, .handle = resume},
    {"POST", AGENTS_PATH "/{id}/reset", "reset_agent", "Clear its count of failures.",
     .role = ROLE_OPERATOR, .about = ABOUT_AGENT, .reply = outcome_fields, .handle = reset},
    {"POST", AGENTS_PATH "/{id}/mission", "set_active_mission", "Store any JSON as activeMission.",
     .role = ROLE_OPERATOR, .takes = TAKES_ANY_JSON, .reply = outcome_fields,
     .handle = note_mission},
    {"GET", AGENTS_PATH "/{id}/notes", "get_agent_notes", "Read its working memory.",
     .role = ROLE_VIEWER, .about = ABOUT_AGENT, .reply = notes_fields, .handle = get_notes},
    {"DELETE", AGENTS_PATH "/{id}/notes", "clear_agent_notes", "Erase its working memory.",
     .role = ROLE_OPERATOR, .reply = outcome_fields, .handle = clear_notes},
    {NULL},
};
