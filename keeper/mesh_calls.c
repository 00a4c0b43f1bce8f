/* mesh_calls.c - one request to another node, which a client waits for.
 *
 * The input is {deed, arguments} and the `node` if it is paired. Otherwise it has the `address`,
 * and for pairing the `key` and the `terms` to grant. */
#include "keeper/mesh.h"
#include "lib/clock.h"
#include "lib/mesh_answers.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/mesh_nodes.h"

#define UNPAIRED "That node is no longer paired with this one."

static const struct field card_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"version", FIELD_ID, .required = true},
    {NULL},
};

static const struct field pulling_fields[] = {
    {"status", FIELD_ID, .required = true},
    {"message", FIELD_TEXT},
    {"id", FIELD_ID, .required = true},
    {NULL},
};

static const struct field *answer_fields(const char *deed)
{
    return text_is(deed, "task")                                 ? mesh_accepted_fields
           : text_is(deed, "mission") || text_is(deed, "cancel") ? mesh_mission_fields
           : text_is(deed, "pull")                               ? pulling_fields
                                                                 : card_fields;
}

static json_t *prepare(struct db *db, json_t *errand)
{
    const json_t *input = json_get(errand, "input");
    const char *id = json_str(input, "node");
    const json_t *to = id ? node_paired(db, id) : input;

    if (!to)
        return errand_failure(FAULT_GONE, UNPAIRED);
    if (id && json_bool(mesh_get(db), "secluded"))
        return errand_failure(FAULT_PRIVACY, MESH_SECLUDED);
    return mesh_post(db, errand, json_str(to, "address"), json_str(to, "key"),
                     json_str(input, "deed"), json_get(input, "arguments"), NULL);
}

/* After a greeting or a pairing. */
static json_t *take_card(struct db *db, const json_t *errand, json_t *card)
{
    struct error err;
    const json_t *input = json_get(errand, "input");
    const struct mesh_self *self = mesh_self_load(false, &err);
    const char *key = json_str(input, "key");
    const char *id = key ? mesh_id_of(key) : json_str(card, "id");

    PUT(card, "address", json_get(input, "address"));
    if (!mesh_is_id(id) || !mesh_is_name(json_str(card, "name")))
        return errand_failure(FAULT_INVALID, "What answered there is not a node of Tadpole OS.");
    if (self && text_is(id, self->id))
        return errand_failure(FAULT_INVALID,
                              "That is this node, or one with a copy of its " MESH_KEY_FILE ".");
    if (!key && !node_note(db, card, true))
        return errand_failure(FAULT_INVALID, "The list of nodes is full. Remove some.");
    if (key && !node_pair(db, key, card, json_get(input, "terms"), 0, &err))
        return errand_failure(FAULT_INVALID, err.detail);
    if (key)
        audit_add(db, AUDIT_CHANGE, text_or(json_str(errand, "asked_by"), ACTOR_ENGINE),
                  strf("paired with node %s", id),
                  json_merge(OBJECT(KV("key", key), KV("terms", json_get(input, "terms"))), card));
    return OBJECT(KV("reply", OBJECT(KV("status", "success"), KV("id", id),
                                     KV("name", json_get(card, "name")),
                                     KV("paired", json_boolean(node_paired(db, id))))));
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *input = json_get(errand, "input");
    const char *id = json_str(input, "node");
    const char *deed = json_str(input, "deed");
    const json_t *to = id ? node_paired(db, id) : input;

    if (!to)
        return errand_failure(FAULT_GONE, UNPAIRED);

    json_t *answer = mesh_answer(errand, outcome, json_str(to, "key"), answer_fields(deed));
    if (json_get(answer, "error") || text_is(deed, "mission"))
        return answer;
    mesh_note_news();
    if (!id)
        return take_card(db, errand, json_get(answer, "reply"));
    node_sync_within(db, id, 0);
    return answer;
}

const struct errand_rules mesh_call_rules = {
    .kind = ERRAND_MESH_CALL,
    .purpose = "a request to another node",
    .most_tries = 2,
    .most_at_once = 8,
    .most_ms = 2 * MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare,
    .settle = settle,
};
