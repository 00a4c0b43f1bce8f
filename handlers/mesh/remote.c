/* remote.c - a task for an agent on a paired node. The mission is that node's, and stays there. */
#include <string.h>

#include "fcgi/router.h"
#include "handlers/errands.h"
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/mesh_answers.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/mesh.h"

#define REMOTE_MISSION NODES_PATH "/{id}/missions/{mission_id}"
#define MOST_SENT_BYTES MIB

bool mesh_ask(struct request *req, const char *node, const char *deed, const json_t *arguments)
{
    if (!mesh_paired(req, node) || !mesh_on(req))
        return false;
    if (json_bool(mesh_get(req->db), "secluded"))
        return fail(&req->err, ERR_FORBIDDEN, MESH_SECLUDED);
    return errand_await(req, ERRAND_MESH_CALL,
                        OBJECT(KV("node", node), KV("deed", deed), KV("arguments", arguments)),
                        NULL);
}

/* There is always a key, so a request that is sent twice makes one mission. The audit log is for
 * ever, so it is not given the text. */
static bool send_task(struct request *req)
{
    json_t *arguments = json_merge(json_object(), req->body);

    if (strlen(json_text(arguments)) > MOST_SENT_BYTES)
        return fail(&req->err, ERR_TOO_LARGE, "A task for another node may have at most 1 MiB.");
    PUT(arguments, "key", text_or(json_str(req->headers, "Idempotency-Key"), secret_uuid()));
    router_audit(req, members_without(req->body, NAMES("message", "name")));
    return mesh_ask(req, request_param(req, "id"), "task", arguments);
}

static bool ask_about_mission(struct request *req, const char *deed)
{
    return mesh_ask(req, request_param(req, "id"), deed,
                    OBJECT(KV("id", request_param(req, "mission_id"))));
}

static bool show_mission(struct request *req)
{
    return ask_about_mission(req, "mission");
}

static bool cancel_mission(struct request *req)
{
    return ask_about_mission(req, "cancel");
}

static const struct field task_fields[] = {
    {"agent_id", FIELD_ID, "One of that node's that `takes_tasks`.", .required = true},
    {"message", FIELD_TEXT, "What the agent should do.", .required = true},
    {"name", FIELD_LINE, "What lists call the mission."},
    {"budget_usd", FIELD_USD, "The most it may spend. That node's own caps hold too."},
    {NULL},
};

const struct route remote_routes[] = {
    {"POST", NODES_PATH "/{id}/tasks", "create_node_task", "Give a task to a paired node's agent.",
     .role = ROLE_OPERATOR, .audits_itself = true, .headers = task_headers, .body = task_fields,
     .reply = mesh_accepted_fields, .handle = send_task},
    {"GET", REMOTE_MISSION, "get_node_mission", "Read a mission that this node started there.",
     .role = ROLE_VIEWER, .get_writes = true, .audits_itself = true, .reply = mesh_mission_fields,
     .handle = show_mission},
    {"POST", REMOTE_MISSION "/cancel", "cancel_node_mission", "Cancel it.", .role = ROLE_OPERATOR,
     .reply = mesh_mission_fields, .handle = cancel_mission},
    {NULL},
};
