/* pairing.c - one node's admin makes a code, and the other's enters it.
 *
 * The code holds the first node's key, so the second seals its request to the right node whatever
 * the network says. And it holds a secret, by which the first knows that the request is wanted. */
#include "fcgi/router.h"
#include "handlers/errands.h"
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/clusters.h"
#include "sql/store/mesh_nodes.h"

#define CODE_LASTS_MS (15 * MINUTE)

static bool check_cluster(struct request *req, const char *id)
{
    const json_t *cluster = cluster_get(req->db, id);

    if (!id)
        return fail_field(&req->err, "/cluster_id",
                          "\"cluster_id\" must say where the other node's tasks are to run.");
    if (!cluster)
        return fail_field(&req->err, "/cluster_id", "There is no cluster \"%s\".", id);
    return !json_bool(cluster, "private") ||
           fail_field(&req->err, "/cluster_id",
                      "Cluster %s is private, so it takes no tasks from other nodes.", id);
}

json_t *mesh_terms(struct request *req, const json_t *before)
{
    const char *const *known = NAMES(ALLOW_STATUS, ALLOW_KNOWLEDGE, ALLOW_TASKS, ALLOW_PULLS);
    json_t *terms = members_copy(json_merge(json_object(), before), req->body,
                                 NAMES("allow", "cluster_id", "budget_usd"));
    json_t *allow = json_array();

    for (const char *const *name = known; *name; name++)
        if (json_holds(json_get(terms, "allow"), *name))
            PUSH(allow, *name);
    EACH (given, json_get(terms, "allow"))
        if (!json_holds(allow, json_string_value(given))) {
            fail_field(&req->err, "/allow",
                       "\"allow\" may hold status, knowledge, tasks and pulls, but not \"%s\".",
                       text_clip(json_string_value(given), 100));
            return NULL;
        }
    if (json_holds(allow, ALLOW_TASKS) && !check_cluster(req, json_str(terms, "cluster_id")))
        return NULL;
    return OBJECT(KV("allow", allow), KV("cluster_id", json_get(terms, "cluster_id")),
                  KV("budget_usd", json_get(terms, "budget_usd")));
}

static bool invite(struct request *req)
{
    const struct mesh_self *self = mesh_on(req);
    const json_t *terms = self ? mesh_terms(req, NULL) : NULL;
    const char *secret = secret_random_hex(16);
    int64_t until = clock_now() + CODE_LASTS_MS;

    if (!terms)
        return false;
    mesh_invite(req->db, secret, terms, until);
    reply_header(req, "Cache-Control", "no-store");
    return reply_json(req, OBJECT(KV("code", mesh_code_write(self->key, secret)),
                                  KV("expires_at", json_time(until))));
}

static bool void_invitations(struct request *req)
{
    mesh_void_invitations(req->db);
    return true;
}

static bool pair(struct request *req)
{
    const struct mesh_self *self = mesh_on(req);
    const json_t *terms = self && mesh_check_address(req) ? mesh_terms(req, NULL) : NULL;
    const json_t *code = mesh_code_read(json_str(req->body, "code"));
    const char *id = mesh_id_of(json_str(code, "key"));
    const char *address =
        text_or(json_str(req->body, "address"), json_str(node_get(req->db, id), "address"));

    if (!terms)
        return false;
    if (!code)
        return fail_field(
            &req->err, "/code",
            "\"code\" is not a whole pairing code. Copy it again from the other node.");
    if (text_is(id, self->id))
        return fail_field(
            &req->err, "/code",
            "This code was made here, or by a node with a copy of this one's " MESH_KEY_FILE
            ". Enter it on the other node.");
    if (!address)
        return fail_field(
            &req->err, "/address",
            "The node that made this code has not been discovered. Give its address.");

    const json_t *arguments =
        json_merge(mesh_card(req->db, self),
                   OBJECT(KV("secret", json_get(code, "secret")), KV("port", setting_int(SET_PORT)),
                          KV("address", json_get(mesh_get(req->db), "reached_at"))));
    router_audit(req, OBJECT(KV("node", id), KV("address", address), KV("terms", terms)));
    return errand_await(req, ERRAND_MESH_CALL,
                        OBJECT(KV("deed", "pair"), KV("arguments", arguments),
                               KV("address", address), KV("key", json_get(code, "key")),
                               KV("terms", terms)),
                        NULL);
}

static const struct field invite_fields[] = {TERMS_FIELDS, {NULL}};

static const struct field code_fields[] = {
    {"code", FIELD_LINE, "Shown only this once. It pairs one node.", .required = true},
    {"expires_at", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field pair_fields[] = {
    {"code", FIELD_TEXT, "From the other node.", .required = true},
    {"address", FIELD_LINE, ADDRESS_DOC " Not needed for a node that is listed."},
    TERMS_FIELDS,
    {NULL},
};

static const struct field paired_fields[] = {
    STATUS_FIELD,
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"paired", FIELD_BOOL, .required = true},
    {NULL},
};

const struct route pairing_routes[] = {
    {"POST", MESH_PATH "/invitations", "invite_node", "Make a pairing code for another node.",
     .body = invite_fields, .body_optional = true, .status = HTTP_CREATED, .reply = code_fields,
     .handle = invite},
    {"DELETE", MESH_PATH "/invitations", "void_invitations", "Void the pairing codes.",
     .status = HTTP_NO_CONTENT, .handle = void_invitations},
    {"POST", MESH_PATH "/pair", "pair_node", "Pair with the node that made a code.",
     .audits_itself = true, .body = pair_fields, .reply = paired_fields, .handle = pair},
    {NULL},
};
