/* switches.c - /v1/mesh: whether this node takes part, and under what name. */
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/mesh_notes.h"

#define ONLY_LOOPBACK                                                                              \
    "Other machines cannot reach this node, which listens only on loopback. Set "                  \
    "BIND_ADDRESS=0.0.0.0 and restart, or give its proxy's address."
#define ONLY_HTTPS                                                                                 \
    "Other machines reach this node only by HTTPS. Give its address, with the name that is on "    \
    "its certificate."

const struct mesh_self *mesh_on(struct request *req)
{
    if (mesh_is_enabled(req->db))
        return mesh_self_load(false, &req->err);
    fail(&req->err, ERR_CONFLICT, MESH_OFF);
    return NULL;
}

json_t *mesh_card(struct db *db, const struct mesh_self *self)
{
    return OBJECT(KV("id", self->id), KV("name", json_get(mesh_get(db), "name")),
                  KV("version", TADPOLE_VERSION));
}

bool mesh_check_address(struct request *req)
{
    const char *given = json_str(req->body, "address");
    const char *address = mesh_address(given);

    if (given && !address && !text_blank(given))
        return fail_field(&req->err, "/address",
                          "\"address\" must be like 192.168.1.20:8000 or https://bunker.example.");
    if (given)
        PUT(req->body, "address", address);
    return true;
}

static json_t *problems_of(const json_t *mesh, const char *no_key)
{
    json_t *problems = json_array();

    if (!json_bool(mesh, "enabled"))
        return problems;
    if (no_key)
        PUSH(problems, no_key);
    if (!json_get(mesh, "reached_at") && !mesh_port_is_open())
        PUSH(problems, setting_is_set(SET_TLS_CERT) ? ONLY_HTTPS : ONLY_LOOPBACK);
    if (json_get(mesh, "unheard"))
        PUSH(problems, json_get(mesh, "unheard"));
    if (json_bool(mesh, "secluded") && !json_bool(mesh, "isolated"))
        PUSH(problems, "Privacy mode is on, so this node acts as an isolated one.");
    if (json_bool(mesh, "overflowed"))
        PUSH(problems, strf("Some notes were left out, since a node keeps at most %d. They are "
                            "fetched once there is room.",
                            MOST_SHARED_NOTES));
    return problems;
}

static bool show(struct request *req)
{
    struct error why;
    const json_t *mesh = mesh_get(req->db);
    const struct mesh_self *self = json_bool(mesh, "enabled") ? mesh_self_load(false, &why) : NULL;
    json_t *view = members_copy(
        OBJECT(KV("id", self ? self->id : NULL), KV("public_key", self ? self->key : NULL)), mesh,
        NAMES("enabled", "discovery", "isolated", "name", "address", "sync_secs"));

    PUT(view, "open_invitations", mesh_invitations_open(req->db));
    PUT(view, "problems", problems_of(mesh, self ? NULL : why.detail));
    return reply_json(req, view);
}

/* The write lock keeps two threads from both making the key file. */
static bool change(struct request *req)
{
    const char *name = text_or(text_trim(text_or(json_str(req->body, "name"), "")), NULL);

    if (name && !mesh_is_name(name))
        return fail_field(&req->err, "/name", "\"name\" may have at most %d bytes.",
                          MOST_NODE_NAME_BYTES);
    if (json_get(req->body, "name"))
        PUT(req->body, "name", name);
    if (!mesh_check_address(req) ||
        (json_bool(req->body, "enabled") && !mesh_self_load(true, &req->err)))
        return false;
    mesh_change(req->db, req->body);
    return show(req);
}

static const struct field change_fields[] = {
    {"enabled", FIELD_BOOL, "Talk to other nodes at all."},
    {"discovery", FIELD_BOOL, "Advertise this node by mDNS, and look for others."},
    {"isolated", FIELD_BOOL, "Exchange nothing but health."},
    {"name", FIELD_LINE, "Otherwise CLUSTER_ID, or the host's name.", .nullable = true},
    {"address", FIELD_LINE, "Where others reach it, if not at its own IP address and PORT.",
     .nullable = true},
    {"sync_secs", FIELD_INT, "How often it asks each paired node for news.", .min = 1, .max = 3600},
    {NULL},
};

static const struct field view_fields[] = {
    {"id", FIELD_LINE, "Null while the mesh is off, as is the key.", .nullable = true},
    {"public_key", FIELD_LINE, .nullable = true},
    {"enabled", FIELD_BOOL, .required = true},
    {"discovery", FIELD_BOOL, .required = true},
    {"isolated", FIELD_BOOL, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"address", FIELD_LINE, .nullable = true},
    {"sync_secs", FIELD_INT, .required = true},
    {"open_invitations", FIELD_INT, "Pairing codes that can still be used.", .required = true},
    {"problems", FIELD_LINES, "What keeps it from working as set.", .required = true},
    {NULL},
};

const struct route mesh_routes[] = {
    {"GET", MESH_PATH, "get_mesh", "Read this node's part in the mesh.", .role = ROLE_VIEWER,
     .reply = view_fields, .handle = show},
    {"PUT", MESH_PATH, "put_mesh", "Change it. What is left out stays.", .body = change_fields,
     .reply = view_fields, .handle = change},
    {NULL},
};
