/* skills.c - /v1/skills: the list of capabilities, and its scripts, manifests and workflows. */
#include "handlers/skills.h"

#include <string.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/hooks.h"
#include "sql/store/skills.h"
#include "sql/store/workflows.h"

#define MOST_SUMMARY_BYTES 200

static json_t *capability(const char *type, const json_t *definition, const char *description)
{
    return OBJECT(KV("name", json_get(definition, "name")), KV("description", description),
                  KV("type", type),
                  KV("category", text_or(json_str(definition, "category"), "user")),
                  KV("metadata", definition));
}

static void add_skills(struct request *req, const char *kind, json_t *all)
{
    EACH (definition, skills_list(req->db, kind)) {
        const json_t *skill = skill_load(req->db, json_str(definition, "name"));
        json_t *tool = OBJECT(KV("runs", json_boolean(json_get(skill, "argv"))));

        members_copy(tool, skill, NAMES("approval", "permissions"));
        PUSH(all, json_merge(capability(kind, definition, json_str(definition, "description")),
                             OBJECT(KV("tool", skill ? tool : NULL))));
    }
}

/* Its first line that says anything. */
static const char *summary_of(const char *text)
{
    text += strspn(text, "#-> \t\n");
    return text_clip(text_copy(text, strcspn(text, "\n")), MOST_SUMMARY_BYTES);
}

static json_t *workflow_view(struct request *req, const char *name)
{
    const char *text = workflow_read(name, &req->err);

    return text ? json_merge(
                      json_merge(json_object(), skill_get(req->db, SKILL_WORKFLOW_NOTES, name)),
                      OBJECT(KV("name", name), KV("content", text)))
                : NULL;
}

static bool list(struct request *req)
{
    json_t *all = json_array();
    json_t *problems = skills_folder_problems(req->db);

    add_skills(req, SKILL_SCRIPT, all);
    add_skills(req, SKILL_MANIFEST, all);
    EACH (name, workflows_list()) {
        const json_t *workflow = workflow_view(req, json_string_value(name));
        if (workflow)
            PUSH(all, capability("workflow", workflow, summary_of(json_str(workflow, "content"))));
        else
            PUSH(problems, strf("%s", req->err.detail));
    }
    EACH (hook, hooks_list(req->db))
        PUSH(all, capability("hook", hook, json_str(hook, "description")));
    return reply_json(
        req, OBJECT(KV("status", "success"), KV("capabilities", all), KV("warnings", problems)));
}

static bool answer(struct request *req, const char *status)
{
    return reply_json(req, OBJECT(KV("status", status), KV("warnings", req->warnings)));
}

static json_t *find(struct request *req, const char *kind)
{
    return resource_found(req, kind, skill_get(req->db, kind, request_param(req, "id")));
}

void skills_warn(struct request *req, const char *kind, const json_t *definition)
{
    const char *name = json_str(definition, "name");

    EACH (warning, skill_warnings(definition))
        request_warn(req, "%s", json_string_value(warning));
    if (text_is(kind, SKILL_SCRIPT) && skill_get(req->db, SKILL_MANIFEST, name))
        request_warn(req, "The manifest %s decides its permissions.", name);
    if (text_is(kind, SKILL_MANIFEST) && !skill_load(req->db, name))
        request_warn(req, "It makes no tool until there is a script called %s.", name);
}

static bool save(struct request *req, const char *kind, const json_t *given)
{
    const json_t *definition = skill_check(kind, given, &req->err);

    if (!definition)
        return false;
    if (!skill_save(req->db, kind, definition, &req->err))
        return request_blame(req, "/name");
    skills_warn(req, kind, definition);
    return true;
}

bool skills_save_script(struct request *req, const json_t *given)
{
    return save(req, SKILL_SCRIPT, given);
}

static bool get_script(struct request *req)
{
    const json_t *script = find(req, SKILL_SCRIPT);

    return script && reply_json(req, script);
}

static bool put_script(struct request *req)
{
    return skills_save_script(req, req->body) && answer(req, "saved");
}

static bool destroy(struct request *req, const char *kind)
{
    return find(req, kind) && skill_delete(req->db, kind, request_param(req, "id"), &req->err) &&
           answer(req, "deleted");
}

static bool delete_script(struct request *req)
{
    return destroy(req, SKILL_SCRIPT);
}

static bool list_manifests(struct request *req)
{
    return reply_json(req, skills_list(req->db, SKILL_MANIFEST));
}

static bool get_manifest(struct request *req)
{
    const json_t *manifest = find(req, SKILL_MANIFEST);

    return manifest && reply_json(req, manifest);
}

static bool is_not_a_file(struct request *req, const char *name)
{
    const char *file = json_str(skill_get(req->db, SKILL_MANIFEST, name), "file");

    return !file || fail(&req->err, ERR_CONFLICT,
                         "It comes from %s in the data folder. Change that file, then reload with "
                         "POST " SKILLS_PATH "/reload.",
                         file);
}

static bool put_manifest(struct request *req)
{
    return is_not_a_file(req, json_str(req->body, "name")) &&
           save(req, SKILL_MANIFEST, req->body) && answer(req, "saved");
}

