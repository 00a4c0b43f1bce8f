/* team.c - the agents of an export, their procedures, notes and schedules, and swarm.json. */
#include <string.h>

#include "handlers/export/export.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/jobs.h"
#include "sql/store/passages.h"
#include "sql/store/sources.h"
#include "sql/store/templates.h"
#include "sql/store/workflows.h"

#define MOST_NOTES 1000
#define MOST_SCHEDULES 20

#define SLOT_MEMBERS                                                                               \
    NAMES("provider", "model_id", "system_prompt", "temperature", "top_p", "top_k", "max_tokens",  \
          "max_turns", "reasoning_depth", "act_threshold", "modality", "skills", "workflows",      \
          "mcp_tools")
#define CONFIG_MEMBERS                                                                             \
    NAMES("description", "skills", "workflows", "mcp_tools", "requires_oversight", "category",     \
          "theme_color", "voice_id", "voice_engine", "active_model_slot")
#define JOB_MEMBERS                                                                                \
    NAMES("name", "agent_id", "prompt", "cron_expr", "timezone", "budget_usd", "budget_tokens",    \
          "budget_secs", "expect", "overlap", "missed", "max_failures", "deliver_folder")

/* As members_copy, but without nulls. */
static json_t *copy_set(json_t *into, const json_t *from, const char *const *names)
{
    for (; *names; names++)
        if (json_get(from, *names))
            PUT(into, *names, json_get(from, *names));
    return into;
}

static bool is_member(const struct exporting *out, const char *agent)
{
    return agent && json_holds(json_get(out->cluster, "members"), agent);
}

static void use_workflow(struct exporting *out, const char *name)
{
    if (text_starts(name, WORKFLOWS_FOLDER "/"))
        name += strlen(WORKFLOWS_FOLDER "/");
    if (text_ends(name, ".md"))
        name = text_copy(name, strlen(name) - strlen(".md"));
    PUT(out->workflows, name, name);
}

/* Of an agent's config, or of one of its slots. */
static void note_uses(struct exporting *out, const json_t *holder)
{
    for (const char *const *list = NAMES("skills", "mcp_tools"); *list; list++)
        EACH (skill, json_get(holder, *list))
            PUT(out->skills, json_string_value(skill), skill);
    EACH (name, json_get(holder, "workflows"))
        use_workflow(out, json_string_value(name));
}

/* Keys, addresses, rate limits and the like belong to this engine's accounts, not to the team. */
static void note_slot_rest(struct exporting *out, const char *agent, size_t number,
                           const json_t *slot)
{
    json_t *rest = members_without(members_without(slot, SLOT_MEMBERS), NAMES("connector_configs"));
    json_t *names = json_array();
    const char *name;
    json_t *value;

    json_object_foreach (rest, name, value)
        PUSH(names, text_is(name, "key") ? "api_key" : name);
    if (json_array_size(names) > 0)
        export_leave_out(out, "Of %s's slot %zu: %s.", agent, number, json_join(names, ", "));
}

static json_t *agent_file(struct exporting *out, const json_t *agent)
{
    static const char *const slot_names[] = {"model_config", "model_config2", "model_config3"};
    const char *name = json_str(agent, "name");
    const json_t *config = json_get(agent, "config");
    json_t *file = copy_set(json_object(), agent, NAMES("id", "name", "role", "department"));

    copy_set(file, config, CONFIG_MEMBERS);
    copy_set(file, agent, NAMES("budget_tokens", "reset_period"));
    PUT(file, "budget_usd", json_get(agent, "budget_usd")); /* null means no cap */
    note_uses(out, config);
    for (size_t i = 0; i < COUNT(slot_names); i++) {
        const json_t *slot = json_array_get(json_get(config, "slots"), i);

        if (!json_is_object(slot))
            continue;
        PUT(file, slot_names[i], copy_set(json_object(), slot, SLOT_MEMBERS));
        note_uses(out, slot);
        note_slot_rest(out, name, i + 1, slot);
    }
    if (json_array_size(connectors_of(config)) > 0)
        export_leave_out(out, "The folders that %s is connected to.", name);
    return file;
}

static json_t *roster_of(struct exporting *out)
{
    json_t *roster = json_array();

    EACH (id, json_get(out->cluster, "members")) {
        const json_t *agent = agent_get(out->db, json_string_value(id));
        const char *above = json_str(json_get(agent, "config"), "reports_to");
        const char *path = strf("agents/%s.json", json_string_value(id));

        export_json(out, path, agent_file(out, agent));
        PUSH(roster, OBJECT(KV("id", id), KV("path", path),
                            KV("supervisor", is_member(out, above) ? above : NULL)));
        if (!text_blank(above) && !is_member(out, above))
            export_leave_out(out, "That %s reports to %s, who is not in this cluster.",
                             json_str(agent, "name"), above);
    }
    return roster;
}

/* Returns their paths. */
static json_t *add_workflows(struct exporting *out)
{
    json_t *paths = json_array();

    EACH (name, json_values(out->workflows)) {
        struct error why;
        const char *text = workflow_read(json_string_value(name), &why);
        const char *path = strf("workflows/%s.md", json_string_value(name));

        if (!text) {
            export_leave_out(out, "The procedure %s. %s", json_string_value(name), why.detail);
            continue;
        }
        export_text(out, path, text);
        PUSH(paths, path);
    }
    return paths;
}

