/* skill_import.c - importing a file in two steps: a preview that saves nothing, then /register. */
#include "handlers/resources.h"
#include "handlers/skill_files.h"
#include "handlers/skills.h"
#include "lib/text.h"
#include "sql/store/hooks.h"
#include "sql/store/skills.h"
#include "sql/store/workflows.h"

static bool exists(struct request *req, const char *type, const char *name)
{
    if (text_is(type, "skill"))
        return skill_get(req->db, SKILL_SCRIPT, name) != NULL;
    if (text_is(type, "workflow"))
        return json_holds(workflows_list(), name);
    EACH (hook, hooks_list(req->db))
        if (text_is(json_str(hook, "name"), name) && !json_get(hook, "path"))
            return true;
    return false;
}

static bool preview(struct request *req)
{
    struct upload file;
    struct error err;
    json_t *found =
        upload_read(req, "file", MOST_WORKFLOW_BYTES, &file) ? skill_file_read(req, &file) : NULL;

    if (!found)
        return false;

    const char *type = json_str(found, "type");
    const json_t *data = json_get(found, "data");
    const char *name = json_str(data, "name");
    bool replaces = exists(req, type, name);
    if (text_is(type, "skill")) {
        skills_warn(req, SKILL_SCRIPT, data);
        if (!skill_may_save(req->db, SKILL_SCRIPT, name, &err))
            request_warn(req, "%s", err.detail);
    }
    if (text_is(type, "hook") && !hook_check(data, &req->err))
        return false;
    if (replaces)
        request_warn(req, "It would replace the %s \"%s\".", type, name);
    return reply_json(
        req, json_merge(found, OBJECT(KV("replaces", replaces), KV("warnings", req->warnings))));
}

static bool save_hook(struct request *req, json_t *hook)
{
    PUT(hook, "active", json_false());
    return hook_save(req->db, hook, &req->err);
}

static bool confirm(struct request *req)
{
    const char *type = json_str(req->body, "type");
    json_t *data = members_copy(members_without(json_get(req->body, "data"), NAMES("category")),
                                req->body, NAMES("category"));
    const char *name = json_str(data, "name");

    if (json_is_false(json_get(req->body, "replace")) && exists(req, type, name)) {
        fail(&req->err, ERR_CONFLICT, "There is already a %s \"%s\". Choose another name.", type,
             name);
        return request_blame(req, "/name");
    }

    bool saved = text_is(type, "skill")      ? skills_save_script(req, data)
                 : text_is(type, "workflow") ? skills_save_workflow(req, data)
                                             : save_hook(req, data);
    return saved && reply_json(req, OBJECT(KV("status", "registered"), KV("name", name),
                                           KV("warnings", req->warnings)));
}

#define TYPE_FIELD                                                                                 \
    {                                                                                              \
        "type", FIELD_LINE, .choices = CHOICES("skill", "workflow", "hook"), .required = true      \
    }

static const struct field preview_fields[] = {
    TYPE_FIELD,
    {"data", FIELD_OBJECT, "The definition, to send to /register.", .required = true},
    {"preview", FIELD_TEXT, "The file's text.", .required = true},
    {"replaces", FIELD_BOOL, "Whether one of that name exists."},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field register_fields[] = {
    TYPE_FIELD,
    {"data", FIELD_OBJECT, "The definition. A hook is saved switched off.", .required = true},
    {"category", FIELD_LINE},
    {"replace", FIELD_BOOL, "False refuses to replace one of that name."},
    {NULL},
};

static const struct field registered_fields[] = {
    STATUS_FIELD,
    {"name", FIELD_LINE, .required = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route skill_import_routes[] = {
    {"POST", SKILLS_PATH "/import", "preview_import",
     "Show what a file, sent as the part \"file\" of a form, would become. Saves nothing.",
     .no_transaction = true, .only_reads = true, .takes = TAKES_FORM, .reply = preview_fields,
     .handle = preview},
    {"POST", SKILLS_PATH "/register", "register_skill", "Save a skill, a workflow or a hook.",
     .body = register_fields, .reply = registered_fields, .handle = confirm},
    {NULL},
};
