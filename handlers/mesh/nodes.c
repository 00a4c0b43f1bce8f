/* nodes.c - /v1/infra/nodes: the list of nodes, finding more, and what each paired one may do. */
#include "handlers/errands.h"
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/mesh_notes.h"

#define LOCAL "local"

static const struct field node_fields[] = {
    {"id", FIELD_LINE, "This node is \"local\".", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"address", FIELD_LINE, .required = true},
    {"status", FIELD_LINE, "It has `refused` if it no longer knows this node.", .required = true,
     .choices = CHOICES("online", "offline", "refused", "discovered")},
    {"last_seen", FIELD_LINE, .required = true},
    {"metadata", FIELD_OBJECT, "{version}.", .required = true},
    {"paired", FIELD_BOOL, .required = true},
    {"public_key", FIELD_LINE, .nullable = true},
    {"error", FIELD_TEXT, "Why the last sync failed.", .nullable = true},
    {"terms", FIELD_OBJECT, "What it may do here: {allow, cluster_id, budget_usd}.",
     .nullable = true},
    {"report", FIELD_OBJECT, "What it last said: {health, allows, agents, missions, pulls}.",
     .nullable = true},
    {NULL},
};

static json_t *view_of(const json_t *mesh, const json_t *node)
{
    bool paired = json_get(node, "key") != NULL;
    bool is_away = json_int(node, "failures") > 0 || !json_bool(mesh, "enabled");
    const char *status = !paired                      ? "discovered"
                         : json_bool(node, "refused") ? "refused"
                         : is_away                    ? "offline"
                                                      : "online";

    return json_merge(members_declared(node_fields, node),
                      OBJECT(KV("status", status), KV("paired", paired),
                             KV("public_key", json_get(node, "key")),
                             KV("metadata", OBJECT(KV("version", json_get(node, "version"))))));
}

static json_t *own_view(const json_t *mesh)
{
    const char *address = mesh_address_at(setting_text(SET_BIND_ADDRESS), setting_int(SET_PORT));

    return members_declared(node_fields,
                            OBJECT(KV("id", LOCAL), KV("name", json_get(mesh, "name")),
                                   KV("address", text_or(json_str(mesh, "reached_at"), address)),
                                   KV("status", "online"), KV("last_seen", json_time(clock_now())),
                                   KV("metadata", OBJECT(KV("version", TADPOLE_VERSION))),
                                   KV("paired", json_false())));
}

static bool list(struct request *req)
{
    const json_t *mesh = mesh_get(req->db);
    json_t *views = json_array();

    PUSH(views, own_view(mesh));
    EACH (node, nodes_list(req->db))
        PUSH(views, view_of(mesh, node));
    return reply_json(req, views);
}

static json_t *node_in_path(struct request *req)
{
    return resource_found(req, "node", node_get(req->db, request_param(req, "id")));
}

static bool show(struct request *req)
{
    if (text_is(request_param(req, "id"), LOCAL))
        return reply_json(req, own_view(mesh_get(req->db)));

    const json_t *node = node_in_path(req);
    return node && reply_json(req, view_of(mesh_get(req->db), node));
}

/* Scripts written for 1.x expect a list, even an empty one. */
static bool discover(struct request *req)
{
    const json_t *mesh = mesh_get(req->db);
    const char *obstacle =
        !json_bool(mesh, "enabled") ? MESH_OFF
        : !json_bool(mesh, "discovery")
            ? "Discovery is off. Switch it on under Nodes, or with PUT " MESH_PATH "."
        : json_bool(mesh, "secluded") ? MESH_SECLUDED
                                      : NULL;

    if (!obstacle)
        return errand_await(req, ERRAND_MESH_SCAN, json_object(), NULL);
    request_warn(req, "Nothing was looked for. %s", obstacle);
    return reply_json(req, OBJECT(KV("status", "success"), KV("discovered", json_array()),
                                  KV("warnings", req->warnings)));
}

