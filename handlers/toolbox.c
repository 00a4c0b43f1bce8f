/* toolbox.c - /v1/skills/mcp-tools: every tool, whatever its source, and trying one. A try is a
 * mission (the store's trials.h), so all that binds an agent's call binds it too. */
#include "sql/store/toolbox.h"

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/agents.h"
#include "sql/store/clusters.h"
#include "sql/store/governance.h"
#include "sql/store/tool_stats.h"
#include "sql/store/trials.h"

#define TOOLS_PATH "/v1/skills/mcp-tools"
#define MOST_TASK_BYTES 400

static const char *category_of(const struct tool *tool)
{
    static const char *const by_place[] = {
        [TOOL_IN_WORKER] = "files",   [TOOL_ON_LOOP] = "outside",      [TOOL_IN_RUN] = "mission",
        [TOOL_IN_KEEPER] = "mission", [TOOL_DELEGATES] = "delegation",
    };

    if (tool->source)
        return text_or(json_str(tool->definition, "category"), tool->source);
    if (tool->reads_any)
        return by_place[TOOL_IN_WORKER];
    return tool->runs_code ? "code" : by_place[tool->place];
}

/* Why a call would wait for a person; NULL if it would not. */
static const char *why_ask(struct db *db, const struct tool *tool, bool overseen)
{
    return tool_why_ask(tool, policy_of(db, tool), governed(db, SET_AUTO_APPROVE_SAFE_SKILLS),
                        overseen);
}

static json_t *view(struct db *db, const struct tool *tool, const json_t *agents)
{
    const char *policy = policy_of(db, tool) == POLICY_DENY ? "deny"
                         : why_ask(db, tool, false)         ? "prompt"
                                                            : "allow";
    json_t *holders = json_array();

    EACH (agent, agents)
        if (tool_is_granted(tool, json_get(agent, "skills")))
            PUSH(holders, json_get(agent, "id"));
    return OBJECT(KV("name", tool->name), KV("alias", tool->alias),
                  KV("description", tool->summary),
                  KV("input_schema", json_get(tool_declaration(tool), "parameters")),
                  KV("source", text_or(tool->source, "builtin")),
                  KV("owner", tool->source ? toolbox_owner(db, tool->name) : NULL),
                  KV("category", category_of(tool)), KV("policy", policy),
                  KV("always_asks", tool_always_asks(tool)),
                  KV("automatic", json_boolean(tool->place == TOOL_IN_RUN)),
                  KV("agent_ids", holders), KV("stats", tool_stats_of(db, tool->name)));
}

static bool list(struct request *req)
{
    json_t *agents = agents_list(req->db, 0, agents_count(req->db));
    json_t *views = json_array();

    EACH (agent, agents)
        PUT(agent, "skills", agent_skills(agent));
    for (const struct tool **tool = toolbox_all(req->db); *tool; tool++)
        PUSH(views, view(req->db, *tool, agents));
    return reply_json(req, views);
}

/* The same one whatever the tool, so that one try finds the file that another wrote. */
static const char *usual_agent(struct db *db)
{
    const json_t *available = agents_available(db);

    EACH (agent, available)
        if (!agent_is_overseen(db, json_str(agent, "id")))
            return json_str(agent, "id");
    return json_str(json_array_get(available, 0), "id");
}

static json_t *find_caller(struct request *req)
{
    const char *named = json_str(req->query, "agent_id");
    const char *cluster = json_str(req->query, "cluster_id");
    json_t *agent = agent_for_work(req->db, named ? named : usual_agent(req->db));

    if (!agent && named)
        fail_field(&req->err, "/agent_id", "There is no agent \"%s\".", named);
    else if (!agent)
        fail(&req->err, ERR_CONFLICT, "A call needs an agent to make it. Create or resume one.");
    else if (cluster && !cluster_get(req->db, cluster))
        fail_field(&req->err, "/cluster_id", "There is no cluster \"%s\".", cluster);
    else
        return agent;
    return NULL;
}

static bool check_call(struct request *req, const struct tool *tool, const json_t *agent)
{
    const char *why = why_ask(req->db, tool, agent_is_overseen(req->db, json_str(agent, "id")));

    if (tool->place == TOOL_IN_RUN)
        return fail(&req->err, ERR_BAD_REQUEST,
                    "%s reads a run's earlier output, so it cannot be called alone.", tool->name);
    if (policy_of(req->db, tool) == POLICY_DENY)
        return fail(&req->err, ERR_FORBIDDEN, "The operator's policy denies %s.", tool->name);
    if (why && !json_bool(req->query, "ask"))
        return fail(&req->err, ERR_FORBIDDEN, "%s Add ?ask=true to ask for it.", why);
    return tool_check(tool, req->body, &req->err) != NULL;
}

