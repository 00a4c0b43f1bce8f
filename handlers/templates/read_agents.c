/* read_agents.c - a template's agents, and who reports to whom. */
#include <string.h>

#include "handlers/agent_edit.h"
#include "handlers/resources.h"
#include "handlers/templates/parts.h"
#include "handlers/templates/read.h"
#include "lib/bundle.h"
#include "lib/text.h"

#define MOST_ID_BYTES 64

/* With an address, a template could have the team's work sent anywhere. */
#define WITHHELD "api_key", "base_url", "connector_configs", "extra_parameters", "external_id"
#define TUNING                                                                                     \
    "provider", "model_id", "system_prompt", "temperature", "top_p", "top_k", "max_tokens",        \
        "max_turns", "reasoning_depth", "act_threshold"

static const struct field seat_fields[] = {
    {"id", FIELD_LINE},
    {"path", FIELD_LINE},
    {"supervisor", FIELD_LINE},
    {NULL},
};

static const struct field default_fields[] = {
    {"model_id", FIELD_LINE, .alias = "model"},
    {"provider", FIELD_LINE},
    {"temperature", FIELD_NUMBER, .max = 2},
    {NULL},
};

static const struct field team_fields[] = {
    {"roster", FIELD_OBJECTS, .fields = seat_fields},
    {"required_agents", FIELD_LINES},
    {"initial_agent", FIELD_LINE},
    {"defaults", FIELD_OBJECT, .fields = default_fields},
    {NULL},
};

static json_t *slot_from(struct request *req, const char *path, json_t *into, const json_t *given,
                         const char *const *names)
{
    for (const char *const *name = NAMES(WITHHELD); *name; name++)
        if (!text_blank(json_str(given, *name)) || json_array_size(json_get(given, *name)) ||
            json_object_size(json_get(given, *name)))
            request_warn(req, "%s is installed without its %s.", path, *name);
    for (; *names; names++)
        if (json_get(given, *names) && !text_is(json_str(given, *names), ""))
            PUT(into, *names, json_get(given, *names));
    return into;
}

/* The defaults, under the flat fields, under a whole slot. */
static void take_slots(struct request *req, const char *path, json_t *agent, const json_t *given)
{
    static const char *const others[][2] = {{"model_2", "model_config2"},
                                            {"model_3", "model_config3"}};

    if (!text_blank(json_str(given, "model")))
        PUT(agent, "model_id", json_get(given, "model"));
    slot_from(req, path, agent, given, NAMES(TUNING));
    slot_from(req, path, agent, json_get(given, "model"), NAMES(TUNING));
    slot_from(req, path, agent, json_get(given, "model_config"), NAMES(TUNING));
    for (size_t i = 0; i < COUNT(others); i++) {
        json_t *slot = json_object();

        if (!text_blank(json_str(given, others[i][0])))
            PUT(slot, "model_id", json_get(given, others[i][0]));
        for (size_t form = 0; form < 2; form++)
            slot_from(req, path, slot, json_get(given, others[i][form]), NAMES(TUNING, "modality"));
        PUT(agent, others[i][1], json_object_size(slot) ? slot : NULL);
    }
}

/* Every member that can be empty is there, so that an upgrade can empty it. */
static json_t *agent_from(struct request *req, const char *path, const json_t *given,
                          const json_t *defaults)
{
    json_t *agent = json_merge(OBJECT(KV("description", ""), KV("system_prompt", ""),
                                      KV("requires_oversight", json_false())),
                               defaults);

    members_copy(agent, given,
                 NAMES("id", "name", "role", "department", "description", "requires_oversight",
                       "reports_to", "budget_usd", "budget_tokens", "reset_period", "category",
                       "theme_color", "active_model_slot", "active_slot", "metadata", "voice_id",
                       "voice_engine"));
    for (const char *const *name = NAMES("skills", "workflows", "mcp_tools"); *name; name++) {
        const json_t *holders[] = {given, json_get(given, "model_config")};
        json_t *list = json_array();

        for (size_t i = 0; i < COUNT(holders); i++)
            EACH (item, json_get(holders[i], *name))
                if (!json_holds(list, json_string_value(item)))
                    PUSH(list, item);
        PUT(agent, *name, list);
    }
    take_slots(req, path, agent, given);
    return agent;
}