static bool add(struct request *req)
{
    return mesh_on(req) && mesh_check_address(req) &&
           errand_await(req, ERRAND_MESH_CALL,
                        OBJECT(KV("deed", "hello"), KV("address", json_get(req->body, "address"))),
                        NULL);
}

json_t *mesh_paired(struct request *req, const char *id)
{
    json_t *node = node_get(req->db, id);

    if (json_get(node, "key"))
        return node;
    if (node)
        fail(&req->err, ERR_FORBIDDEN, "Node %s is not paired with this one. Pair them first.",
             json_str(node, "name"));
    else
        fail(&req->err, ERR_NOT_FOUND, "There is no node \"%s\". This machine is \"" LOCAL "\".",
             text_clip(id, 200));
    return NULL;
}

static bool change(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *node = mesh_paired(req, id);
    const json_t *terms =
        node && mesh_check_address(req) ? mesh_terms(req, json_get(node, "terms")) : NULL;

    if (!terms)
        return false;
    node_change(req->db, id, text_or(json_str(req->body, "address"), json_str(node, "address")),
                terms);
    return show(req);
}

static bool sync_now(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!mesh_paired(req, id) || !mesh_on(req))
        return false;
    node_sync_within(req->db, id, 0);
    return reply_ok(req, OBJECT(KV("status", "accepted"), KV("id", id)));
}

static bool destroy(struct request *req)
{
    const json_t *node = node_in_path(req);

    if (!node)
        return false;
    if (json_bool(req->query, "forget") && json_get(node, "key"))
        notes_shun(req->db, node);
    node_remove(req->db, json_str(node, "id"));
    return reply_ok(req, OBJECT(KV("status", "deleted"), KV("id", json_get(node, "id"))));
}

static const struct field discovered_fields[] = {
    STATUS_FIELD,
    {"discovered", FIELD_LINES, "The ids of those that answered.", .required = true},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field add_fields[] = {
    {"address", FIELD_LINE, ADDRESS_DOC, .required = true},
    {NULL},
};

static const struct field added_fields[] = {
    STATUS_FIELD,
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"paired", FIELD_BOOL, "Whether it was already.", .required = true},
    {NULL},
};

static const struct field change_fields[] = {
    {"address", FIELD_LINE, ADDRESS_DOC},
    TERMS_FIELDS,
    {NULL},
};

static const struct field destroy_query[] = {
    {"forget", FIELD_BOOL, "Also delete its notes, and refuse them when others relay them."},
    {NULL},
};

const struct route node_routes[] = {
    {"GET", NODES_PATH, "list_nodes", "List this node, the paired ones, and those only found.",
     .role = ROLE_VIEWER, .gives = GIVES_LIST, .reply = node_fields, .handle = list},
    {"POST", NODES_PATH "/discover", "discover_nodes", "Look for nodes by mDNS.",
     .role = ROLE_OPERATOR, .reply = discovered_fields, .handle = discover},
    {"POST", NODES_PATH, "add_node", "List the node at an address. That does not pair it.",
     .body = add_fields, .reply = added_fields, .handle = add},
    {"GET", NODES_PATH "/{id}", "get_node", "Read a node's health, agents and missions.",
     .role = ROLE_VIEWER, .reply = node_fields, .handle = show},
    {"PUT", NODES_PATH "/{id}", "put_node", "Change a paired node's address, or what it may do.",
     .body = change_fields, .reply = node_fields, .handle = change},
    {"POST", NODES_PATH "/{id}/sync", "sync_node", "Sync with a paired node now.",
     .role = ROLE_OPERATOR, .status = HTTP_ACCEPTED, .reply = outcome_fields, .handle = sync_now},
    {"DELETE", NODES_PATH "/{id}", "delete_node", "Unpair a node, or take it off the list.",
     .query = destroy_query, .reply = outcome_fields, .handle = destroy},
    {NULL},
};
