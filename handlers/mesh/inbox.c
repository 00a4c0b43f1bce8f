/* inbox.c - where other nodes call. Their keys stand in for a token.
 *
 *   open the letter -> is its sender paired, or invited? -> is it fresh? -> commit its nonce
 *   -> do the deed, in a transaction of its own -> seal the answer
 *
 * The nonce is committed first so that a request that is refused today cannot be played again once
 * it would be allowed. A stranger's request writes nothing. See keeper/mesh_letters.c. */
#include "fcgi/router.h"
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/mesh_nodes.h"

#define WINDOW_MS (5 * MINUTE)

static const struct mesh_self *listening(struct request *req)
{
    struct error ignored;
    const struct mesh_self *self =
        mesh_is_enabled(req->db) ? mesh_self_load(false, &ignored) : NULL;

    if (!self)
        fail(&req->err, ERR_NOT_FOUND, "The mesh is off on this node.");
    return self;
}

static bool hello(struct request *req)
{
    const struct mesh_self *self = listening(req);

    if (self && json_bool(mesh_get(req->db), "secluded"))
        return fail(&req->err, ERR_FORBIDDEN, MESH_SECLUDED);
    return self && reply_json(req, mesh_card(req->db, self));
}

static bool check_sender(struct request *req, const char *id, const json_t *letter)
{
    if (!text_is(json_str(letter, "deed"), "pair"))
        return (letter && node_paired(req->db, id)) ||
               fail(&req->err, ERR_UNAUTHORIZED,
                    "This node is not paired with the sender, or is not the node that was meant.");
    return mesh_invitation(req->db, json_str(json_get(letter, "arguments"), "secret"), id) ||
           fail(&req->err, ERR_UNAUTHORIZED,
                "The pairing code has been used, has expired or was voided. Make a new one.");
}

static bool check_fresh(struct request *req, const json_t *letter)
{
    int64_t at = json_int(letter, "at");
    int64_t now = clock_now();

    if (!mesh_is_id(json_str(letter, "nonce")))
        return fail(&req->err, ERR_BAD_REQUEST, "The request has no nonce.");
    if (at < now - WINDOW_MS || at > now + WINDOW_MS)
        return fail(&req->err, ERR_CONFLICT,
                    "The request is old, or the two nodes' clocks are more than five minutes "
                    "apart. Here it is %s.",
                    json_string_value(json_time(now)));

    /* It is kept longer than need be, in case the clock is set back. */
    db_begin(req->db);
    bool is_new = mesh_take_nonce(req->db, json_str(letter, "nonce"), at + DAY);
    return db_commit(req->db, &req->err) &&
           (is_new || fail(&req->err, ERR_CONFLICT, "This request was taken already."));
}

static const struct route *deed_named(const char *name)
{
    for (const struct route *deed = mesh_deeds; deed->name; deed++)
        if (text_is(deed->name, name))
            return deed;
    return NULL;
}

/* For a task, the sender acts as an operator who is limited to its one cluster. */
static json_t *perform(const struct request *req, const char *key, const json_t *letter)
{
    const char *id = mesh_id_of(key);
    const char *cluster = json_str(json_get(node_paired(req->db, id), "terms"), "cluster_id");
    const json_t *arguments = json_get(letter, "arguments");
    json_t *clusters = json_array();
    struct request inner = *req;

    if (cluster)
        PUSH(clusters, cluster);
    inner.route = deed_named(json_str(letter, "deed"));
    if (!inner.route)
        return OBJECT(KV("status", error_status(ERR_BAD_REQUEST)),
                      KV("error", "Version " TADPOLE_VERSION " does not know this request."));
    inner.caller = (struct caller){node_actor(OBJECT(KV("id", id))), ROLE_OPERATOR,
                                   inner.route->about == ABOUT_SOME ? clusters : NULL};
    inner.path = inner.route->path;
    inner.params = OBJECT(KV("id", id), KV("key", key));
    inner.headers = json_object();
    inner.reply.headers = json_object();
    inner.warnings = json_array();
    inner.events = json_array();
    inner.body = fields_check(inner.route->body, arguments ? arguments : json_object(),
                              FIELDS_IGNORE_UNKNOWN, &inner.err);
    if (inner.body && router_perform(&inner))
        return OBJECT(KV("reply", json_read_own(inner.reply.text)));
    return OBJECT(KV("status", error_status(inner.err.kind)), KV("error", inner.err.detail));
}

static bool receive(struct request *req)
{
    const struct mesh_self *self = listening(req);
    if (!self)
        return false;

    const char *key = json_str(req->body, "from");
    const json_t *letter = mesh_open(self, key, LETTER_REQUEST, json_str(req->body, "box"));
    if (!check_sender(req, mesh_id_of(key), letter) || !check_fresh(req, letter))
        return false;

    json_t *answer = perform(req, key, letter);
    PUT(answer, "errand", json_str(letter, "errand"));
    return reply_json(req, OBJECT(KV("box", mesh_seal(self, key, LETTER_ANSWER, answer))));
}

static const struct field card_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"version", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field envelope_fields[] = {
    {"from", FIELD_LINE, "The sender's public key.", .required = true},
    {"box", FIELD_TEXT, "The sealed request.", .required = true},
    {NULL},
};

static const struct field answer_fields[] = {
    {"box", FIELD_TEXT, "The sealed answer.", .required = true},
    {NULL},
};

const struct route inbox_routes[] = {
    {"POST", MESH_HELLO_PATH, "greet_node", "For other nodes: this one's id, name and version.",
     .is_public = true, .no_transaction = true, .only_reads = true, .reply = card_fields,
     .handle = hello},
    {"POST", MESH_INBOX_PATH, "call_node", "For paired nodes: a sealed request.", .is_public = true,
     .no_transaction = true, .only_reads = true, .body = envelope_fields, .reply = answer_fields,
     .handle = receive},
    {NULL},
};
