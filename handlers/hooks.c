/* hooks.c - /v1/skills/hooks: the programs that run before and after each tool call. */
#include "sql/store/hooks.h"

#include "handlers/resources.h"

#define HOOKS_PATH "/v1/skills/hooks"

static bool list(struct request *req)
{
    return reply_ok(req, OBJECT(KV("hooks", hooks_list(req->db))));
}

static bool save(struct request *req)
{
    return hook_save(req->db, req->body, &req->err) &&
           reply_json(req, OBJECT(KV("status", "saved")));
}

static bool delete_hook(struct request *req)
{
    return hook_delete(req->db, request_param(req, "name"), &req->err) &&
           reply_json(req, OBJECT(KV("status", "deleted")));
}

static const struct field listed_fields[] = {
    {"name", FIELD_TEXT, .required = true},
    {"hook_type", FIELD_LINE, .choices = CHOICES(HOOK_PRE, HOOK_POST), .required = true},
    {"source", FIELD_LINE, .choices = CHOICES("api", "file"), .required = true},
    {"active", FIELD_BOOL, .required = true},
    {"description", FIELD_TEXT},
    {"category", FIELD_LINE},
    {"content", FIELD_TEXT, "Empty for a compiled program, or a very long file."},
    {"path", FIELD_TEXT, "Of a file, within the data folder."},
    {"error", FIELD_TEXT, "Why a file cannot run."},
    {NULL},
};

static const struct field list_fields[] = {
    STATUS_FIELD,
    {"hooks", FIELD_OBJECTS, .fields = listed_fields, .required = true},
    {NULL},
};

const struct route hook_routes[] = {
    {"GET", HOOKS_PATH, "list_hooks", "List the hooks, saved ones and files, as they run.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = list_fields, .handle = list},
    {"PUT", HOOKS_PATH "/{name}", "save_hook", "Create or replace a hook, by the body's name.",
     .body = hook_fields, .reply = outcome_fields, .handle = save},
    {"DELETE", HOOKS_PATH "/{name}", "delete_hook", "Delete a saved hook.", .reply = outcome_fields,
     .handle = delete_hook},
    {NULL},
};
