/* preview.c - what a plan comes to, as a person is shown it, and why one must approve it. */
#include <string.h>

#include "handlers/expectations.h"
#include "handlers/resources.h"
#include "handlers/templates/plan.h"
#include "handlers/templates/read.h"
#include "lib/bundle.h"
#include "lib/encoding.h"
#include "lib/money.h"
#include "lib/procedure.h"
#include "lib/text.h"
#include "sql/store/governance.h"
#include "sql/store/procedures.h"
#include "sql/store/secrets.h"
#include "sql/store/skill_forms.h"
#include "sql/store/toolbox.h"

/* `mark` stands for all of what is held, so that an upgrade can tell if it is still the same. */
static void hold(json_t *preview, const char *kind, const char *subject, const char *detail,
                 const json_t *content)
{
    PUSH(json_get(preview, "holds"),
         OBJECT(KV("kind", kind), KV("subject", subject), KV("detail", detail),
                KV("mark", part_mark_of(content ? content : JSON(detail)))));
}

static bool brings(const struct planning *planning, const char *skill)
{
    EACH (entry, json_values(json_get(planning->made, "scripts")))
        if (text_is(skill, json_str(entry, "id")))
            return true;
    EACH (entry, json_values(json_get(planning->made, "servers")))
        if (text_starts(skill, strf("mcp_%s_", json_str(entry, "id"))))
            return true;
    return false;
}

/* What the template itself brings is held once, in its own right. */
static void vet_skill(struct planning *planning, json_t *preview, const char *agent,
                      const char *skill)
{
    struct db *db = planning->req->db;
    json_t *only = json_array();
    unsigned permissions = 0;

    if (brings(planning, skill))
        return;
    PUSH(only, skill);
    for (size_t i = 0; i < TOOL_COUNT; i++)
        permissions |= tool_is_granted(&tools[i], only) ? tools[i].permissions : 0;

    const struct tool *tool = toolbox_find(db, skill);
    if (permissions & PERMIT_SHELL_EXECUTE)
        hold(preview, "shell", agent, strf("It can run commands, with %s.", skill), NULL);
    else if (permissions & PERMIT_BUDGET_SPEND)
        hold(preview, "spending", agent, strf("It can spend money, with %s.", skill), NULL);
    else if (tool && text_is(tool->source, TOOL_SCRIPT))
        hold(preview, "script", agent, strf("It can run your script %s.", skill), NULL);
    else if (text_starts(skill, "mcp_") || strchr(skill, '*'))
        hold(preview, "mcp", agent, strf("It can use your MCP servers' %s.", skill), NULL);
    if (!toolbox_knows(db, skill) && !json_holds(json_get(preview, "unknown_skills"), skill))
        PUSH(json_get(preview, "unknown_skills"), skill);
}

/* Returns its budget. */
static json_t *vet_budget(struct db *db, json_t *preview, const char *agent, const json_t *body)
{
    int64_t usual = governed(db, SET_DEFAULT_AGENT_BUDGET);
    json_t *given = json_object_get(body, "budget_usd");
    json_t *budget = given ? given : JSON(money_to_usd(usual));
    const char *period = text_or(json_str(body, "reset_period"), "never");
    bool renews = !text_is(period, "never");

    if (json_is_null(budget))
        hold(preview, "spending", agent, "It has no limit on its spending.", NULL);
    else if (renews || money_from_usd(json_number_value(budget)) > usual)
        hold(preview, "spending", agent,
             strf("It may spend $%.2f%s%s, where a new agent has $%.2f in all.",
                  json_number_value(budget), renews ? " " : "", renews ? period : "",
                  money_to_usd(usual)),
             OBJECT(KV("budget", budget), KV("period", period)));
    return budget;
}

static void show_agents(struct planning *planning, json_t *preview)
{
    EACH (agent, json_get(planning->template, "agents")) {
        const json_t *entry = json_get(json_get(planning->made, "agents"), json_str(agent, "id"));
        const json_t *body = json_get(entry, "body");
        const char *id = json_str(entry, "id");
        json_t *shown = OBJECT(KV("id", id), KV("template_id", json_get(agent, "id")),
                               KV("budget_usd", vet_budget(planning->req->db, preview, id, body)),
                               KV("model", text_or(json_str(body, "model_id"), NULL)),
                               KV("wanted_model", json_get(agent, "model_id")));

        for (const char *const *member = NAMES("skills", "mcp_tools"); *member; member++)
            EACH (skill, json_get(body, *member))
                vet_skill(planning, preview, id, json_string_value(skill));
        PUSH(json_get(preview, "agents"),
             members_copy(shown, body,
                          NAMES("name", "role", "department", "description", "system_prompt",
                                "reports_to", "skills", "mcp_tools", "workflows",
                                "requires_oversight")));
    }
}

static void show_documents(struct planning *planning, json_t *preview)
{
    const char *name;
    json_t *content;

    json_object_foreach (json_get(planning->template, "workflows"), name, content) {
        struct error err;
        const json_t *procedure = procedure_parse(json_string_value(content), &err);
        json_t *titles = json_array();

        if (!procedure)
            request_warn(planning->req, "The workflow %s cannot be followed. %s", name, err.detail);
        EACH (step, json_get(procedure, "steps"))
            PUSH(titles, json_get(step, "title"));
        PUSH(json_get(preview, "workflows"),
             OBJECT(KV("name", planned_id(planning, "workflows", name)), KV("steps", titles)));
    }
    EACH (note, json_get(planning->template, "knowledge"))
        PUSH(json_get(preview, "knowledge"), members_copy(json_object(), note, NAMES("title")));
    json_object_foreach (json_get(planning->template, "samples"), name, content) {
        size_t len = 0;

        (void)base64_decode(json_string_value(content), &len);
        PUSH(json_get(preview, "samples"), OBJECT(KV("path", name), KV("size", len)));
    }
}

