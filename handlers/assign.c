/* assign.c - POST /v1/skills/assign: changes what many agents are given, all or none. */
#include "handlers/agent_edit.h"
#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/toolbox.h"

#define TOOL_LISTS "skills", "mcp_tools"
#define LISTS TOOL_LISTS, "workflows"

static json_t *tools_in(const json_t *lists)
{
    json_t *names = json_array();

    for (const char *const *list = NAMES(TOOL_LISTS); *list; list++)
        EACH (name, json_get(lists, *list))
            PUSH(names, name);
    return names;
}

/* A tool may be in either of an agent's lists, and under either of its names. */
static bool is_removed(const json_t *remove, const char *list, const char *name)
{
    const struct tool *tool = tool_find(name);

    if (text_is(list, "workflows"))
        return json_holds(json_get(remove, list), name);

    const json_t *names = tools_in(remove);
    return json_holds(names, name) ||
           (tool && (json_holds(names, tool->name) || json_holds(names, tool->alias)));
}

/* Those of the agent's lists that the request changes, as they are to be. */
static json_t *changes_for(const json_t *body, const json_t *config)
{
    json_t *changes = json_object();

    for (const char *const *list = NAMES(LISTS); *list; list++) {
        const json_t *before = json_get(config, *list) ? json_get(config, *list) : json_array();
        json_t *after = json_array();

        EACH (name, before)
            if (!is_removed(json_get(body, "remove"), *list, json_string_value(name)))
                PUSH(after, name);
        EACH (name, json_get(json_get(body, "add"), *list))
            if (!json_holds(after, json_string_value(name)))
                PUSH(after, name);
        if (!json_equal(before, after))
            PUT(changes, *list, after);
    }
    return changes;
}

static bool apply(struct request *req, json_t *agent, json_t *changes)
{
    const char *id = json_str(agent, "id");
    struct request edit = *req;

    edit.body = changes;
    edit.warnings = json_array();
    if (!agent_edit(&edit, agent))
        return fail(&req->err, edit.err.kind, "Agent %s: %s", id, edit.err.detail);
    agent_announce(req, "agent:update", id);
    return true;
}

static void warn_if_kept(struct request *req, const json_t *agent)
{
    const json_t *skills = agent_skills(agent);

    EACH (name, tools_in(json_get(req->body, "remove"))) {
        const struct tool *tool = toolbox_find(req->db, json_string_value(name));

        if (tool && tool_is_granted(tool, skills))
            request_warn(req, "%s still has %s, which another of its skills brings.",
                         json_str(agent, "name"), tool->name);
    }
}

static bool check_names(struct request *req)
{
    const json_t *add = json_get(req->body, "add");
    size_t count = 0;

    for (const char *const *list = NAMES(LISTS); *list; list++) {
        count += json_array_size(json_get(add, *list)) +
                 json_array_size(json_get(json_get(req->body, "remove"), *list));
        EACH (item, json_get(add, *list)) {
            const char *name = json_string_value(item);
            const char *pointer = strf("/add/%s/%zu", *list, item_index);

            if (text_blank(name))
                return fail_field(&req->err, pointer, "A name must not be empty.");
            if (is_removed(json_get(req->body, "remove"), *list, name))
                return fail_field(&req->err, pointer, "\"%s\" is both added and removed.", name);
            if (text_is(*list, "mcp_tools") && !text_starts(name, "mcp_"))
                return fail_field(&req->err, pointer,
                                  "\"%s\" is no MCP tool: their names begin with mcp_.", name);
            if (!text_is(*list, "workflows") && !toolbox_knows(req->db, name))
                request_warn(req, "\"%s\" is stored, but there is no such tool to offer.", name);
        }
    }
    return count > 0 || fail_field(&req->err, "/add",
                                   "Name some skills, workflows or mcp_tools in \"add\" or "
                                   "\"remove\".");
}

static bool assign(struct request *req)
{
    json_t *changed = json_array();

    if (json_array_size(json_get(req->body, "agent_ids")) == 0)
        return fail_field(&req->err, "/agent_ids", "Choose at least one agent.");
    if (!check_names(req))
        return false;
    EACH (id, json_get(req->body, "agent_ids")) {
        json_t *agent = agent_get(req->db, json_string_value(id));
        if (!agent)
            return fail_field(&req->err, strf("/agent_ids/%zu", id_index),
                              "There is no agent \"%s\". No agent was changed.",
                              json_string_value(id));

        json_t *changes = changes_for(req->body, json_get(agent, "config"));
        if (json_object_size(changes) > 0) {
            if (!apply(req, agent, changes))
                return false;
            PUSH(changed, id);
        }
        warn_if_kept(req, agent);
    }
    return reply_ok(req, OBJECT(KV("changed", changed), KV("warnings", req->warnings)));
}

static const struct field list_fields[] = {
    {"skills", FIELD_LINES},
    {"workflows", FIELD_LINES},
    {"mcp_tools", FIELD_LINES, "One that ends in * stands for all that begin so."},
    {NULL},
};

static const struct field assign_fields[] = {
    {"agent_ids", FIELD_LINES, .required = true},
    {"add", FIELD_OBJECT, .fields = list_fields},
    {"remove", FIELD_OBJECT, .fields = list_fields},
    {NULL},
};

static const struct field assigned_fields[] = {
    STATUS_FIELD,
    {"changed", FIELD_LINES, "The agents that were not so already.", .required = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route assign_routes[] = {
    {"POST", "/v1/skills/assign", "assign_skills", "Give skills to many agents, or take them away.",
     .body = assign_fields, .reply = assigned_fields, .handle = assign},
    {NULL},
};
