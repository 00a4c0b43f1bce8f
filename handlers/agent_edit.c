#include "handlers/agent_edit.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "lib/clock.h"
#include "lib/sources.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/accounts.h"
#include "sql/store/sources.h"
#include "sql/store/toolbox.h"

/* Metadata is merged, so without a limit an agent could grow until no page could hold it. */
#define MOST_CONFIG_BYTES MIB

/* clang-format off */
#define MODEL_FIELD(name, doc) {name, FIELD_OBJECT, doc, .fields = slot_fields, .or_line = true}

#define SHARED_FIELDS                                                                              \
    {"description", FIELD_TEXT},                                                                   \
    {"skills", FIELD_LINES, "The tools that it is offered."},                                      \
    {"reports_to", FIELD_LINE, "Another agent's id. Null for none.", .nullable = true},            \
    LIMIT_FIELDS,                                                                                  \
    PERIOD_FIELD,                                                                                  \
    SLOT_SHARED_FIELDS(false),                                                                     \
    MODEL_FIELD("model", "Slot 1: as model_id, or as model_config."),                              \
    MODEL_FIELD("model_2", "Slot 2: a model's name, or as model_config2."),                        \
    MODEL_FIELD("model_3", "Slot 3: a model's name, or as model_config3."),                        \
    {"model_config", FIELD_OBJECT, "Replaces slot 1, and overrides the flat model fields.",        \
     .fields = slot_fields},                                                                       \
    {"model_config2", FIELD_OBJECT, "Replaces slot 2. Null empties it.", "planning_slot",          \
     .fields = slot_fields, .nullable = true},                                                     \
    {"model_config3", FIELD_OBJECT, "Replaces slot 3. Null empties it.", "execution_slot",         \
     .fields = slot_fields, .nullable = true},                                                     \
    {"active_model_slot", FIELD_ANY, "1 or \"default\", 2 or \"planning\", 3 or \"execution\"."},  \
    {"active_slot", FIELD_INT, "As active_model_slot.", .min = 1, .max = AGENT_SLOTS},             \
    {"requires_oversight", FIELD_BOOL},                                                            \
    {"category", FIELD_LINE},                                                                      \
    {"theme_color", FIELD_LINE},                                                                   \
    {"workflows", FIELD_LINES},                                                                    \
    {"mcp_tools", FIELD_LINES},                                                                    \
    {"connector_configs", FIELD_OBJECTS, .fields = connector_fields},                              \
    {"voice_id", FIELD_LINE},                                                                      \
    {"voice_engine", FIELD_LINE},                                                                  \
    {"metadata", FIELD_OBJECT, "Merged with what is stored. A null member is removed."},           \
    {"current_task", FIELD_TEXT, "Shown while it has no task.", .nullable = true},                 \
    {"input_tokens", FIELD_INT},                                                                   \
    {"output_tokens", FIELD_INT},                                                                  \
    {"total_tokens", FIELD_INT, "Always the sum of input and output.", "tokens_used"},             \
    {"created_at", FIELD_LINE, "An RFC 3339 time."},                                               \
    {"last_pulse", FIELD_LINE, "An RFC 3339 time."}
/* clang-format on */

static const struct field usage_fields[] = {
    {"input_tokens", FIELD_INT},
    {"output_tokens", FIELD_INT},
    {"total_tokens", FIELD_INT},
    {NULL},
};

const struct field agent_create_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"role", FIELD_LINE, .required = true},
    {"department", FIELD_LINE, .required = true, .may_be_empty = true},
    {"status", FIELD_LINE, "\"suspended\" makes it paused. With any other it is idle."},
    SHARED_FIELDS,
    {"cost_usd", FIELD_USD, "What it has already spent."},
    {"token_usage", FIELD_OBJECT, .fields = usage_fields},
    {"failure_count", FIELD_INT},
    {"last_failure_at", FIELD_LINE, "An RFC 3339 time."},
    {"version", FIELD_INT},
    {"skill_manifest", FIELD_ANY},
    {"active_mission", FIELD_ANY},
    {"working_memory", FIELD_ANY},
    {"current_reasoning_turn", FIELD_INT},
    {NULL},
};

const struct field agent_update_fields[] = {
    {"name", FIELD_LINE}, {"role", FIELD_LINE}, {"department", FIELD_LINE}, SHARED_FIELDS, {NULL},
};

/* Stored in the config just as they come. */
static const char *const *const kept =
    NAMES("description", "skills", "requires_oversight", "category", "theme_color", "workflows",
          "mcp_tools", "connector_configs", "voice_id", "voice_engine", "version", "skill_manifest",
          "active_mission", "working_memory", "current_reasoning_turn");

static bool set_identity(struct request *req, json_t *agent)
{
    members_copy(agent, req->body, NAMES("name", "role", "department"));
    for (const char *const *name = NAMES("name", "role"); *name; name++)
        if (text_blank(json_str(agent, *name)))
            return fail_field(&req->err, strf("/%s", *name), "\"%s\" must not be empty.", *name);
    return true;
}

