/* deeds.c - what another node may ask of this one. Each deed reads the pairing afresh, in its own
 * transaction, so a change of terms binds the very next request. */
#include "fcgi/bus.h"
#include "handlers/mesh/mesh.h"
#include "handlers/model_store.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/clock.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/leases.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/mesh_notes.h"
#include "sql/store/mesh_reports.h"
#include "sql/store/missions.h"
#include "sql/store/routes.h"

#define MOST_UNFINISHED 20
#define MOST_PULLS_SHOWN 5
#define MOST_RESULT_BYTES (256 * KIB)

/* The other node must first take in the answer. */
#define FIRST_SYNC_MS SECOND

/* The node that asks, if it is allowed this, which may be NULL. On failure: NULL. */
static json_t *asker(struct request *req, const char *allowance)
{
    json_t *node = node_paired(req->db, request_param(req, "id"));
    const json_t *mesh = mesh_get(req->db);

    if (!node || !json_bool(mesh, "enabled"))
        fail(&req->err, ERR_FORBIDDEN, "This node is not paired with the sender.");
    else if (allowance && json_bool(mesh, "secluded"))
        fail(&req->err, ERR_FORBIDDEN, MESH_SECLUDED);
    else if (allowance && !node_may(node, allowance))
        fail(&req->err, ERR_FORBIDDEN,
             "Your node is not allowed %s here. This node's admin can allow them under Nodes.",
             allowance);
    else
        return node;
    return NULL;
}

static bool pair(struct request *req)
{
    const char *id = request_param(req, "id");
    const char *key = request_param(req, "key");
    const char *secret = json_str(req->body, "secret");
    const json_t *terms = mesh_invitation(req->db, secret, id);
    const struct mesh_self *self = mesh_on(req);
    const char *address = text_or(mesh_address(json_str(req->body, "address")),
                                  mesh_address_at(req->address, json_int(req->body, "port")));
    json_t *card =
        members_copy(OBJECT(KV("address", address)), req->body, NAMES("name", "version"));

    if (!self)
        return false;
    if (!terms)
        return fail(&req->err, ERR_FORBIDDEN, "The pairing code has been used. Make a new one.");
    if (!address || !mesh_is_name(json_str(card, "name")))
        return fail(&req->err, ERR_INVALID, "Your node needs a name, and an address.");

    /* A repeat must not bring back terms that have been changed since. */
    if (!mesh_use_invitation(req->db, secret, id))
        return reply_json(req, mesh_card(req->db, self));
    if (!node_pair(req->db, key, card, terms, FIRST_SYNC_MS, &req->err))
        return false;
    audit_add(req->db, AUDIT_CHANGE, req->caller.name, strf("paired with node %s", id),
              json_merge(OBJECT(KV("key", key), KV("terms", terms)), card));
    return reply_json(req, mesh_card(req->db, self));
}

static json_t *latest_pulls(struct db *db)
{
    json_t *pulls = json_array();

    EACH (pull, pulls_list(db))
        if (pull_index < MOST_PULLS_SHOWN)
            PUSH(pulls, members_without(pull, NAMES("provider_id", "step", "created_at")));
    return pulls;
}

static json_t *report_for(struct request *req, const json_t *mesh, const json_t *node)
{
    struct error why;
    const json_t *keeper = bus_link_get(req->bus, KEY_STATUS);
    bool secluded = json_bool(mesh, "secluded");
    json_t *health =
        OBJECT(KV("ready", json_bool(keeper, "ready")), KV("workers", json_int(keeper, "workers")),
               KV("degraded", json_boolean(!keeper || !route_resolve(req->db, NULL, &why))),
               KV("queue_depth", leases_queue_depth(req->db)), KV("isolated", secluded));

    return OBJECT(
        KV("name", json_get(mesh, "name")), KV("version", TADPOLE_VERSION), KV("health", health),
        KV("allows", secluded ? json_array() : json_get(json_get(node, "terms"), "allow")),
        KV("agents", secluded ? json_array() : node_sees_agents(req->db, node)),
        KV("missions", secluded ? json_array() : node_sees_missions(req->db, node)),
        KV("pulls",
           secluded || !node_may(node, ALLOW_PULLS) ? json_array() : latest_pulls(req->db)));
}

/* See keeper/mesh_sync.c. A node that does not say where it has read to wants no notes. */
static bool sync_with(struct request *req)
{
    const json_t *node = asker(req, NULL);
    const struct mesh_self *self = node ? mesh_on(req) : NULL;
    const json_t *mesh = mesh_get(req->db);
    const char *id = json_str(node, "id");

    if (!self)
        return false;
    if (json_int(node, "failures"))
        node_sync_within(req->db, id, 0);

    json_t *answer = OBJECT(KV("report", report_for(req, mesh, node)));
    if (!json_get(req->body, "after") || !notes_may_pass(mesh, node))
        return reply_json(req, answer);

    const json_t *page = notes_page(req->db, self, json_int(req->body, "after"));
    size_t count = json_array_size(json_get(page, "notes"));
    if (count > 0)
        audit_add(req->db, AUDIT_EGRESS, req->caller.name, req->address,
                  OBJECT(KV("purpose", "syncing with another node"), KV("notes", count)));
    if (notes_take(req->db, self, node, json_get(req->body, "page")))
        request_announce(req, "mesh:changed", json_object());
    PUT(answer, "page", page);
    PUT(answer, "have", json_get(node_paired(req->db, id), "have"));
    return reply_json(req, answer);
}