static json_t *schedules_of(struct exporting *out)
{
    json_t *schedules = json_array();

    EACH (job, jobs_list(out->db)) {
        const char *name = json_str(job, "name");
        const char *agent = json_str(job, "agent_id");
        const char *home = text_or(json_str(job, "cluster_id"), agent_cluster(out->db, agent));

        if (!text_is(home, json_str(out->cluster, "id")))
            continue;
        if (json_get(job, "workflow_id") || !is_member(out, agent)) {
            export_leave_out(out, "The schedule \"%s\", which runs %s.", name,
                             is_member(out, agent) ? "a saved workflow"
                                                   : "an agent of another cluster");
            continue;
        }
        if (json_array_size(schedules) == MOST_SCHEDULES) {
            export_leave_out(out, "The schedule \"%s\", since a template may have %d.", name,
                             MOST_SCHEDULES);
            continue;
        }
        PUSH(schedules, copy_set(json_object(), job, JOB_MEMBERS));
        if (json_array_size(json_get(job, "standing_approvals")) > 0)
            export_leave_out(out, "The standing approvals of the schedule \"%s\".", name);
        if (!text_blank(json_str(job, "deliver_email")) || json_bool(job, "deliver_discord"))
            export_leave_out(out, "The messages that the schedule \"%s\" sends.", name);
    }
    return schedules;
}

static void add_knowledge(struct exporting *out)
{
    const json_t *asked = json_get(out->options, "knowledge");
    const json_t *notes =
        passages_noted(out->db, SCOPE_CLUSTER, json_str(out->cluster, "id"), MOST_NOTES + 1);
    json_t *entries = json_array();
    size_t untrusted = 0;

    if (json_array_size(notes) == 0)
        return;
    if (asked ? !json_is_true(asked) : json_bool(out->cluster, "private")) {
        export_leave_out(out, "The cluster's notes%s.", asked ? "" : ", since it is private");
        return;
    }
    EACH (note, notes) {
        if (note_index == MOST_NOTES)
            export_leave_out(out, "All but the cluster's latest %d notes.", MOST_NOTES);
        else if (json_bool(note, "untrusted") && json_get(note, "mission_id"))
            untrusted++;
        else
            PUSH(entries, OBJECT(KV("text", json_get(note, "text"))));
    }
    if (untrusted > 0)
        export_leave_out(out, "Notes that agents made after reading what strangers wrote: %zu.",
                         untrusted);
    export_json(out, "knowledge.json", json_reversed(entries));
}

/* The task that its own template offered, for as long as its agent is in the team. */
static void keep_first_task(struct exporting *out, json_t *swarm, const json_t *task)
{
    if (!is_member(out, json_str(task, "agent_id")))
        return;
    PUT(swarm, "first_task", members_without(task, NAMES("cluster_id")));
}

bool export_team(struct exporting *out, struct error *err)
{
    const json_t *cluster = out->cluster;
    const json_t *origin = json_get(template_get(out->db, json_str(cluster, "id")), "preview");
    json_t *swarm = copy_set(json_object(), cluster, NAMES("id", "name"));
    json_t *servers = json_array();

    if (json_array_size(json_get(cluster, "members")) == 0)
        return fail(err, ERR_CONFLICT, "Cluster \"%s\" has no agents, and a template needs one.",
                    json_str(cluster, "id"));

    /* A cluster that came from a template keeps what only the template could say. */
    EACH (workflow, json_get(origin, "workflows"))
        use_workflow(out, json_str(workflow, "name"));
    EACH (script, json_get(origin, "scripts"))
        PUT(out->skills, json_str(script, "name"), json_get(script, "name"));
    EACH (server, json_get(origin, "mcp_servers"))
        PUSH(servers, json_get(server, "id"));
    EACH (name, json_get(out->options, "workflows")) {
        if (!workflow_read(json_string_value(name), err))
            return false;
        use_workflow(out, json_string_value(name));
    }

    PUT(swarm, "version", "1.0.0");
    copy_set(swarm, cluster, NAMES("description"));
    copy_set(swarm, origin, NAMES("version", "author", "industry", "company_size", "tags"));
    copy_set(swarm, out->options, NAMES("version", "author", "industry", "company_size", "tags"));
    PUT(swarm, "initial_agent", json_get(cluster, "lead"));
    PUT(swarm, "roster", roster_of(out));
    PUT(swarm, "global_workflows", add_workflows(out));
    PUT(swarm, "required_mcps", "mcps.json");
    PUT(swarm, "cluster",
        copy_set(json_object(), cluster,
                 NAMES("department", "private", "budget_usd", "budget_tokens", "reset_period")));
    PUT(swarm, "schedules", schedules_of(out));
    keep_first_task(out, swarm, json_get(origin, "first_task"));
    export_json(out, "swarm.json", swarm);
    export_tools(out, servers);
    add_knowledge(out);
    return true;
}
