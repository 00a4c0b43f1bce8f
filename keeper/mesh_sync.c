/* mesh_sync.c - the regular exchange with a paired node.
 *
 * It asks with {after, page}, and is answered with {report, page, have}. So one exchange carries
 * notes both ways, and it is enough that one of two nodes can reach the other. */
#include "keeper/mesh.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/mesh_notes.h"
#include "sql/store/privacy.h"

#define CLOSELY_MS (2 * SECOND)

/* An exchange that carries no note is in the egress log only this often. */
#define LOG_EVERY_MS (60 * MINUTE)

static const struct field agent_fields[] = {
    {"id", FIELD_ID, .required = true},     {"name", FIELD_TEXT},        {"role", FIELD_TEXT},
    {"status", FIELD_ID, .required = true}, {"takes_tasks", FIELD_BOOL}, {NULL},
};

static const struct field mission_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"title", FIELD_TEXT},
    {"status", FIELD_ID, .required = true},
    {"agent_id", FIELD_ID, .nullable = true},
    {"created_at", FIELD_LINE, .required = true},
    {"yours", FIELD_BOOL},
    {NULL},
};

static const struct field pull_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"tag", FIELD_LINE, .required = true},
    {"status", FIELD_ID, .required = true},
    {"completed_bytes", FIELD_INT},
    {"total_bytes", FIELD_INT},
    {"error", FIELD_TEXT, .nullable = true},
    {NULL},
};

static const struct field health_fields[] = {
    {"ready", FIELD_BOOL},  {"degraded", FIELD_BOOL},   {"isolated", FIELD_BOOL},
    {"workers", FIELD_INT}, {"queue_depth", FIELD_INT}, {NULL},
};

static const struct field report_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"version", FIELD_ID, .required = true},
    {"health", FIELD_OBJECT, .fields = health_fields, .required = true},
    {"allows", FIELD_LINES, .most_items = 20},
    {"agents", FIELD_OBJECTS, .fields = agent_fields},
    {"missions", FIELD_OBJECTS, .fields = mission_fields, .most_items = 100},
    {"pulls", FIELD_OBJECTS, .fields = pull_fields, .most_items = 100},
    {NULL},
};

static const struct field answer_fields[] = {
    {"report", FIELD_OBJECT, .fields = report_fields, .required = true},
    {"page", FIELD_OBJECT},
    {"have", FIELD_INT, .max = MOST_SEQ},
    {NULL},
};

static const char *node_id(const json_t *errand)
{
    return json_str(json_get(errand, "input"), "node");
}

/* While its address fails, every other try goes to where mDNS has placed it. That becomes its
 * address only if it answers there under its key. */
static const char *address_to_try(const json_t *node)
{
    const char *address = json_str(node, "address");
    bool may_move = json_int(node, "failures") % 2 == 1 && !text_starts(address, "https:");

    return may_move ? text_or(json_str(node, "heard"), address) : address;
}

static json_t *prepare(struct db *db, json_t *errand)
{
    struct error err;
    const json_t *node = node_paired(db, node_id(errand));
    const struct mesh_self *self = mesh_self_load(false, &err);
    json_t *arguments = json_object();
    const json_t *page = NULL;

    if (!node || !self)
        return errand_failure(FAULT_GONE, self ? "It is no longer paired." : err.detail);
    if (notes_may_pass(mesh_get(db), node)) {
        page = json_bool(node, "gossips") ? notes_page(db, self, json_int(node, "sent")) : NULL;
        arguments = OBJECT(KV("after", json_get(node, "have")), KV("page", page));
    }

    bool has_notes = json_array_size(json_get(page, "notes")) > 0;
    json_t *route = mesh_post(db, errand, address_to_try(node), json_str(node, "key"), "sync",
                              arguments, OBJECT(KV("has_notes", has_notes)));
    if (json_get(route, "error"))
        return route;
    if (!json_bool(route, "local") && privacy_applies(db, NULL))
        return errand_failure(FAULT_UNAVAILABLE,
                              "Privacy mode is on, and this node is outside your network.");
    if (has_notes || clock_now() - json_int(node, "logged_at") >= LOG_EVERY_MS)
        node_sync_logged(db, node_id(errand));
    else
        PUT(route, "stays_in", json_true());
    return route;
}

/* Returns whether it has more to tell. A node that makes no headway must wait for its usual time.
 */
static bool exchange_notes(struct db *db, const json_t *node, const json_t *reply, bool sent_notes)
{
    struct error err;
    const struct mesh_self *self = mesh_self_load(false, &err);
    const char *id = json_str(node, "id");
    const json_t *page = json_get(reply, "page");
    int64_t have = json_int(reply, "have");

    if (!self || !page || !notes_may_pass(mesh_get(db), node)) {
        node_set_sent(db, id, json_int(node, "sent"), false);
        return false;
    }
    node_set_sent(db, id, have, !sent_notes || have != json_int(node, "sent"));
    if (notes_take(db, self, node, page))
        mesh_note_news();
    return json_bool(page, "more") && json_int(page, "upto") != json_int(node, "have");
}

/* While something that this node asked for goes on there, it is followed closely. */
static bool is_busy_for_us(const json_t *report)
{
    EACH (mission, json_get(report, "missions"))
        if (json_bool(mission, "yours") && (text_is(json_str(mission, "status"), "queued") ||
                                            text_is(json_str(mission, "status"), "running")))
            return true;
    EACH (pull, json_get(report, "pulls"))
        if (text_is(json_str(pull, "status"), "queued") ||
            text_is(json_str(pull, "status"), "running"))
            return true;
    return false;
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *node = node_paired(db, node_id(errand));
    const json_t *memo = json_get(outcome, "memo");

    if (!node)
        return json_object();

    json_t *answer = mesh_answer(errand, outcome, json_str(node, "key"), answer_fields);
    const json_t *reply = json_get(answer, "reply");
    json_t *report = json_get(reply, "report");
    if (!reply)
        return answer;
    if (!mesh_is_name(json_str(report, "name")))
        PUT(report, "name", json_get(node, "name"));
    if (json_int(node, "failures") || !json_equal(report, json_get(node, "report")))
        mesh_note_news();
    node_synced(db, node_id(errand), json_str(memo, "address"), report);
    if (exchange_notes(db, node, reply, json_bool(memo, "has_notes")))
        node_sync_within(db, node_id(errand), 0);
    else if (is_busy_for_us(report))
        node_sync_within(db, node_id(errand), CLOSELY_MS);
    return json_object();
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    if (!json_get(outcome, "error"))
        return;
    node_sync_failed(db, node_id(errand_get(db, json_str(errand, "id"))),
                     json_str(outcome, "error"), json_bool(outcome, "refused"));
    mesh_note_news();
}

const struct errand_rules mesh_sync_rules = {
    .kind = ERRAND_MESH_SYNC,
    .purpose = "syncing with another node",
    .most_tries = 2,
    .most_at_once = 32,
    .most_ms = 2 * MINUTE,
    .keep_ms = 0,
    .prepare = prepare,
    .settle = settle,
    .ended = ended,
};
