#include "sql/store/agent_versions.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/agents.h"

#define VERSION                                                                                    \
    "SELECT number AS version, v.created_at AS \"created_at:time\", restored_from,"                \
    " number = config_version AS \"current:bool\", configuration AS \"configuration:json\""        \
    " FROM agent_versions v JOIN agents a ON a.id = agent_id WHERE agent_id = ?"

/* What is empty is left out, so that saving a form untouched is no change. */
static json_t *slot_settings(const json_t *slot)
{
    json_t *settings = json_object();
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)slot, name, value) {
        bool empty = json_is_null(value) || text_is(json_string_value(value), "") ||
                     (json_is_array(value) && json_array_size(value) == 0);

        if (!empty && !text_is(name, "key") && !text_is(name, "connector_configs"))
            PUT(settings, name, value);
    }
    return json_object_size(settings) > 0 ? settings : json_null();
}

static json_t *list_of(const json_t *config, const char *name)
{
    return json_get(config, name) ? json_get(config, name) : json_array();
}

static json_t *configuration_of(const json_t *agent)
{
    const json_t *config = json_get(agent, "config");
    json_t *slots = json_array();

    for (size_t i = 0; i < AGENT_SLOTS; i++)
        PUSH(slots, slot_settings(json_array_get(json_get(config, "slots"), i)));
    return OBJECT(
        KV("name", json_get(agent, "name")), KV("role", json_get(agent, "role")),
        KV("department", json_get(agent, "department")),
        KV("description", text_or(json_str(config, "description"), "")),
        KV("skills", list_of(config, "skills")), KV("mcp_tools", list_of(config, "mcp_tools")),
        KV("workflows", list_of(config, "workflows")),
        KV("requires_oversight", json_bool(config, "requires_oversight")),
        KV("active_slot", max64(json_int(config, "active_model_slot"), 1)), KV("slots", slots));
}

static bool holds_all(const json_t *names, const json_t *others)
{
    EACH (name, others)
        if (!json_holds(names, json_string_value(name)))
            return false;
    return true;
}

/* The order of an agent's tools means nothing, and forms do not keep it. */
static bool is_same(const json_t *before, const json_t *after)
{
    static const char *const sets[] = {"skills", "mcp_tools"};
    json_t *reordered = json_merge(json_object(), after);

    for (size_t i = 0; i < COUNT(sets); i++) {
        const json_t *old = json_get(before, sets[i]), *new = json_get(after, sets[i]);

        if (holds_all(old, new) && holds_all(new, old))
            PUT(reordered, sets[i], old);
    }
    return json_equal(before, reordered);
}

void agent_version_note(struct db *db, const char *id)
{
    const json_t *agent = db_row(db,
                                 "SELECT name, role, department, config AS \"config:json\","
                                 " config_version FROM agents WHERE id = ?",
                                 id);
    int64_t latest = json_int(agent, "config_version");
    const json_t *configuration = configuration_of(agent);

    if (!agent ||
        is_same(json_get(agent_version_get(db, id, latest), "configuration"), configuration))
        return;
    db_exec(db, "INSERT INTO agent_versions VALUES (?, ?, ?, NULL, ?)", id, latest + 1, clock_now(),
            configuration);
    db_exec(db, "UPDATE agents SET config_version = ? WHERE id = ?", latest + 1, id);
    db_exec(db, "DELETE FROM agent_versions WHERE agent_id = ? AND number <= ?", id,
            latest + 1 - AGENT_VERSIONS_KEPT);
}

void agent_versions_begin(struct db *db)
{
    EACH (id, db_column(db, "SELECT id FROM agents WHERE config_version = 0"))
        agent_version_note(db, json_string_value(id));
}

void agent_version_mark_restored(struct db *db, const char *id, int64_t from)
{
    db_exec(db,
            "UPDATE agent_versions SET restored_from = ?2 WHERE agent_id = ?1"
            " AND number = (SELECT config_version FROM agents WHERE id = ?1)",
            id, from);
}

json_t *agent_version_get(struct db *db, const char *id, int64_t number)
{
    return db_row(db, VERSION " AND number = ?", id, number);
}

json_t *agent_versions_list(struct db *db, const char *id, int64_t offset, int64_t most)
{
    return db_rows(db, VERSION " ORDER BY number DESC LIMIT ? OFFSET ?", id, most, offset);
}

int64_t agent_versions_count(struct db *db, const char *id)
{
    return db_int(db, "SELECT count(*) FROM agent_versions WHERE agent_id = ?", id);
}
