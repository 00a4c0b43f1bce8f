#include "lib/tools.h"

#include <string.h>

#include "lib/schema.h"
#include "lib/text.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

const struct tool *tool_find(const char *name)
{
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (text_is(name, tools[i].name) || text_is(name, tools[i].alias))
            return &tools[i];
    return NULL;
}

bool tool_name_is_valid(const char *name)
{
    return name && *name && strlen(name) <= MOST_TOOL_NAME && !name[strspn(name, NAME_LETTERS)];
}

struct tool *tool_from_row(const json_t *row)
{
    struct tool *tool = scope_alloc(sizeof *tool);
    const char *approval = json_str(row, "approval");

    tool->name = json_str(row, "name");
    tool->summary = text_or(json_str(row, "description"), "");
    tool->schema = json_text(json_get(row, "parameters") ? json_get(row, "parameters")
                                                         : OBJECT(KV("type", "object")));
    tool->source = json_str(row, "source");
    tool->definition = json_get(row, "definition");
    tool->place = text_is(tool->source, TOOL_GUIDE) ? TOOL_IN_KEEPER : TOOL_ON_LOOP;
    tool->performer = tool->source;
    tool->approval = text_is(approval, "by_policy")        ? APPROVAL_BY_POLICY
                     : text_is(approval, "unless_auto")    ? APPROVAL_UNLESS_AUTO
                     : text_is(approval, "unless_allowed") ? APPROVAL_UNLESS_ALLOWED
                                                           : APPROVAL_ALWAYS;
    tool->runs_code = text_is(tool->source, TOOL_SCRIPT);
    tool->repeatable = json_bool(row, "repeatable");
    tool->in_safe_mode = json_bool(row, "in_safe_mode");
    return tool;
}

json_t *tool_declaration(const struct tool *tool)
{
    return OBJECT(
        KV("name", tool->name), KV("description", tool->summary),
        KV("parameters", tool->params ? fields_schema(tool->params) : json_read(tool->schema)));
}

json_t *tool_check(const struct tool *tool, const json_t *arguments, struct error *err)
{
    if (tool->params)
        return fields_check(tool->params, arguments, FIELDS_REFUSE_UNKNOWN, err);
    if (!json_is_object(arguments)) {
        fail(err, ERR_INVALID, "They must be a JSON object.");
        return NULL;
    }
    return schema_check(json_read(tool->schema), arguments, err) ? (json_t *)arguments : NULL;
}

const char *tool_subject(const struct tool *tool, const json_t *arguments)
{
    return tool->params ? text_or(json_str(arguments, tool->params[0].name), "")
                        : json_text(arguments);
}

/* "mcp_git*" is the server "git" and not "github" too. A server's id has no '_'. */
bool tool_pattern_covers(const char *skill, const char *name)
{
    if (!text_ends(skill, "*"))
        return text_is(skill, name);

    size_t len = strlen(skill) - 1;
    size_t id_at = strlen(TOOL_MCP "_");
    return strncmp(skill, name, len) == 0 &&
           (len <= id_at || name[len] == '_' || strchr(skill + id_at, '_'));
}

bool tool_is_granted(const struct tool *tool, const json_t *skills)
{
    if (tool->params) {
        for (const char *const *other = tool->granted_by; other && *other; other++)
            if (json_holds(skills, *other))
                return true;
        return json_holds(skills, tool->name) || json_holds(skills, tool->alias);
    }
    EACH (skill, skills)
        if (text_is(tool->source, TOOL_MCP)
                ? tool_pattern_covers(json_string_value(skill), tool->name)
                : text_is(json_string_value(skill), tool->name))
            return true;
    return false;
}

bool tool_always_asks(const struct tool *tool)
{
    return tool->approval == APPROVAL_ALWAYS || tool->permissions != 0;
}

const char *tool_why_ask(const struct tool *tool, enum policy policy, bool auto_approve,
                         bool agent_requires_oversight)
{
    if (tool_always_asks(tool))
        return strf("%s always needs approval.", tool->name);
    if (agent_requires_oversight)
        return "Every call by this agent needs approval.";
    if (policy == POLICY_PROMPT)
        return strf("The policy for %s is to ask.", tool->name);
    if (policy != POLICY_ALLOW && tool->approval == APPROVAL_UNLESS_ALLOWED)
        return strf("%s needs approval until its policy is set to allow.", tool->name);
    if (policy != POLICY_ALLOW && !auto_approve)
        return "Safe tools are not approved automatically.";
    return NULL;
}
