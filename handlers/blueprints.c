/* blueprints.c - /v1/governance/blueprints, in 1.x's shape: camelCase, with each list a string that
 * holds JSON. */
#include "sql/store/blueprints.h"

#include <string.h>

#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/text.h"

#define BLUEPRINTS_PATH "/v1/governance/blueprints"
#define MOST_BLUEPRINTS 200
#define MOST_BYTES (64 * KIB)

static json_t *view(const json_t *blueprint)
{
    const json_t *config = json_get(blueprint, "config");
    json_t *shown = members_copy(OBJECT(KV("id", json_get(blueprint, "id"))), config,
                                 NAMES("name", "department", "description", "skills", "workflows"));

    return json_merge(shown,
                      OBJECT(KV("mcpTools", json_get(config, "mcp_tools")),
                             KV("requiresOversight", json_bool(config, "requires_oversight")),
                             KV("modelId", json_get(config, "model_id")),
                             KV("createdAt", json_get(blueprint, "created_at"))));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (blueprint, blueprints_list(req->db))
        PUSH(views, view(blueprint));
    return reply_json(req, views);
}

/* An array of names, from either that or a string that holds one. Else NULL. */
static const json_t *names_in(const json_t *given)
{
    const char *text = json_string_value(given);
    const json_t *names = !given ? json_array() : text ? json_read(text_or(text, "[]")) : given;

    EACH (name, names)
        if (!json_is_string(name))
            return NULL;
    return json_is_array(names) ? names : NULL;
}

static bool save(struct request *req)
{
    json_t *config = members_without(req->body, NAMES("id", "created_at"));
    char now[CLOCK_STAMP_SIZE];

    for (const char *const *name = NAMES("skills", "workflows", "mcp_tools"); *name; name++) {
        const json_t *names = names_in(json_get(config, *name));
        if (!names)
            return fail_field(&req->err, strf("/%s", *name),
                              "\"%s\" must be a list of names, or a string that holds one as JSON.",
                              *name);
        PUT(config, *name, json_text(names));
    }
    if (strlen(json_text(config)) > MOST_BYTES)
        return fail(&req->err, ERR_TOO_LARGE,
                    "The blueprint is larger than the limit of 64 KiB. Shorten its description.");

    blueprint_save(req->db, json_str(req->body, "id"),
                   text_or(json_str(req->body, "created_at"), clock_stamp(clock_now(), now)),
                   config);
    if (blueprints_count(req->db) > MOST_BLUEPRINTS)
        return fail(&req->err, ERR_CONFLICT, "There are already %d blueprints. Delete one first.",
                    MOST_BLUEPRINTS);
    return reply_ok(req, NULL);
}

static bool destroy(struct request *req)
{
    return blueprint_delete(req->db, request_param(req, "id")) ||
           resource_found(req, "blueprint", NULL);
}

#define LIST_DOC "A list of names, or a string that holds one as JSON."

static const struct field save_fields[] = {
    {"id", FIELD_LINE, "One that exists is replaced.", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"department", FIELD_LINE, .required = true, .may_be_empty = true},
    {"description", FIELD_TEXT, .required = true, .may_be_empty = true},
    {"skills", FIELD_ANY, LIST_DOC},
    {"workflows", FIELD_ANY, LIST_DOC},
    {"mcp_tools", FIELD_ANY, LIST_DOC},
    {"requires_oversight", FIELD_BOOL},
    {"model_id", FIELD_LINE},
    {"created_at", FIELD_LINE, "Otherwise now."},
    {NULL},
};

static const struct field blueprint_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"department", FIELD_LINE},
    {"description", FIELD_TEXT},
    {"skills", FIELD_TEXT, "A list as JSON, as are the next two."},
    {"workflows", FIELD_TEXT},
    {"mcpTools", FIELD_TEXT},
    {"requiresOversight", FIELD_BOOL},
    {"modelId", FIELD_LINE, .nullable = true},
    {"createdAt", FIELD_LINE},
    {NULL},
};

const struct route blueprint_routes[] = {
    {"GET", BLUEPRINTS_PATH, "list_blueprints", "List the saved roles.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = blueprint_fields, .handle = list},
    {"POST", BLUEPRINTS_PATH, "save_blueprint", "Save a role.", .body = save_fields,
     .reply = outcome_fields, .handle = save},
    {"DELETE", BLUEPRINTS_PATH "/{id}", "delete_blueprint", "Delete a saved role.",
     .status = HTTP_NO_CONTENT, .handle = destroy},
    {NULL},
};
