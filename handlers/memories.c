/* memories.c - the notes in an agent's, a cluster's and the global memory. */
#include <inttypes.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/clusters.h"
#include "sql/store/remembering.h"

#define AGENT_NOTES "/v1/agents/{id}/memories"
#define CLUSTER_NOTES "/v1/clusters/{id}/memories"
#define GLOBAL_NOTES "/v1/memory/notes"
#define MOST_LISTED 1000

static bool find_scope(struct request *req, struct memory_scope *scope)
{
    const char *id = request_param(req, "id");

    if (text_starts(req->route->path, AGENT_NOTES)) {
        *scope = (struct memory_scope){SCOPE_AGENT, id};
        return resource_found(req, "agent", agent_get(req->db, id));
    }
    if (text_starts(req->route->path, CLUSTER_NOTES)) {
        *scope = (struct memory_scope){SCOPE_CLUSTER, id};
        return resource_found(req, "cluster", cluster_get(req->db, id));
    }
    *scope = (struct memory_scope){SCOPE_GLOBAL};
    return true;
}

static bool list(struct request *req)
{
    int64_t most = json_get(req->query, "limit") ? json_int(req->query, "limit") : MOST_LISTED;
    json_t *entries = json_array();
    struct memory_scope scope;

    if (!find_scope(req, &scope))
        return false;

    const json_t *notes = remembered(req->db, &scope, json_int(req->query, "before"), most + 1);
    EACH (note, notes)
        if ((int64_t)note_index < most)
            PUSH(entries,
                 members_copy(OBJECT(KV("id", strf("%" PRId64, json_int(note, "id"))),
                                     KV("timestamp", json_int(note, "created_at") / SECOND)),
                              note, NAMES("text", "mission_id", "origin", "untrusted", "shared")));
    return reply_ok(req, OBJECT(KV("status", "success"), KV("entries", entries),
                                KV("more", json_boolean((int64_t)json_array_size(notes) > most))));
}

/* The audit log is for ever, so it is not given the text. */
static bool done(struct request *req, int64_t id)
{
    json_t *reply = OBJECT(KV("id", strf("%" PRId64, id)));

    router_audit(req, reply);
    PUT(reply, "status", "success");
    return reply_ok(req, reply);
}

static bool add(struct request *req)
{
    struct passage note = {.text = text_trim(json_str(req->body, "text"))};

    return find_scope(req, &note.scope) && done(req, remember(req->db, &note));
}

static bool destroy(struct request *req)
{
    const char *given = request_param(req, "row_id");
    struct memory_scope scope;
    int64_t id = 0;

    if (!find_scope(req, &scope))
        return false;
    if (!text_to_int(given, &id) || !forget(req->db, &scope, id))
        return fail(&req->err, ERR_NOT_FOUND, "This memory has no note \"%s\".",
                    text_clip(given, 200));
    return done(req, id);
}

static const struct field list_query[] = {
    {"limit", FIELD_INT, "1000 if left out.", .min = 1, .max = MOST_LISTED},
    {"before", FIELD_INT, "Only notes older than the one with this id.", .min = 1},
    {NULL},
};

static const struct field entry_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"text", FIELD_TEXT, .required = true},
    {"timestamp", FIELD_INT, "In seconds since 1970.", .required = true},
    {"mission_id", FIELD_LINE, "That wrote it.", .nullable = true},
    {"origin", FIELD_LINE, "The cluster that it came from, or node:ID.", .nullable = true},
    {"shared", FIELD_BOOL, "It is shared with other nodes, or by one.", .required = true},
    {"untrusted", FIELD_BOOL, "That mission had read what strangers wrote.", .required = true},
    {NULL},
};

static const struct field list_fields[] = {
    STATUS_FIELD,
    {"entries", FIELD_OBJECTS, "Newest first.", .fields = entry_fields, .required = true},
    {"more", FIELD_BOOL, "Whether there are older ones.", .required = true},
    {NULL},
};

static const struct field note_fields[] = {
    {"text", FIELD_TEXT, "A long one is searched in parts.", .required = true},
    {NULL},
};

static const struct field done_fields[] = {
    STATUS_FIELD,
    {"id", FIELD_LINE, .required = true},
    {NULL},
};

/* clang-format off */
#define NOTE_ROUTES(path, name, whose, read, changed)                                              \
    {"GET", path, "list_" name "_memories", "List the notes in " whose " memory.",                 \
     .role = ROLE_VIEWER, .about = (read),                                                         \
     .query = list_query, .reply = list_fields, .handle = list},                                   \
    {"POST", path, "add_" name "_memory", "Add a note to " whose " memory.",                       \
     .role = ROLE_OPERATOR, .about = (changed),                                                    \
     .audits_itself = true, .body = note_fields, .reply = done_fields, .handle = add},             \
    {"DELETE", path "/{row_id}", "delete_" name "_memory", "Delete a note from " whose " memory.", \
     .role = ROLE_OPERATOR, .about = (changed),                                                    \
     .audits_itself = true, .reply = done_fields, .handle = destroy}
/* clang-format on */

const struct route note_routes[] = {
    NOTE_ROUTES(AGENT_NOTES, "agent", "an agent's", ABOUT_AGENT, ABOUT_AGENT),
    NOTE_ROUTES(CLUSTER_NOTES, "cluster", "a cluster's", ABOUT_CLUSTER, ABOUT_CLUSTER),
    NOTE_ROUTES(GLOBAL_NOTES, "global", "the global", ABOUT_SOME, ABOUT_ENGINE),
    {NULL},
};