static bool set_superior(struct request *req, const char *id, json_t *config)
{
    const char *superior = text_or(json_str(req->body, "reports_to"), NULL);

    if (!json_object_get(req->body, "reports_to"))
        return true;

    /* The stored chain has no cycle, so this ends. */
    for (const char *above = superior; above;) {
        if (text_is(above, id))
            return fail_field(&req->err, "/reports_to",
                              "Agent %s cannot report to %s: that would make a cycle.", id,
                              superior);
        const json_t *agent = agent_get(req->db, above);
        if (!agent && above == superior)
            return fail_field(&req->err, "/reports_to", "There is no agent \"%s\" to report to.",
                              text_clip(superior, 200));
        above = json_str(json_get(agent, "config"), "reports_to");
    }
    PUT(config, "reports_to", superior);
    return true;
}

/* 0 if the value names no slot. */
static int64_t slot_number(const json_t *value)
{
    for (int64_t number = 1; number <= AGENT_SLOTS; number++)
        if (json_number_value(value) == (double)number ||
            text_is(json_string_value(value), agent_slot_names[number - 1]))
            return number;
    return 0;
}

/* A client that edits what GET gave it sends both fields, and means the one that it changed. */
static bool set_active_slot(struct request *req, const json_t *agent, json_t *config)
{
    int64_t before = agent_active_slot(agent);

    for (const char *const *name = NAMES("active_model_slot", "active_slot"); *name; name++) {
        const json_t *value = json_get(req->body, *name);
        if (value && !slot_number(value))
            return fail_field(&req->err, strf("/%s", *name),
                              "\"%s\" must be 1, 2 or 3, or one of: default, planning, execution.",
                              *name);
        if (value && slot_number(value) != before)
            PUT(config, "active_model_slot", slot_number(value));
    }
    return true;
}

/* A whole ModelConfig replaces a slot, and the flat fields only fill in what it does not mention.
 * Without one, the flat fields change the slot. */
static json_t *edit_slot(struct request *req, const json_t *stored, size_t index)
{
    static const char *const names[AGENT_SLOTS][2] = {
        {"model", "model_config"}, {"model_2", "model_config2"}, {"model_3", "model_config3"}};
    const json_t *model = json_get(req->body, names[index][0]);
    const json_t *whole = json_object_get(req->body, names[index][1]);
    json_t *flat = index == 0 ? slot_flat_members(req->body) : json_object();

    if (json_is_object(model) && !json_is_object(whole))
        whole = model;
    if (json_is_string(model) && !json_get(flat, "model_id"))
        PUT(flat, "model_id", model);
    if (!json_is_object(whole) && json_object_size(flat) == 0)
        return whole ? json_null() : json_from_json(stored);

    json_t *wanted = json_merge(json_merge(json_object(), whole ? NULL : stored), flat);
    return slot_replace(req, stored, json_merge(wanted, whole));
}

/* Catches a client that edits `model` in what GET gave it, and leaves modelConfig as it was. */
static void warn_if_overridden(struct request *req, const json_t *shown, const json_t *slot)
{
    static const char *const twins[][3] = {
        {"model", "model_id", "model"},
        {"model_id", "model_id", "model"},
        {"provider", "provider", "provider"},
    };

    for (size_t i = 0; i < COUNT(twins); i++) {
        const char *flat = text_or(json_str(req->body, twins[i][0]), NULL);
        if (flat && !text_is(flat, json_str(slot, twins[i][1])) &&
            !text_is(flat, json_str(shown, twins[i][2])))
            request_warn(req, "\"%s\" was not applied, because model_config overrides it.",
                         twins[i][0]);
    }
}

static void set_slots(struct request *req, const json_t *agent, json_t *config)
{
    json_t *slots = json_array();

    for (size_t i = 0; i < AGENT_SLOTS; i++) {
        json_t *slot = edit_slot(req, json_array_get(json_get(config, "slots"), i), i);
        if (json_get(slot, "provider") || json_get(slot, "model_id"))
            slot_warn(req, json_str(agent, "cluster_id"), slot);
        PUSH(slots, slot);
    }
    if (json_get(req->body, "model_config"))
        warn_if_overridden(req, agent_view(req->db, agent), json_array_get(slots, 0));
    PUT(config, "slots", slots);
}

static void set_notes(struct request *req, const json_t *agent, json_t *config)
{
    json_t *metadata = json_merge(json_object(), json_get(config, "metadata"));
    const char *name;
    json_t *value;

    json_object_foreach (json_get(req->body, "metadata"), name, value) {
        if (json_is_null(value))
            (void)json_object_del(metadata, name);
        else
            PUT(metadata, name, value);
    }
    PUT(config, "metadata", metadata);

    /* The task in progress, sent back by a client that read it, is not a note to keep. */
    if (!text_is(json_str(req->body, "current_task"), json_str(agent, "current_task")))
        members_copy(config, req->body, NAMES("current_task"));
    members_copy(config, req->body, kept);
}

