/* plan_agents.c - fits a template's agents to this engine: their ids, models and tools. */
#include <string.h>

#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "handlers/templates/plan.h"
#include "handlers/templates/read.h"
#include "lib/bundle.h"
#include "lib/money.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/agents.h"
#include "sql/store/governance.h"
#include "sql/store/models.h"
#include "sql/store/providers.h"
#include "sql/store/routes.h"
#include "sql/store/workflows.h"

#define MOST_ID_BYTES 64

/* Delegation finds an agent by its name too, and two ids name routes. */
static bool is_taken(const struct planning *planning, const json_t *ids, const char *id)
{
    return agent_named(planning->req->db, id) || json_holds(ids, id) || agent_id_names_route(id);
}

static void choose_ids(struct planning *planning)
{
    json_t *entries = json_object(), *ids = json_array();

    EACH (agent, json_get(planning->template, "agents")) {
        const char *name = json_str(agent, "id"), *id = name;
        const json_t *old = json_get(json_get(planning->before, "agents"), name);
        bool stands = planned_agent(planning->req->db, old) != NULL;

        for (int tries = 1; !stands && is_taken(planning, ids, id); tries++)
            id = planned_name(planning, name, tries, MOST_ID_BYTES);
        if (id != name)
            request_warn(planning->req, "The agent %s is installed as %s, since that id is in use.",
                         name, id);
        PUT(entries, name, stands ? json_deep_copy(old) : OBJECT(KV("id", id)));
        PUSH(ids, json_get(json_get(entries, name), "id"));
    }
    PUT(planning->made, "agents", entries);
}

/* The slot for a model, if this provider is known to have it and the team may call it. */
static json_t *served(const struct planning *planning, const json_t *provider, const char *model)
{
    struct db *db = planning->req->db;
    const char *id = json_str(provider, "id");
    json_t *slot = OBJECT(KV("provider", id), KV("model_id", model));
    struct error ignored;

    if (!id || !(model_find(db, id, model) || text_is(json_str(provider, "default_model"), model)))
        return NULL;

    const json_t *route = route_resolve_in(db, planning->cluster, slot, &ignored);
    bool private = json_bool(json_get(planning->template, "cluster"), "private");
    return route && (!private || json_bool(route, "local")) ? slot : NULL;
}

/* The provider that is named is often wrong, and the right one may be a prefix: "groq:llama3". */
static json_t *find_model(const struct planning *planning, const char *word, const char *model)
{
    struct db *db = planning->req->db;
    const char *colon = strchr(model, ':');
    const json_t *prefixed =
        colon ? provider_named(db, text_copy(model, (size_t)(colon - model))) : NULL;
    json_t *slot = word ? served(planning, provider_named(db, word), model) : NULL;

    if (!slot && prefixed)
        slot = served(planning, prefixed, colon + 1);
    EACH (provider, providers_list(db)) {
        slot = slot ? slot : served(planning, provider, model);
        slot = slot || !colon ? slot : served(planning, provider, colon + 1);
    }
    return slot;
}

static void fit_model(struct planning *planning, json_t *slot)
{
    const char *wanted = json_str(slot, "model_id");
    const json_t *found = wanted ? find_model(planning, json_str(slot, "provider"), wanted) : NULL;
    const char *sentence =
        strf("You do not have the model %s, so the engine's default is used.", text_or(wanted, ""));

    if (wanted && !found && !json_holds(planning->req->warnings, sentence))
        request_warn(planning->req, "%s", sentence);
    if (slot)
        json_merge(slot, found ? found : OBJECT(KV("provider", ""), KV("model_id", "")));
}

/* Takes "mcp_SERVER_TOOL", and in `mcp_tools` also "SERVER" and "SERVER:TOOL". */
static const char *server_tool(const struct planning *planning, const char *skill, bool loosely)
{
    const char *name;
    json_t *entry;

    json_object_foreach (json_get(planning->made, "servers"), name, entry) {
        const char *const forms[] = {strf("mcp_%s_", planned_server_name(name)),
                                     strf("mcp_%s_", name), strf("%s:", name)};

        if (loosely && text_is(skill, name))
            return strf("mcp_%s_*", json_str(entry, "id"));
        for (size_t i = 0; i < COUNT(forms) - !loosely; i++)
            if (text_starts(skill, forms[i]))
                return strf("mcp_%s_%s", json_str(entry, "id"), skill + strlen(forms[i]));
    }
    return NULL;
}

static json_t *fit_tools(const struct planning *planning, const json_t *agent, const char *member)
{
    json_t *fitted = json_array();

    EACH (each, json_get(agent, member)) {
        const char *skill = json_string_value(each);
        const char *own = server_tool(planning, skill, text_is(member, "mcp_tools"));

        own = own || tool_find(skill) ? own : planned_id(planning, "scripts", skill);
        if (!own && text_is(skill, "delegate"))
            own = tools[TOOL_SPAWN_SUBAGENT].name;
        if (!json_holds(fitted, text_or(own, skill)))
            PUSH(fitted, text_or(own, skill));
    }
    return fitted;
}

static json_t *fit_workflows(const struct planning *planning, const json_t *agent)
{
    json_t *fitted = json_array();

    EACH (each, json_get(agent, "workflows")) {
        const char *name = template_workflow_name(json_string_value(each));
        const char *own = planned_id(planning, "workflows", name);

        if (own || json_holds(workflows_list(), name))
            PUSH(fitted, text_or(own, name));
        else
            request_warn(planning->req,
                         "%s is installed without the workflow %s, which is missing.",
                         json_str(agent, "id"), name);
    }
    return fitted;
}