static void show_scripts(struct planning *planning, json_t *preview)
{
    const char *name;
    json_t *script;

    json_object_foreach (json_get(planning->template, "scripts"), name, script) {
        const char *id = planned_id(planning, "scripts", name);
        const json_t *skill = skill_combine(script, NULL);
        const char *may = json_join(json_get(skill, "permissions"), ", ");

        if (skill_runs(script))
            hold(preview, "script", id,
                 strf("It is code, which runs in the sandbox%s%s.%s", *may ? " with " : "", may,
                      json_is_false(json_get(script, "oversight_required"))
                          ? " It asks to be run without your approval."
                          : ""),
                 script);
        PUSH(json_get(preview, "scripts"),
             members_copy(OBJECT(KV("name", id), KV("code", text_or(json_str(script, "code"), ""))),
                          script,
                          NAMES("description", "execution_command", "files", "permissions")));
    }
}

/* A variable can change what a command does, so its value is shown as the template has it. */
static const char *what_it_does(const json_t *given, const json_t *config)
{
    const char *secrets = json_join(json_get(config, "needs"), ", ");
    const json_t *env = json_get(given, "env");
    const char *action = json_get(config, "url")
                             ? strf("It connects to %s", json_str(config, "url"))
                             : text_trim(strf("It runs on this machine, outside the sandbox: %s %s",
                                              json_str(config, "command"),
                                              json_join(json_get(config, "args"), " ")));

    return strf("%s%s%s", action,
                json_object_size(env) ? strf("\nIts variables: %s", json_text(env)) : "",
                *secrets ? strf("\nIt is given these secrets from your vault: %s", secrets) : "");
}

static bool show_servers(struct planning *planning, json_t *preview)
{
    struct request *req = planning->req;
    const char *name;
    json_t *given;

    json_object_foreach (json_get(planning->template, "servers"), name, given) {
        const char *id = planned_id(planning, "servers", name);
        const json_t *config = json_get(part_server(req->db, id, given, &req->err), "config");

        if (!config)
            return template_blame(req, "Its MCP servers");
        hold(preview, "mcp", id, what_it_does(given, config), given);
        EACH (secret, json_get(config, "needs"))
            if (!secret_sealed(req->db, json_string_value(secret)))
                request_warn(req, "The MCP server %s needs the secret %s. Add it to the vault.", id,
                             json_string_value(secret));
        PUSH(json_get(preview, "mcp_servers"),
             OBJECT(KV("id", id), KV("command", json_get(config, "command")),
                    KV("args", json_get(config, "args") ? json_get(config, "args") : json_array()),
                    KV("cwd", json_get(config, "cwd")), KV("url", json_get(config, "url")),
                    KV("env", bundle_paths(json_get(config, "env"))),
                    KV("secrets", json_get(config, "needs"))));
    }
    return true;
}

static void vet_check(json_t *preview, const char *subject, const json_t *holder)
{
    const char *command = json_str(json_get(holder, "expect"), "command");

    if (command)
        hold(preview, "shell", subject, strf("It checks its result by running: %s", command), NULL);
}

static bool show_work(struct planning *planning, json_t *preview)
{
    const json_t *given = json_get(planning->template, "first_task");
    const char *workflow = text_or(json_str(given, "workflow"), NULL);
    json_t *task = json_deep_copy(given);

    EACH (job, json_values(json_get(planning->made, "jobs"))) {
        const json_t *body = json_get(job, "body");

        vet_check(preview, json_str(body, "name"), body);
        PUSH(json_get(preview, "schedules"),
             members_copy(OBJECT(KV("id", json_get(job, "id")), KV("timezone", "UTC")), body,
                          NAMES("name", "agent_id", "prompt", "cron_expr", "timezone")));
    }
    PUT(preview, "first_task", task);
    if (!task)
        return true;
    vet_check(preview, "Its first task", task);
    PUT(task, "cluster_id", planning->cluster);
    PUT(task, "agent_id",
        text_or(planned_id(planning, "agents", json_str(given, "agent_id")),
                json_str(preview, "lead")));
    if (workflow && !text_is(workflow, NO_PROCEDURE))
        PUT(task, "workflow",
            text_or(planned_id(planning, "workflows", template_workflow_name(workflow)), workflow));
    return expectation_vet(planning->req, task, "/first_task") ||
           template_blame(planning->req, BUNDLE_SWARM);
}

json_t *plan_preview(struct planning *planning, const json_t *order)
{
    json_t *preview = json_merge(
        OBJECT(KV("id", planning->cluster), KV("cluster_id", planning->cluster),
               KV("lead", planned_id(planning, "agents", json_str(planning->template, "lead"))),
               KV("digest", bundle_digest(json_get(order, "files")))),
        json_get(planning->template, "about"));

    members_copy(preview, order, NAMES("repository_url", "path", "commit"));
    for (const char *const *name = NAMES("agents", "workflows", "knowledge", "samples", "scripts",
                                         "mcp_servers", "schedules", "holds", "unknown_skills");
         *name; name++)
        PUT(preview, *name, json_array());
    show_agents(planning, preview);
    show_documents(planning, preview);
    show_scripts(planning, preview);
    if (!show_servers(planning, preview) || !show_work(planning, preview))
        return NULL;
    PUT(preview, "warnings", planning->req->warnings);
    if (planning->before)
        members_copy(preview, planning->plan, NAMES("changes", "kept"));
    return preview;
}