static void warn_of_skills(struct request *req)
{
    EACH (skill, json_get(req->body, "skills"))
        if (!toolbox_knows(req->db, json_string_value(skill)))
            request_warn(req, "Skill \"%s\" is stored, but there is no such tool to offer.",
                         text_clip(json_string_value(skill), 200));
}

/* Only the agent's own lists grant tools, so that one look at it shows all that it can do. */
static void warn_of_slot_tools(struct request *req, const json_t *config)
{
    json_t *lacked = json_array();

    for (const char *const *list = NAMES("skills", "mcp_tools"); *list; list++)
        EACH (slot, json_get(config, "slots"))
            EACH (tool, json_get(slot, *list))
                if (!json_holds(json_get(config, *list), json_string_value(tool)) &&
                    !json_holds(lacked, json_string_value(tool)))
                    PUSH(lacked, tool);
    if (json_array_size(lacked) > 0)
        request_warn(req, "A slot's tools grant nothing. Add these to the agent's own: %s",
                     text_clip(json_join(lacked, ", "), 200));
}

static void warn_of_connectors(struct request *req, const json_t *before, const json_t *config)
{
    const json_t *connectors = connectors_of(config);
    struct source_place place;
    struct error err;

    if (json_equal(connectors, connectors_of(before)))
        return;
    EACH (connector, connectors)
        if (connector_index < MOST_SOURCES &&
            !source_locate(json_str(connector, "type"), json_str(connector, "uri"), &place, &err))
            request_warn(req, "A connector is stored, but cannot be synced. %s", err.detail);
    if (json_array_size(connectors) > MOST_SOURCES)
        request_warn(req, "Only the first %d connectors are synced.", MOST_SOURCES);
}

/* Only input and output are stored, so a total is met by whichever of them was not given. */
static json_t *totals_of(const json_t *body, const json_t *agent)
{
    json_t *given = json_merge(json_merge(json_object(), json_get(body, "token_usage")), body);
    json_t *totals =
        members_copy(json_object(), given, NAMES("cost_usd", "input_tokens", "output_tokens"));
    int64_t total = json_int(given, "total_tokens");

    if (!json_get(given, "total_tokens"))
        return totals;
    if (!json_get(totals, "output_tokens"))
        PUT(totals, "output_tokens",
            json_get(totals, "input_tokens") ? max64(total - json_int(totals, "input_tokens"), 0)
                                             : min64(json_int(agent, "output_tokens"), total));
    if (!json_get(totals, "input_tokens"))
        PUT(totals, "input_tokens", max64(total - json_int(totals, "output_tokens"), 0));
    return totals;
}

/* An RFC 3339 time after 1970, in milliseconds; or 0. */
static int64_t parse_time(const char *text)
{
    struct tm date = {0};
    struct tm zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &date);
    int64_t ms = 0;

    if (rest && *rest == '.')
        for (int64_t worth = 100; isdigit((unsigned char)*++rest); worth /= 10)
            ms += (*rest - '0') * worth;
    rest = rest ? strptime(rest, "%z", &zone) : NULL;
    return rest && !*rest ? max64((timegm(&date) - zone.tm_gmtoff) * SECOND + ms, 0) : 0;
}

static bool set_history(struct request *req, const char *id)
{
    json_t *history = members_copy(json_object(), req->body, NAMES("failure_count"));

    for (const char *const *name = NAMES("created_at", "last_pulse", "last_failure_at"); *name;
         name++) {
        const char *text = json_str(req->body, *name);
        if (text && !parse_time(text))
            return fail_field(&req->err, strf("/%s", *name),
                              "\"%s\" must be a time such as 2026-01-31T09:30:00Z.", *name);
        if (text)
            PUT(history, *name, parse_time(text));
    }
    agent_set_history(req->db, id, history);
    return true;
}

bool agent_edit(struct request *req, json_t *agent)
{
    const char *id = json_str(agent, "id");
    json_t *config = json_merge(json_object(), json_get(agent, "config"));

    if (!set_identity(req, agent) || !set_superior(req, id, config) ||
        !set_active_slot(req, agent, config))
        return false;
    set_slots(req, agent, config);
    set_notes(req, agent, config);
    warn_of_skills(req);
    warn_of_slot_tools(req, config);
    warn_of_connectors(req, json_get(agent, "config"), config);
    if (strlen(json_text(config)) > MOST_CONFIG_BYTES)
        return fail(&req->err, ERR_TOO_LARGE,
                    "The agent would be larger than the limit of 1 MiB. Shorten its prompts or its "
                    "metadata.");
    PUT(agent, "config", config);

    int64_t account = agent_save(req->db, agent);
    account_set_limits(req->db, account, req->body);
    account_set_totals(req->db, account, totals_of(req->body, agent));
    return set_history(req, id);
}
