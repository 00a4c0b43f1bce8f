#include "sql/store/modes.h"

#include "lib/question.h"
#include "lib/text.h"
#include "sql/store/missions.h"
#include "sql/store/toolbox.h"

/* Whatever comes with the message shows that there is work to do. */
static bool stands_alone(const struct new_mission *mission)
{
    return !mission->skill && !json_get(mission->enclosed, "only_call") &&
           !json_array_size(json_get(mission->options, "context_files")) &&
           !json_get(mission->options, "primary_goal") && !json_get(mission->options, "expect") &&
           !json_bool(mission->options, "review_plan");
}

const char *mode_choose(const struct new_mission *mission, const json_t *skills)
{
    const char *asked = json_str(mission->options, "mode");

    if (!json_holds(skills, tools[TOOL_PLAN].name) || text_is(asked, MODE_DIRECT))
        return MODE_DIRECT;
    if (text_is(asked, MODE_PLAN))
        return MODE_PLAN;
    return stands_alone(mission) && question_is_simple(mission->message) ? MODE_FAST : MODE_AUTO;
}

static bool is_left(struct db *db, const char *mode, const struct run *run, const char *skill)
{
    const struct tool *tool = tool_find(skill);
    bool delegates = tool && tool->place == TOOL_DELEGATES;

    if (tool == &tools[TOOL_PLAN])
        return !run->step &&
               (text_is(mode, MODE_AUTO) || (text_is(mode, MODE_PLAN) && !run->parent));
    if (text_is(mode, MODE_PLAN) && !run->parent)
        return (tool = toolbox_find(db, skill)) && tool->in_safe_mode && !delegates;
    return !delegates || !text_is(mode, MODE_FAST);
}

json_t *mode_skills(struct db *db, const char *mode, const struct run *run, const json_t *skills)
{
    json_t *left = json_array();

    EACH (skill, skills)
        if (is_left(db, mode, run, json_string_value(skill)))
            PUSH(left, skill);
    return left;
}