/* Its prompt and procedures still call its colleagues by their old ids, which are strangers'. */
static void introduce_colleagues(const struct planning *planning, json_t *body)
{
    json_t *renamed = json_array();
    bool delegates = false;
    const char *name;
    json_t *entry;

    for (size_t i = 0; i < TOOL_COUNT; i++)
        delegates |= (tools[i].place == TOOL_DELEGATES || i == TOOL_PLAN) &&
                     tool_is_granted(&tools[i], json_get(body, "skills"));
    json_object_foreach (json_get(planning->made, "agents"), name, entry)
        if (!text_is(name, json_str(entry, "id")))
            PUSH(renamed, strf("%s is the agent %s", name, json_str(entry, "id")));
    if (delegates && json_array_size(renamed) > 0)
        PUT(body, "system_prompt",
            text_trim(strf("%s\n\nIn your team, %s.",
                           text_or(json_str(body, "system_prompt"), json_str(body, "description")),
                           json_join(renamed, "; "))));
}

static json_t *body_of(struct planning *planning, const json_t *agent)
{
    json_t *body = members_without(json_deep_copy(agent), NAMES("id"));

    PUT(body, "reports_to", planned_id(planning, "agents", json_str(agent, "reports_to")));
    PUT(body, "skills", fit_tools(planning, agent, "skills"));
    PUT(body, "mcp_tools", fit_tools(planning, agent, "mcp_tools"));
    PUT(body, "workflows", fit_workflows(planning, agent));
    fit_model(planning, body);
    fit_model(planning, json_get(body, "model_config2"));
    fit_model(planning, json_get(body, "model_config3"));
    introduce_colleagues(planning, body);
    return body;
}

/* What an agent has when its template does not say. */
static json_t *unstated(struct db *db, const char *member)
{
    if (text_is(member, "budget_usd"))
        return JSON(money_to_usd(governed(db, SET_DEFAULT_AGENT_BUDGET)));
    return text_is(member, "reset_period") ? JSON("never") : json_null();
}

/* What the template has changed or dropped, but for what a person has changed too. */
static json_t *upgrade_of(struct planning *planning, const json_t *entry, const json_t *body)
{
    const char *const *lists = NAMES("skills", "mcp_tools", "workflows");
    struct db *db = planning->req->db;
    const json_t *now = edits_agent_view(planned_agent(db, entry));
    json_t *old = json_get(entry, "body"), *wanted = planned_difference(body, old), *value;
    const char *name;

    json_object_foreach (old, name, value)
        if (!json_object_get(body, name))
            PUT(wanted, name, unstated(db, name));
    if (json_get(wanted, "provider") || json_get(wanted, "model_id"))
        members_copy(wanted, body, NAMES("provider", "model_id"));

    json_t *changes = edits_spare(planning, strf("agent %s", json_str(entry, "id")),
                                  members_without(wanted, lists), now, entry);
    for (; *lists; lists++)
        if (json_get(wanted, *lists))
            PUT(changes, *lists,
                edits_merge_list(json_get(now, *lists), json_get(old, *lists),
                                 json_get(body, *lists)));
    return changes;
}

static void plan_agent(struct planning *planning, const json_t *agent)
{
    const char *name = json_str(agent, "id");
    json_t *entry = json_get(json_get(planning->made, "agents"), name);
    const json_t *old = json_get(entry, "body");
    json_t *body = body_of(planning, agent);
    json_t *changes =
        old ? upgrade_of(planning, entry, body)
            : json_merge(OBJECT(KV("budget_usd", unstated(planning->req->db, "budget_usd"))), body);

    PUT(entry, "body", body);
    if (json_object_size(changes) == 0)
        return;
    PUSH(json_get(planning->plan, "agents"),
         OBJECT(KV("name", name), KV("id", json_get(entry, "id")), KV("body", changes),
                KV("is_new", json_boolean(!old))));
    planned_change(
        planning, old ? "Changes" : "Adds", "agent",
        old ? strf("%s: %s", json_str(entry, "id"), json_join(bundle_paths(changes), ", "))
            : json_str(entry, "id"));
}

/* Superiors come first, since an agent can report only to one that is there. */
bool plan_agents(struct planning *planning)
{
    const json_t *agents = json_get(planning->template, "agents");
    json_t *done = json_array();
    const char *name;
    json_t *old;

    choose_ids(planning);
    for (size_t before = SIZE_MAX; json_array_size(done) != before;) {
        before = json_array_size(done);
        EACH (agent, agents) {
            const char *above = json_str(agent, "reports_to");

            if (json_holds(done, json_str(agent, "id")) || (above && !json_holds(done, above)))
                continue;
            plan_agent(planning, agent);
            PUSH(done, json_get(agent, "id"));
        }
    }
    EACH (agent, agents)
        if (!json_holds(done, json_str(agent, "id")))
            return fail(&planning->req->err, ERR_INVALID,
                        "The supervisors above the agent %s form a cycle.", json_str(agent, "id"));
    json_object_foreach (json_get(planning->before, "agents"), name, old) {
        if (planned_id(planning, "agents", name) || !planned_agent(planning->req->db, old))
            continue;
        PUSH(json_get(planning->plan, "gone_agents"), json_get(old, "id"));
        planned_change(planning, "Removes", "agent", json_str(old, "id"));
    }
    return true;
}