/* Adds to `known` the id that its own file gives it. */
static json_t *read_agent(struct template_reading *reading, const json_t *seat, const json_t *team,
                          json_t *known)
{
    struct request *req = reading->req;
    const char *path = json_str(seat, "path");
    json_t *given = template_json(reading, path);

    if (!given)
        return NULL;
    if (!json_is_object(given)) {
        fail(&req->err, ERR_INVALID, "%s must hold one object.", path);
        return NULL;
    }

    const json_t *own = json_get(given, "id");
    const char *id = json_is_integer(own) ? json_text(own) : json_string_value(own);
    id = text_or(id, text_or(json_str(seat, "id"), template_stem(path, "agents/", ".json")));

    const char *usable =
        template_slug(id, MOST_ID_BYTES, strf("agent-%.6s", part_mark_of(JSON(text_or(id, path)))),
                      json_get(reading->before, "agents"));
    if (id && !text_is(id, usable))
        request_warn(req, "%s: \"%s\" cannot be an id, so it is %s.", path, text_clip(id, 200),
                     usable);
    PUT(given, "name", text_or(json_str(given, "name"), text_or(id, usable)));
    PUT(given, "id", usable);
    if (id && !json_get(known, id))
        PUT(known, id, usable);
    PUT(given, "role", text_or(json_str(given, "role"), json_str(given, "name")));
    PUT(given, "department", text_or(json_str(given, "department"), ""));

    const json_t *checked =
        fields_check(agent_create_fields, given, FIELDS_IGNORE_UNKNOWN, &req->err);
    if (!checked) {
        template_blame(req, path);
        return NULL;
    }
    return agent_from(req, path, checked, json_get(team, "defaults"));
}

/* The roster, or else every file in agents/. On failure: NULL. */
static json_t *seats_of(struct template_reading *reading, const json_t *team)
{
    json_t *seats = json_array();

    EACH (seat, json_get(team, "roster")) {
        const char *usual = strf("agents/%s.json", text_or(json_str(seat, "id"), ""));
        const char *path = template_path(reading->req, text_or(json_str(seat, "path"), usual));

        if (!path)
            return NULL;
        PUT(seat, "path", path);
        PUSH(seats, seat);
    }
    EACH (path, json_array_size(seats) ? NULL : bundle_paths(reading->files)) {
        const char *stem = template_stem(json_string_value(path), "agents/", ".json");

        if (stem)
            PUSH(seats, OBJECT(KV("id", stem), KV("path", path)));
    }
    if (json_array_size(seats) > 0)
        return seats;
    fail(&reading->req->err, ERR_INVALID, "The template has no agent. Put one in agents/.");
    return NULL;
}

/* `known` has each agent's id by whatever swarm.json may call it. */
static bool resolve(struct request *req, const json_t *known, json_t *holder, const char *member)
{
    const char *given = text_or(json_str(holder, member), NULL);

    if (given && !json_get(known, given))
        return fail(&req->err, ERR_INVALID,
                    BUNDLE_SWARM ": \"%s\" names the agent \"%s\", which is not in the template.",
                    member, text_clip(given, 200));
    if (holder)
        PUT(holder, member, given ? json_get(known, given) : NULL);
    return true;
}

static bool link_team(struct template_reading *reading, json_t *team, const json_t *known)
{
    struct request *req = reading->req;
    const json_t *agents = json_get(reading->template, "agents");

    EACH (id, json_get(team, "required_agents"))
        if (!resolve(req, known, OBJECT(KV("required_agents", id)), "required_agents"))
            return false;
    EACH (schedule, json_get(reading->template, "schedules"))
        if (!resolve(req, known, schedule, "agent_id"))
            return false;
    if (!resolve(req, known, json_get(reading->template, "first_task"), "agent_id") ||
        !resolve(req, known, team, "initial_agent"))
        return false;

    const char *lead = json_str(team, "initial_agent");
    EACH (agent, agents) {
        const char *above = text_or(json_str(agent, "reports_to"), NULL);

        if (above && !json_get(known, above))
            request_warn(req, "%s reports to nobody, since \"%s\" is not in the template.",
                         json_str(agent, "id"), above);
        PUT(agent, "reports_to", above ? json_get(known, above) : NULL);
        if (!lead && !json_get(agent, "reports_to"))
            lead = json_str(agent, "id");
    }
    PUT(reading->template, "lead", text_or(lead, json_str(json_array_get(agents, 0), "id")));
    return true;
}

bool template_read_agents(struct template_reading *reading)
{
    struct request *req = reading->req;
    json_t *team = fields_check(team_fields, reading->swarm, FIELDS_IGNORE_UNKNOWN, &req->err);
    const json_t *seats = team ? seats_of(reading, team) : NULL;
    json_t *agents = json_array(), *ids = json_object(), *known = json_object();

    if (!seats)
        return team ? false : template_blame(req, BUNDLE_SWARM);
    EACH (seat, seats) {
        json_t *agent = read_agent(reading, seat, team, known);
        const char *id = json_str(agent, "id");

        if (!agent)
            return false;
        if (json_get(ids, id))
            return fail(&req->err, ERR_INVALID, "%s: another of its agents has the id \"%s\".",
                        json_str(seat, "path"), id);
        PUT(ids, id, id);
        PUT(known, json_str(seat, "path"), id);
        PUT(known, text_or(json_str(seat, "id"), id), id);
        if (!text_blank(json_str(seat, "supervisor")))
            PUT(agent, "reports_to", json_get(seat, "supervisor"));
        PUSH(agents, agent);
    }
    PUT(reading->template, "agents", agents);
    return link_team(reading, team, json_merge(known, ids));
}