static bool delete_manifest(struct request *req)
{
    const char *name = request_param(req, "id");

    if (skill_get(req->db, SKILL_SCRIPT, name))
        request_warn(req, "The script %s now has its own permissions again.", name);
    return is_not_a_file(req, name) && destroy(req, SKILL_MANIFEST);
}

static bool reload(struct request *req)
{
    skills_load_folder(req->db);
    return reply_ok(req, OBJECT(KV("warnings", skills_folder_problems(req->db))));
}

static const struct field workflow_fields[] = {
    {"name", FIELD_LINE, "Its file is NAME.md. It outranks the one in the path.", .required = true},
    {"content", FIELD_TEXT, "Markdown.", .required = true},
    {"id", FIELD_LINE},
    {"doc_url", FIELD_LINE},
    {"tags", FIELD_LINES},
    {"category", FIELD_LINE},
    {NULL},
};

/* The file comes last, since nothing can undo it: by then nothing is left to commit. */
bool skills_save_workflow(struct request *req, const json_t *given)
{
    const json_t *workflow = fields_check(workflow_fields, given, FIELDS_IGNORE_UNKNOWN, &req->err);
    const char *name = json_str(workflow, "name");

    if (!workflow)
        return false;
    if (!workflow_check_name(name, &req->err))
        return request_blame(req, "/name");
    return workflow_can_save(name, json_str(workflow, "content"), &req->err) &&
           skill_save(req->db, SKILL_WORKFLOW_NOTES, members_without(workflow, NAMES("content")),
                      &req->err) &&
           router_audit_first(req, req->body) &&
           workflow_save(name, json_str(workflow, "content"), &req->err);
}

static bool get_workflow(struct request *req)
{
    const json_t *workflow = workflow_view(req, request_param(req, "id"));

    return workflow && reply_json(req, workflow);
}

static bool put_workflow(struct request *req)
{
    return skills_save_workflow(req, req->body) && answer(req, "saved");
}

static bool delete_workflow(struct request *req)
{
    const char *name = request_param(req, "id");

    return workflow_can_delete(name, &req->err) &&
           skill_delete(req->db, SKILL_WORKFLOW_NOTES, name, &req->err) &&
           router_audit_first(req, NULL) && workflow_delete(name, &req->err) &&
           answer(req, "deleted");
}

static const struct field capability_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"description", FIELD_TEXT, .nullable = true},
    {"type", FIELD_LINE, .choices = CHOICES("script", "manifest", "workflow", "hook"),
     .required = true},
    {"category", FIELD_LINE},
    {"metadata", FIELD_OBJECT, "The definition.", .required = true},
    {"tool", FIELD_OBJECT,
     "{runs, approval, permissions}: what the script and the manifest of this name come to.",
     .nullable = true},
    {NULL},
};

static const struct field list_fields[] = {
    STATUS_FIELD,
    {"capabilities", FIELD_OBJECTS, .fields = capability_fields, .required = true},
    {"warnings", FIELD_LINES, "Files in the data folder that could not be read."},
    {NULL},
};

const struct route skill_routes[] = {
    {"GET", SKILLS_PATH, "list_skills", "List the scripts, manifests, workflows and hooks.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = list_fields, .handle = list},
    {"POST", SKILLS_PATH "/reload", "reload_skills", "Load the data folder's manifests again.",
     .reply = outcome_fields, .handle = reload},
    {"GET", SKILLS_PATH "/scripts/{id}", "get_script", "Read a script skill.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = script_fields, .handle = get_script},
    {"PUT", SKILLS_PATH "/scripts/{id}", "save_script", "Create or replace a script skill.",
     .body = script_fields, .reply = outcome_fields, .handle = put_script},
    {"DELETE", SKILLS_PATH "/scripts/{id}", "delete_script", "Delete a script skill.",
     .reply = outcome_fields, .handle = delete_script},
    {"GET", SKILLS_PATH "/manifests", "list_manifests", "List the manifests.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = manifest_fields,
     .handle = list_manifests},
    {"GET", SKILLS_PATH "/manifests/{id}", "get_manifest", "Read a manifest.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = manifest_fields, .handle = get_manifest},
    {"PUT", SKILLS_PATH "/manifests/{id}", "save_manifest", "Create or replace a manifest.",
     .body = manifest_fields, .reply = outcome_fields, .handle = put_manifest},
    {"DELETE", SKILLS_PATH "/manifests/{id}", "delete_manifest", "Delete a manifest.",
     .reply = outcome_fields, .handle = delete_manifest},
    {"GET", SKILLS_PATH "/workflows/{id}", "get_skill_workflow", "Read a workflow.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = workflow_fields, .handle = get_workflow},
    {"PUT", SKILLS_PATH "/workflows/{id}", "save_skill_workflow", "Create or replace a workflow.",
     .body = workflow_fields, .reply = outcome_fields, .handle = put_workflow},
    {"DELETE", SKILLS_PATH "/workflows/{id}", "delete_skill_workflow", "Delete a workflow.",
     .reply = outcome_fields, .handle = delete_workflow},
    {NULL},
};
