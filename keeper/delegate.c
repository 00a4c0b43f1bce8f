#include "keeper/delegate.h"

#include <string.h>

#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/agents.h"
#include "sql/store/governance.h"
#include "sql/store/journal.h"
#include "sql/store/missions.h"
#include "sql/store/planning.h"
#include "sql/store/plans.h"
#include "sql/store/reach.h"
#include "sql/store/toolbox.h"

#define MOST_NAME_BYTES 64

static const char *task_of(const json_t *arguments)
{
    return text_or(
        text_or(json_str(arguments, "directive"), json_str(arguments, "instruction")),
        text_or(json_str(arguments, "message"), json_str(arguments, "task_description")));
}

static void add_name(struct db *db, json_t *names, const char *name)
{
    if (text_blank(name))
        return;
    name = text_or(agent_named(db, text_trim(name)), text_trim(name));
    if (!json_holds(names, name))
        PUSH(names, name);
}

/* Those whom the call names, each once; nobody at all means one helper without a name. */
static json_t *names_of(struct db *db, const json_t *arguments)
{
    json_t *names = json_array();

    add_name(db, names,
             json_get(arguments, "directive") ? ALPHA_AGENT_ID : json_str(arguments, "agent_id"));
    EACH (name, json_get(arguments, "agent_ids"))
        add_name(db, names, json_string_value(name));
    if (json_array_size(names) == 0)
        PUSH(names, "");
    return names;
}

/* A helper has its parent's models, and no tool that its parent lacks. */
static json_t *helper_profile(struct db *db, const json_t *parent, const json_t *arguments)
{
    const json_t *wanted = json_get(arguments, "tools");
    const json_t *own = json_get(parent, "skills");
    const json_t *models = json_get(parent, "own") ? json_get(parent, "own") : parent;
    json_t *slots = json_deep_copy(json_get(models, "slots"));
    json_t *skills = json_array();

    EACH (skill, wanted ? wanted : own) {
        const struct tool *tool = wanted ? toolbox_find(db, json_string_value(skill)) : NULL;

        if (json_holds(own, json_string_value(skill)) || (tool && tool_is_granted(tool, own)))
            PUSH(skills, skill);
    }
    EACH (slot, slots)
        (void)json_object_del(slot, "system_prompt");
    return OBJECT(KV("role", text_or(json_str(arguments, "role"), "Specialist")),
                  KV("department", json_get(parent, "department")), KV("skills", skills),
                  KV("slots", slots), KV("first_slot", json_get(models, "first_slot")));
}

/* Fills in who the child is. */
static bool choose_agent(struct db *db, const struct run *parent, const char *name,
                         const json_t *arguments, struct new_run *child, struct error *err)
{
    const json_t *agent = agent_for_work(db, name);

    if (!agent && json_get(arguments, "directive"))
        return fail(err, ERR_NOT_FOUND, "There is no agent " ALPHA_AGENT_ID " to take directives.");
    if (!agent && json_get(arguments, "instruction"))
        return fail(err, ERR_NOT_FOUND, "There is no agent \"%s\". Give a colleague's id.",
                    text_clip(name, MOST_NAME_BYTES));
    if (agent && !reach_has_agent(db, name))
        return fail(err, ERR_FORBIDDEN,
                    "Agent %s is outside this mission's clusters. Choose another, or do the work "
                    "yourself.",
                    name);
    if (text_is(json_str(agent, "status"), "suspended"))
        return fail(err, ERR_CONFLICT, "Agent %s is paused. Choose another.", name);

    const json_t *lineage = run_lineage(db, parent);
    if (*name && json_holds(lineage, name))
        return fail(err, ERR_CONFLICT,
                    "That would be a cycle: %s is already in this chain (%s). Choose another "
                    "agent, or do the work yourself.",
                    name, json_join(lineage, " > "));

    const char *label = text_or(name, text_or(json_str(arguments, "role"), "helper"));
    child->ephemeral = !agent;
    child->agent_id = text_clip(label, MOST_NAME_BYTES);
    child->agent_name = agent ? json_str(agent, "name") : child->agent_id;
    child->payer_id = agent ? name : parent->payer_id;
    child->profile =
        agent ? agent_profile(agent) : helper_profile(db, run_profile(db, parent->id), arguments);
    return true;
}

static bool start_plan(struct db *db, const struct run *parent, json_t *start,
                       const json_t *arguments, struct error *err)
{
    const json_t *edited = planning_edited(db, json_str(start, "approval"));
    json_t *spec = planning_check(db, parent, edited ? edited : json_get(arguments, "steps"), err);

    if (!spec)
        return false;
    PUT(spec, "name", json_get(arguments, "goal"));
    PUT(spec, "edited", json_boolean(edited));
    PUT(start, "children", 1); /* the plan reports once, for all its steps */
    journal_append(db, parent, start);
    plan_start(db, parent, json_int(start, "call"), spec);
    return true;
}

bool delegate(struct db *db, const struct run *parent, json_t *start, const json_t *arguments,
              struct error *err)
{
    if (text_is(json_str(start, "name"), tools[TOOL_PLAN].name))
        return start_plan(db, parent, start, arguments, err);

    const json_t *names = names_of(db, arguments);
    const json_t *size = mission_size(db, parent->mission);
    size_t count = json_array_size(names);
    struct new_run *children = scope_alloc(count * sizeof *children);
    int64_t ephemeral = json_int(size, "ephemeral");
    const char *task = task_of(arguments);

    if (!governed_within(db, SET_MAX_SWARM_DEPTH, parent->depth + 1, "delegations in a chain",
                         err) ||
        !governed_within(db, SET_MAX_TASK_LENGTH, (int64_t)strlen(task), "bytes in a task", err) ||
        !governed_within(db, SET_MAX_MISSION_RUNS, json_int(size, "runs") + (int64_t)count,
                         "runs in a mission", err))
        return false;
    EACH (name, names) {
        struct new_run *child = &children[name_index];
        *child = (struct new_run){parent->mission, parent->id, json_int(start, "call"),
                                  parent->depth + 1, .task = task};
        if (!choose_agent(db, parent, json_string_value(name), arguments, child, err))
            return false;
        if (child->ephemeral &&
            !governed_within(db, SET_MAX_AGENTS, ++ephemeral, "helpers at once", err))
            return false;
    }

    PUT(start, "children", (int64_t)count);
    journal_append(db, parent, start);
    for (size_t i = 0; i < count; i++)
        journal_append(
            db, parent,
            record_new(RECORD_CHILD_STARTED, OBJECT(KV("call", children[i].parent_call),
                                                    KV("run", run_create(db, &children[i])),
                                                    KV("child", children[i].agent_id))));
    return true;
}
