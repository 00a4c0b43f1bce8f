#include "keeper/brief.h"

#include "keeper/figures.h"
#include "lib/clock.h"
#include "lib/directive.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/question.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/acting.h"
#include "sql/store/agents.h"
#include "sql/store/conversations.h"
#include "sql/store/expectations.h"
#include "sql/store/findings.h"
#include "sql/store/governance.h"
#include "sql/store/lesson_file.h"
#include "sql/store/missions.h"
#include "sql/store/modes.h"
#include "sql/store/notes.h"
#include "sql/store/plan_views.h"
#include "sql/store/plans.h"
#include "sql/store/scratch.h"
#include "sql/store/toolbox.h"

static const char *whole_directive(const char *path)
{
    struct error err;
    const char *text = file_read_text(path, MOST_DIRECTIVE_FILE, &err);

    if (!text && err.kind != ERR_NOT_FOUND)
        log_warn("left out of the prompt: %s", err.detail);
    return text;
}

static const char *identity(void)
{
    const char *text = whole_directive(LAYOUT_IDENTITY);

    return text ? text_clip(text_trim(text), MOST_DIRECTIVE_TEXT) : NULL;
}

static const char *long_term_memory(struct db *db, const struct run *run)
{
    return lesson_file_prompt(db, whole_directive(LAYOUT_MEMORY),
                              scratch_origin(db, run->cluster_id), MOST_DIRECTIVE_TEXT);
}

/* Those whom the run's tools can reach without making a cycle. */
static json_t *colleagues(struct db *db, const struct run *run, const json_t *skills)
{
    json_t *reachable = json_array();
    bool anyone = json_holds(skills, tools[TOOL_PLAN].name) ||
                  json_holds(skills, tools[TOOL_SPAWN_SUBAGENT].name) ||
                  json_holds(skills, tools[TOOL_SEND_MISSION_DIRECTIVE].name) ||
                  json_holds(skills, tools[TOOL_RECRUIT_SPECIALIST].name);

    if (!anyone && !json_holds(skills, tools[TOOL_ISSUE_ALPHA_DIRECTIVE].name))
        return reachable;

    json_t *lineage = run_lineage(db, run);
    EACH (agent, agents_available(db)) {
        const char *id = json_str(agent, "id");
        if ((anyone || text_is(id, ALPHA_AGENT_ID)) && !json_holds(lineage, id))
            PUSH(reachable, agent);
    }
    return reachable;
}

/* A step of a plan that was given stands in for the mission's first run, and is told as much. Only
 * the steps of a procedure hear of each other's findings. */
static void brief_step(struct db *db, const struct run *run, json_t *brief)
{
    const json_t *setting = plan_setting(db, run);
    bool is_procedure = text_is(json_str(setting, "kind"), PLAN_PROCEDURE);

    if (!is_procedure)
        PUT(brief, "findings", json_null());
    if (!json_bool(setting, "given"))
        return;

    const json_t *owner = run_details(db, run->parent);
    const json_t *enclosed = json_get(owner, "enclosed");
    json_t *history = json_array();
    EACH (exchange, json_get(enclosed, "history") ? json_get(enclosed, "history")
                                                  : conversation_before(db, run->mission))
        PUSH(history, exchange);
    EACH (exchange, json_get(setting, "history"))
        PUSH(history, exchange);
    json_merge(brief, OBJECT(KV("context", json_get(owner, "options")),
                             KV("history", json_array_size(history) ? history : NULL),
                             KV("images", json_get(enclosed, "images")),
                             KV("instructions", json_get(enclosed, "instructions")),
                             KV("background", json_get(setting, "context"))));
}

static void brief_mode(struct db *db, const struct run *run, const char *mode, json_t *brief)
{
    PUT(brief, "mode", mode);
    if (!text_is(mode, MODE_DIRECT) && question_is_about_engine(json_str(brief, "task")))
        PUT(brief, "figures", figures_for(db, run));
}

static json_t *compose(struct db *db, const struct run *run)
{
    json_t *details = run_details(db, run->id);
    json_t *profile = json_get(details, "profile");
    json_t *options = json_get(details, "options");
    const char *mode = json_str(details, "mode");
    json_t *skills = mode_skills(db, mode, run, json_get(profile, "skills"));
    json_t *enclosed = json_get(details, "enclosed");
    json_t *history = json_get(enclosed, "history");
    json_t *slots = json_get(profile, "slots");
    int64_t first_slot = json_int(profile, "first_slot");
    int64_t max_turns = json_int(json_array_get(slots, (size_t)(first_slot - 1)), "max_turns");
    bool keeps_notes = tool_is_granted(&tools[TOOL_UPDATE_WORKING_MEMORY], skills);
    bool at_depth_limit = run->depth >= governed(db, SET_MAX_SWARM_DEPTH);

    EACH (slot, slots)
        (void)json_object_del(slot, "key");
    if (!history && !run->parent)
        history = conversation_before(db, run->mission);

    json_t *brief = OBJECT(
        KV("id", run->agent_id), KV("name", json_get(details, "agent_name")),
        KV("role", json_get(profile, "role")), KV("description", json_get(profile, "description")),
        KV("ephemeral", run->ephemeral), KV("skills", toolbox_for_built_in(db, skills)),
        KV("added", toolbox_added_for(db, skills, json_bool(options, "safe_mode"))),
        KV("slots", slots), KV("first_slot", first_slot), KV("task", json_get(details, "task")),
        KV("max_turns", max_turns ? max_turns : setting_int(SET_MAX_TURNS)), KV("now", clock_now()),
        KV("identity", identity()), KV("memory", long_term_memory(db, run)),
        KV("notes", keeps_notes ? notes_for(db, run) : NULL),
        KV("colleagues", at_depth_limit ? NULL : colleagues(db, run, skills)),
        KV("at_depth_limit", at_depth_limit), KV("findings", findings_of(db, run->mission)),
        KV("safe_mode", json_bool(options, "safe_mode")), KV("cite", json_bool(options, "cite")),
        KV("context", run->parent ? NULL : options), KV("history", history),
        KV("attached", run->parent ? json_get(options, "context_files") : NULL),
        KV("images", json_get(enclosed, "images")),
        KV("instructions", json_get(enclosed, "instructions")),
        KV("only_call", json_get(enclosed, "only_call")));
    if (run->step)
        brief_step(db, run, brief);
    else if (!run->parent)
        brief_mode(db, run, mode, brief);
    return json_merge(brief, expectation_brief(db, run, options));
}

json_t *brief_for(struct db *db, const struct run *run)
{
    struct acting before = db_act(db, (struct acting){.reach = run->reach});
    json_t *brief = compose(db, run);

    (void)db_act(db, before);
    return brief;
}