static bool accepted(struct request *req, const char *agent, const char *mission)
{
    return reply_json(
        req, OBJECT(KV("status", "accepted"), KV("agent_id", agent), KV("mission_id", mission)));
}

static const json_t *lower_cap(const json_t *one, const json_t *other)
{
    return !one || (other && json_number_value(other) < json_number_value(one)) ? other : one;
}

/* The sender chooses the words and the agent. Every other field of a task is this node's affair. */
static bool task(struct request *req)
{
    const json_t *node = asker(req, ALLOW_TASKS);
    const char *agent = json_str(req->body, "agent_id");
    const char *sender = json_str(node, "id");
    const char *id = NULL;

    if (!node)
        return false;
    PUT(req->headers, "Idempotency-Key", strf("node:%s:%s", sender, json_str(req->body, "key")));

    const struct task_extras extras = {.request_hash = task_hash(req, agent)};
    if (!task_find_repeat(req, extras.request_hash, &id))
        return false;
    if (id)
        return accepted(req, agent, id);
    if (!node_may_task(req->db, node, agent))
        return fail(&req->err, ERR_NOT_FOUND, "No agent \"%s\" here takes your node's tasks.",
                    agent);
    if (node_missions_unfinished(req->db, sender) >= MOST_UNFINISHED)
        return fail(&req->err, ERR_RATE_LIMIT,
                    "Your node has %d unfinished missions here. Wait for one to end.",
                    MOST_UNFINISHED);

    const json_t *cap = lower_cap(json_get(req->body, "budget_usd"),
                                  json_get(json_get(node, "terms"), "budget_usd"));
    req->body = members_copy(
        OBJECT(KV("cluster_id", node_cluster(req->db, node)), KV("user_id", req->caller.name)),
        req->body, NAMES("message", "name"));
    if (cap)
        PUT(req->body, "budget_usd", cap);
    req->path = strf("/v1/agents/%s/tasks", agent);
    id = task_start(req, agent_for_work(req->db, agent), &extras);
    if (id)
        node_note_mission(req->db, sender, mission_number(req->db, id));
    return id && accepted(req, agent, id);
}

/* On failure: 0. */
static int64_t own_mission(struct request *req)
{
    const json_t *node = asker(req, ALLOW_TASKS);
    int64_t number =
        node ? node_mission(req->db, json_str(node, "id"), json_str(req->body, "id")) : 0;

    if (node && !number)
        fail(&req->err, ERR_NOT_FOUND, "Your node has no mission \"%s\" here.",
             text_clip(json_str(req->body, "id"), 100));
    return number;
}

static bool tell_of(struct request *req, int64_t number)
{
    const json_t *row = mission_row(req->db, number);
    json_t *view = members_copy(
        json_object(), row,
        NAMES("id", "status", "agent_id", "cost_usd", "tokens", "created_at", "finished_at"));

    for (const char *const *name = NAMES("message", "result", "error"); *name; name++) {
        const char *text = json_str(row, *name);
        PUT(view, *name, text ? text_clip(text, MOST_RESULT_BYTES) : NULL);
    }
    return reply_json(req, view);
}

static bool mission(struct request *req)
{
    int64_t number = own_mission(req);

    return number && tell_of(req, number);
}

static bool cancel(struct request *req)
{
    int64_t number = own_mission(req);

    if (number && !mission_cancel(req->db, number, "The node that sent the task cancelled it."))
        return fail(&req->err, ERR_CONFLICT, "The mission has already ended.");
    return number && tell_of(req, number);
}

static bool pull(struct request *req)
{
    return asker(req, ALLOW_PULLS) && pull_start(req);
}

static const struct field pair_fields[] = {
    {"secret", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"version", FIELD_ID, .required = true},
    {"port", FIELD_INT, .min = 1, .max = 65535, .required = true},
    {"address", FIELD_LINE},
    {NULL},
};

static const struct field sync_fields[] = {
    {"after", FIELD_INT, .max = MOST_SEQ}, {"page", FIELD_OBJECT}, {NULL}};

static const struct field task_fields[] = {
    {"agent_id", FIELD_ID, .required = true},
    {"message", FIELD_TEXT, .required = true},
    {"key", FIELD_LINE, .required = true},
    {"name", FIELD_LINE},
    {"budget_usd", FIELD_USD},
    {NULL},
};

static const struct field mission_fields[] = {{"id", FIELD_LINE, .required = true}, {NULL}};

static const struct field pull_fields[] = {{"tag", FIELD_LINE, .required = true}, {NULL}};

#define DEED(method, path, name, fields, function)                                                 \
    method, path, name, .role = ROLE_OPERATOR, .body = (fields), .handle = function

/* A path is what the audit log and the dashboards are told. */
const struct route mesh_deeds[] = {
    {DEED("POST", MESH_PATH "/pair", "pair", pair_fields, pair), .audits_itself = true},
    {DEED("POST", MESH_PATH "/sync", "sync", sync_fields, sync_with), .audits_itself = true,
     .only_reads = true},
    {DEED("POST", MESH_PATH "/task", "task", task_fields, task), .about = ABOUT_SOME,
     .audits_itself = true},
    {DEED("GET", MESH_PATH "/mission", "mission", mission_fields, mission)},
    {DEED("POST", MESH_PATH "/cancel", "cancel", mission_fields, cancel)},
    {DEED("POST", "/v1/infra/model-store/pull", "pull", pull_fields, pull)},
    {NULL},
};
