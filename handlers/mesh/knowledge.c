/* knowledge.c - /v1/mesh/knowledge: the notes that nodes share. */
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/mesh_notes.h"

#define KNOWLEDGE_PATH MESH_PATH "/knowledge"

static bool list(struct request *req)
{
    json_t *notes = notes_shared(req->db, page_offset(req), page_size(req));

    EACH (note, notes) {
        const char *author = mesh_id_of(json_str(note, "key"));

        PUT(note, "node_id", text_or(author, "local"));
        PUT(note, "paired", json_boolean(author && node_paired(req->db, author)));
        (void)json_object_del(note, "key");
    }
    return page_reply(req, notes, notes_shared_count(req->db));
}

static bool note_in_path(struct request *req, int64_t *id)
{
    const char *given = request_param(req, "note_id");

    return text_to_int(given, id) ||
           fail(&req->err, ERR_NOT_FOUND, "Memory has no note \"%s\".", text_clip(given, 200));
}

static bool done(struct request *req)
{
    return reply_ok(req, OBJECT(KV("status", "success"), KV("id", request_param(req, "note_id"))));
}

static bool share(struct request *req)
{
    int64_t id = 0;

    return note_in_path(req, &id) && mesh_on(req) && note_share(req->db, id, &req->err) &&
           done(req);
}

static bool unshare(struct request *req)
{
    int64_t id = 0;

    if (!note_in_path(req, &id))
        return false;
    if (!note_unshare(req->db, id))
        return fail(&req->err, ERR_NOT_FOUND,
                    "This node does not share note %s. Only a note's author can withdraw it.",
                    request_param(req, "note_id"));
    return done(req);
}

static const struct field note_fields[] = {
    {"id", FIELD_LINE, "The same on every node.", .required = true},
    {"note_id", FIELD_LINE, "In this node's memory. Null if it was deleted here.",
     .nullable = true},
    {"text", FIELD_TEXT, .required = true},
    {"node_id", FIELD_LINE, "Whose signature it bears.", .required = true},
    {"author", FIELD_LINE, "What that node called itself.", .required = true},
    {"own", FIELD_BOOL, .required = true},
    {"paired", FIELD_BOOL, "Whether that node is paired with this one.", .required = true},
    {"untrusted", FIELD_BOOL, "Agents are told that strangers may have written it.",
     .required = true},
    {"shared_at", FIELD_LINE, .required = true},
    {NULL},
};

const struct route knowledge_routes[] = {
    {"GET", KNOWLEDGE_PATH, "list_shared_notes", "List the shared notes, every node's.",
     .role = ROLE_VIEWER, .gives = GIVES_PAGE, .reply = note_fields, .handle = list},
    {"PUT", KNOWLEDGE_PATH "/{note_id}", "share_note", "Share a note in memory with the mesh.",
     .role = ROLE_OPERATOR, .reply = outcome_fields, .handle = share},
    {"DELETE", KNOWLEDGE_PATH "/{note_id}", "unshare_note",
     "Stop sharing it. Other nodes delete it, and this one keeps it.", .role = ROLE_OPERATOR,
     .reply = outcome_fields, .handle = unshare},
    {NULL},
};
