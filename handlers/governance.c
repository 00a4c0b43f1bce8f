/* governance.c - /v1/oversight: the settings and tool policies that can change while it runs. */
#include "sql/store/governance.h"

#include <inttypes.h>

#include "handlers/resources.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/toolbox.h"

#define MOST_NAMED_BYTES 500
#define SETTINGS_PATH OVERSIGHT_PATH "/settings"
#define POLICIES_PATH SECURITY_PATH "/policies"

/* Each row: the member, its type, and the setting that it changes. */
#define GOVERNED(X)                                                                                \
    X("auto_approve_safe_skills", FIELD_BOOL, SET_AUTO_APPROVE_SAFE_SKILLS)                        \
    X("privacy_mode", FIELD_BOOL, SET_PRIVACY_MODE)                                                \
    X("max_agents", FIELD_INT, SET_MAX_AGENTS)                                                     \
    X("max_clusters", FIELD_INT, SET_MAX_CLUSTERS)                                                 \
    X("max_swarm_depth", FIELD_INT, SET_MAX_SWARM_DEPTH)                                           \
    X("max_task_length", FIELD_INT, SET_MAX_TASK_LENGTH)                                           \
    X("default_budget_usd", FIELD_USD, SET_DEFAULT_AGENT_BUDGET)

#define AS_FIELD(name, type, id) {name, type},
#define AS_ID(name, type, id) id,

static const struct field setting_fields[] = {GOVERNED(AS_FIELD){NULL}};
static const enum setting_id setting_ids[] = {GOVERNED(AS_ID)};

static json_t *shown(enum field_type type, int64_t value)
{
    if (type == FIELD_BOOL)
        return json_boolean(value);
    return type == FIELD_USD ? JSON(money_to_usd(value)) : JSON(value);
}

static int64_t stored(enum field_type type, const json_t *value)
{
    if (type == FIELD_BOOL)
        return json_is_true(value);
    return type == FIELD_USD ? money_from_usd(json_number_value(value)) : json_integer_value(value);
}

static bool get_settings(struct request *req)
{
    json_t *values = json_object();

    for (size_t i = 0; i < COUNT(setting_ids); i++)
        PUT(values, setting_fields[i].name,
            shown(setting_fields[i].type, governed(req->db, setting_ids[i])));
    PUT(values, "_links",
        OBJECT(KV("self", reply_link("GET", SETTINGS_PATH)),
               KV("update", reply_link("PUT", SETTINGS_PATH))));
    return reply_ok(req, values);
}

static bool change(struct request *req, const struct field *field, enum setting_id id)
{
    const struct setting *setting = &settings[id];
    const char *pointer = strf("/%s", field->name);
    int64_t value = stored(field->type, json_get(req->body, field->name));

    if (field->type == FIELD_INT && (value < setting->min || value > setting->max))
        return fail_field(&req->err, pointer,
                          "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ".",
                          field->name, setting->min, setting->max);
    return govern(req->db, id, value, &req->err) || request_blame(req, pointer);
}

static bool put_settings(struct request *req)
{
    for (size_t i = 0; i < COUNT(setting_ids); i++)
        if (json_get(req->body, setting_fields[i].name) &&
            !change(req, &setting_fields[i], setting_ids[i]))
            return false;
    return get_settings(req);
}

static bool get_policies(struct request *req)
{
    return reply_json(req, policies_list(req->db));
}

/* Somebody who denies a whole server must hear of any tool that it does not stop. */
static void warn_of_exceptions(struct request *req, const char *pattern, const json_t *covered)
{
    json_t *others = json_array();

    EACH (name, covered)
        if (!text_is(policy_name_for_mcp(req->db, json_string_value(name)), pattern))
            PUSH(others, name);
    if (json_array_size(others) > 0)
        request_warn(req, "These keep a closer policy of their own: %s.",
                     text_clip(json_join(others, ", "), MOST_NAMED_BYTES));
}

static bool put_policy(struct request *req)
{
    const char *name = json_str(req->body, "tool_name");
    const char *mode = json_str(req->body, "mode");
    const json_t *covered =
        text_starts(name, "mcp_") && text_ends(name, "*") ? toolbox_added_by(req->db, name) : NULL;

    if (!toolbox_find(req->db, name) && json_array_size(covered) == 0)
        request_warn(req, "There is no tool \"%s\" now. Check the spelling.", name);
    if (!policy_set(req->db, name, mode, &req->err))
        return false;
    if (!text_is(mode, "default"))
        warn_of_exceptions(req, name, covered);
    return reply_ok(req, OBJECT(KV("warnings", req->warnings)));
}

static const struct field policy_change_fields[] = {
    {"tool_name", FIELD_LINE, .required = true},
    {"mode", FIELD_LINE, "\"default\" removes the policy.",
     .choices = CHOICES("allow", "deny", "prompt", "default"), .required = true},
    {NULL},
};

static const struct field policy_fields[] = {
    {"tool_name", FIELD_LINE, .required = true},
    {"mode", FIELD_LINE, "What happens now, unless the agent has requires_oversight.",
     .choices = CHOICES("allow", "deny", "prompt"), .required = true},
    {"is_default", FIELD_BOOL, "Whether the operator has set no policy for it."},
    {"always_asks", FIELD_BOOL, "Whether it can never be allowed outright."},
    {NULL},
};

const struct route governance_routes[] = {
    {"GET", SETTINGS_PATH, "get_oversight_settings", "Read the settings that are in force.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = setting_fields, .handle = get_settings},
    {"PUT", SETTINGS_PATH, "update_oversight_settings",
     "Change those that are given, for running missions too.", .body = setting_fields,
     .reply = setting_fields, .handle = put_settings},
    {"GET", POLICIES_PATH, "list_policies", "List what happens when each tool is called.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = policy_fields,
     .handle = get_policies},
    {"PUT", POLICIES_PATH, "set_policy", "Allow or deny a tool, or have a person asked.",
     .body = policy_change_fields, .reply = outcome_fields, .handle = put_policy},
    {NULL},
};