static const char *start(struct request *req, const struct tool *tool, const char *hash)
{
    const json_t *agent = find_caller(req);

    if (!agent || !check_call(req, tool, agent))
        return NULL;

    /* A helper inherits its parent's tools, so an agent that may delegate keeps them all. */
    bool as_it_is = tool->place == TOOL_DELEGATES && tool_is_granted(tool, agent_skills(agent));
    const json_t *call = OBJECT(KV("name", tool->name), KV("arguments", req->body));
    const struct task_extras extras = {.request_hash = hash,
                                       .enclosed = OBJECT(KV("only_call", call)),
                                       .lent_skill = as_it_is ? NULL : tool->name};
    int64_t room = max64(governed(req->db, SET_MAX_TASK_LENGTH) - (int64_t)sizeof "…", 0);
    const char *message = strf("Call %s with %s", tool->name, json_text(req->body));

    req->body = OBJECT(KV("name", strf("Try %s", tool->name)), KV(TRIAL_OPTION, tool->name),
                       KV("message", text_clip(message, (size_t)min64(room, MOST_TASK_BYTES))),
                       KV("cluster_id", json_get(req->query, "cluster_id")));
    return task_start(req, agent, &extras);
}

static bool accepted(struct request *req, const char *status, const char *id)
{
    const char *path = resource_path(MISSIONS_PATH, id);

    req->reply.status = HTTP_ACCEPTED;
    reply_header(req, "Location", path);
    return reply_json(req, OBJECT(KV("status", status), KV("mission_id", id),
                                  KV("message", strf("The result will be at %s.", path)),
                                  KV("_links", mission_links(id))));
}

static bool execute(struct request *req)
{
    const char *name = request_param(req, "name");
    const struct tool *tool = toolbox_find(req->db, name);
    const char *hash = task_hash(req, strf("try %s %s", name, json_text(req->query)));
    const char *id;

    if (!task_find_repeat(req, hash, &id))
        return false;
    if (!id && !tool)
        return fail(&req->err, ERR_NOT_FOUND, "There is no tool \"%s\". GET %s lists them.",
                    text_clip(name, 200), TOOLS_PATH);
    if (!id)
        id = start(req, tool, hash);
    if (!id)
        return false;

    reply_header(req, "X-Mission-Id", id);
    if (json_bool(req->query, "ask"))
        return accepted(req, "accepted", id);
    if (tool && tool->place == TOOL_DELEGATES)
        return accepted(req, "delegated", id);
    return reply_later(req, strf(TOPIC_TRIAL "%s", id));
}

static const struct field stats_fields[] = {
    {"invocations", FIELD_INT, "Calls that started and have ended.", .required = true},
    {"success_count", FIELD_INT, .required = true},
    {"failure_count", FIELD_INT, .required = true},
    {"avg_latency_ms", FIELD_INT, "Not counting the wait for approval.", .required = true},
    {NULL},
};

static const struct field tool_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"alias", FIELD_LINE, "Another name for it.", .nullable = true},
    {"description", FIELD_TEXT, "What the model is told of it."},
    {"input_schema", FIELD_OBJECT, "Its arguments, as JSON Schema.", .required = true},
    {"source", FIELD_LINE, .choices = CHOICES("builtin", TOOL_SCRIPT, TOOL_GUIDE, TOOL_MCP),
     .required = true},
    {"owner", FIELD_LINE, "The skill or the server that added it.", .nullable = true},
    {"category", FIELD_LINE, .required = true},
    {"policy", FIELD_LINE, "What a call meets now.", .choices = CHOICES("allow", "prompt", "deny"),
     .required = true},
    {"always_asks", FIELD_BOOL, "Whether every call needs approval."},
    {"automatic", FIELD_BOOL, "Runs get it when they need it. It cannot be assigned or tried."},
    {"agent_ids", FIELD_LINES, "The agents that have it."},
    {"stats", FIELD_OBJECT, .fields = stats_fields, .required = true},
    {NULL},
};

static const struct field try_fields[] = {
    {"agent_id", FIELD_ID, "Who makes the call. Otherwise the first agent that is not overseen."},
    {"cluster_id", FIELD_ID, "Whose workspace to use. Otherwise the agent's."},
    {"ask", FIELD_BOOL, "Answer 202 at once, and ask for approval if the call needs it."},
    {NULL},
};

static const struct field result_fields[] = {
    STATUS_FIELD,
    {"output", FIELD_TEXT, "Not in a 202."},
    {"mission_id", FIELD_LINE, .required = true},
    {NULL},
};

const struct route toolbox_routes[] = {
    {"GET", TOOLS_PATH, "describe_tools", "List every tool, with its schema, policy and totals.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .gives = GIVES_LIST, .reply = tool_fields,
     .handle = list},
    {"POST", TOOLS_PATH "/{name}/execute", "try_tool", "Call a tool, with the body as arguments.",
     .audits_itself = true, .headers = task_headers, .query = try_fields, .takes = TAKES_ANY_JSON,
     .reply = result_fields, .may_defer = true, .handle = execute},
    {NULL},
};
