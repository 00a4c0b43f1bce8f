/* edits.c - tells a person's edits to an agent, a cluster or a job from the template's own. */
#include "handlers/resources.h"
#include "handlers/templates/plan.h"
#include "lib/text.h"

static bool is_empty(const json_t *value)
{
    return !value || json_is_null(value) || text_is(json_string_value(value), "") ||
           (json_is_array(value) && json_array_size(value) == 0);
}

/* Saving a form untouched may turn nothing into "", or 1 into 1.0. */
static bool agree(const json_t *one, const json_t *other, const char *name)
{
    const json_t *a = json_get(one, name), *b = json_get(other, name);

    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    return (is_empty(a) && is_empty(b)) || json_equal(a, b);
}

json_t *edits_agent_view(const json_t *agent)
{
    const json_t *config = json_get(agent, "config"), *slots = json_get(config, "slots");
    json_t *view = json_merge(members_without(config, NAMES("slots")),
                              members_without(json_array_get(slots, 0),
                                              NAMES("key", "skills", "workflows", "mcp_tools")));

    PUT(view, "model_config2", json_array_get(slots, 1));
    PUT(view, "model_config3", json_array_get(slots, 2));
    PUT(view, "active_slot", json_get(config, "active_model_slot"));
    return members_copy(
        view, agent,
        NAMES("name", "role", "department", "budget_usd", "budget_tokens", "reset_period"));
}

void edits_note(json_t *entry, const json_t *now, const json_t *applied)
{
    json_t *stored = json_merge(json_object(), json_get(entry, "stored"));
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)applied, name, value)
        PUT(stored, name, json_get(now, name));
    PUT(entry, "stored", json_get(entry, "stored") ? stored : now);
}

json_t *edits_spare(struct planning *planning, const char *whose, const json_t *changes,
                    const json_t *now, const json_t *entry)
{
    const json_t *stored = json_get(entry, "stored");
    bool own_model = !agree(now, stored, "provider") || !agree(now, stored, "model_id");
    bool same_model = agree(now, changes, "provider") && agree(now, changes, "model_id");
    json_t *rest = json_object();
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)changes, name, value) {
        bool is_model = text_is(name, "provider") || text_is(name, "model_id");

        if (is_model ? !own_model || same_model
                     : agree(now, stored, name) || agree(now, changes, name))
            PUT(rest, name, value);
        else if (!text_is(name, "provider"))
            planned_keep(planning, strf("The %s keeps your %s, though the template's has changed.",
                                        whose, is_model ? "model" : name));
    }
    return rest;
}

json_t *edits_merge_list(const json_t *now, const json_t *before, const json_t *after)
{
    json_t *merged = json_array();

    EACH (item, now)
        if (json_holds(after, json_string_value(item)) ||
            !json_holds(before, json_string_value(item)))
            PUSH(merged, item);
    EACH (item, after)
        if (!json_holds(before, json_string_value(item)) &&
            !json_holds(merged, json_string_value(item)))
            PUSH(merged, item);
    return merged;
}
