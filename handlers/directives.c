/* directives.c - /v1/directives: the two files that are in every prompt. */
#include <string.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/directive.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"

#define DIRECTIVES_PATH "/v1/directives"

static const char *const paths[] = {LAYOUT_IDENTITY, LAYOUT_MEMORY};

static const char *name_of(const char *path)
{
    return path + strlen(LAYOUT_DIRECTIVES "/");
}

static const char *revision_of(const char *text)
{
    return secret_hash(text, strlen(text));
}

static json_t *view(const char *path, const char *text)
{
    const char *self = resource_path(DIRECTIVES_PATH, name_of(path));

    return OBJECT(KV("name", name_of(path)), KV("text", text), KV("revision", revision_of(text)),
                  KV("_links", OBJECT(KV("self", reply_link("GET", self)),
                                      KV("update", reply_link("PUT", self)))));
}

static bool find(struct request *req, struct directive *saved)
{
    for (size_t i = 0; i < COUNT(paths); i++)
        if (text_is(request_param(req, "id"), name_of(paths[i])))
            return directive_read(saved, paths[i], &req->err);
    fail(&req->err, ERR_NOT_FOUND, "The directives are %s and %s.", name_of(paths[0]),
         name_of(paths[1]));
    return false;
}

static bool list(struct request *req)
{
    json_t *views = json_array();
    struct directive saved;

    for (size_t i = 0; i < COUNT(paths); i++) {
        if (!directive_read(&saved, paths[i], &req->err))
            return false;
        PUSH(views, view(saved.path, saved.text));
    }
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    struct directive saved;

    return find(req, &saved) && reply_json(req, view(saved.path, saved.text));
}

/* The keeper files lessons under the same write lock, so none falls between the read and the write.
 * The audit log gets only hashes, since the text may hold a lesson that is later erased. */
static bool put(struct request *req)
{
    const char *given = json_str(req->body, "text"), *seen = json_str(req->body, "revision");
    const char *text = text_decode(given, strlen(given));
    struct directive saved;

    if (!find(req, &saved))
        return false;
    if (!text)
        return fail_field(&req->err, "/text", "\"text\" must not hold control characters.");
    if (seen && !text_is(seen, revision_of(saved.text)))
        return fail(&req->err, ERR_CONFLICT,
                    "%s has changed since you read it, so nothing was saved. Read it again.",
                    name_of(saved.path));
    if (!directive_check(&saved, text, &req->err))
        return false;
    if (strlen(text) > MOST_DIRECTIVE_TEXT)
        request_warn(req, "Agents are shown only its first %zu KiB.", MOST_DIRECTIVE_TEXT / KIB);
    return router_audit_first(
               req, OBJECT(KV("from", revision_of(saved.text)), KV("to", revision_of(text)))) &&
           directive_write(&saved, text, &req->err) &&
           reply_json(req,
                      json_merge(view(saved.path, text), OBJECT(KV("warnings", req->warnings))));
}

static const struct field directive_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"text", FIELD_TEXT, "With LF line ends.", .required = true, .may_be_empty = true},
    {"revision", FIELD_LINE, "The SHA-256 of the text.", .required = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

static const struct field put_fields[] = {
    {"text", FIELD_TEXT, .required = true, .may_be_empty = true},
    {"revision", FIELD_LINE, "The one that you read. If the file has changed, nothing is saved."},
    {NULL},
};

const struct route directive_routes[] = {
    {"GET", DIRECTIVES_PATH, "list_directives", "Read IDENTITY.md and LONG_TERM_MEMORY.md.",
     .role = ROLE_VIEWER, .no_transaction = true, .gives = GIVES_LIST, .reply = directive_fields,
     .handle = list},
    {"GET", DIRECTIVES_PATH "/{id}", "get_directive", "Read one, by its file's name.",
     .role = ROLE_VIEWER, .no_transaction = true, .reply = directive_fields, .handle = get},
    {"PUT", DIRECTIVES_PATH "/{id}", "save_directive",
     "Replace its text, for runs that start later.", .audits_itself = true, .body = put_fields,
     .reply = directive_fields, .handle = put},
    {NULL},
};
