#include "sql/store/governance.h"

#include <string.h>

#include <inttypes.h>

#include "lib/text.h"
#include "sql/memo.h"
#include "sql/store/privacy.h"
#include "sql/store/toolbox.h"

static const char *const modes[] = {
    [POLICY_NONE] = "default",
    [POLICY_ALLOW] = "allow",
    [POLICY_PROMPT] = "prompt",
    [POLICY_DENY] = "deny",
};

int64_t governed(struct db *db, enum setting_id id)
{
    const json_t *value = json_get(
        memo_query(db, "SELECT json_group_object(name, value) AS \"values:json\" FROM overrides"),
        settings[id].name);

    return value ? json_integer_value(value) : setting_int(id);
}

bool governed_within(struct db *db, enum setting_id limit, int64_t wanted, const char *what,
                     struct error *err)
{
    return wanted <= governed(db, limit) ||
           fail(err, ERR_CONFLICT,
                "Refused: the limit is %" PRId64 " %s (%s). Do without, or do the work yourself.",
                governed(db, limit), what, settings[limit].name);
}

/* In overrides.configured, for a setting that was left at its default. A release that changes the
 * default has not edited the setting, and must not undo the operator's change. */
#define UNSET (-1)

static int64_t configured(enum setting_id id)
{
    return setting_is_set(id) ? setting_int(id) : UNSET;
}

/* What the first releases stored for the same. Having no UNSET, they stored their own default. */
static int64_t first_configured(enum setting_id id)
{
    return id == SET_MAX_CLUSTERS && !setting_is_set(id) ? 10 : setting_int(id);
}

bool govern(struct db *db, enum setting_id id, int64_t value, struct error *err)
{
    if (id == SET_PRIVACY_MODE && setting_int(id) && !value)
        return fail(err, ERR_CONFLICT,
                    "PRIVACY_MODE is on in the engine's settings. Change it there, and restart.");
    db_exec(db, "INSERT OR REPLACE INTO overrides VALUES (?, ?, ?)", settings[id].name, value,
            configured(id));
    if (id == SET_PRIVACY_MODE)
        privacy_enforce(db);
    return true;
}

void governance_refresh(struct db *db)
{
    EACH (name, db_column(db, "SELECT name FROM overrides"))
        for (enum setting_id id = 0; id < SETTING_COUNT; id++)
            if (text_is(json_string_value(name), settings[id].name))
                db_exec(db, "DELETE FROM overrides WHERE name = ? AND configured NOT IN (?, ?)",
                        settings[id].name, configured(id), first_configured(id));
}

static const json_t *stored_policies(struct db *db)
{
    return memo_query(db, "SELECT json_group_object(tool, mode) AS \"modes:json\" FROM policies");
}

static enum policy stored_policy(struct db *db, const char *name)
{
    const char *mode = json_str(stored_policies(db), name);

    for (enum policy policy = 0; policy < COUNT(modes); policy++)
        if (text_is(mode, modes[policy]))
            return policy;
    return POLICY_NONE;
}

const char *policy_name_for_mcp(struct db *db, const char *tool_name)
{
    const char *closest = "";
    const char *name;
    json_t *mode;

    if (stored_policy(db, tool_name) != POLICY_NONE)
        return tool_name;
    json_object_foreach ((json_t *)stored_policies(db), name, mode)
        if (strlen(name) > strlen(closest) && text_starts(name, "mcp_") &&
            tool_pattern_covers(name, tool_name))
            closest = name;
    return *closest ? strf("%s", closest) : tool_name;
}

enum policy policy_of(struct db *db, const struct tool *tool)
{
    enum policy stored = stored_policy(
        db, text_is(tool->source, TOOL_MCP) ? policy_name_for_mcp(db, tool->name) : tool->name);

    if (stored == POLICY_NONE && tool->alias)
        stored = stored_policy(db, tool->alias);
    return stored == POLICY_NONE && tool->approval == APPROVAL_BY_POLICY ? POLICY_ALLOW : stored;
}

bool policy_set(struct db *db, const char *tool_name, const char *mode, struct error *err)
{
    const struct tool *tool = toolbox_find(db, tool_name);

    if (tool && tool_always_asks(tool) && text_is(mode, modes[POLICY_ALLOW]))
        return fail_field(err, "/mode", "%s always needs a person's approval. Use prompt or deny.",
                          tool_name);
    if (tool && tool->alias) {
        db_exec(db, "DELETE FROM policies WHERE tool = ?", tool->alias);
        tool_name = tool->name;
    }
    if (text_is(mode, modes[POLICY_NONE]))
        db_exec(db, "DELETE FROM policies WHERE tool = ?", tool_name);
    else
        db_exec(db, "INSERT OR REPLACE INTO policies VALUES (?, ?)", tool_name, mode);
    return true;
}

static void list_policy(struct db *db, const struct tool *tool, bool auto_approve, json_t *by_name)
{
    enum policy policy = policy_of(db, tool);

    if (policy != POLICY_DENY)
        policy = tool_why_ask(tool, policy, auto_approve, false) ? POLICY_PROMPT : POLICY_ALLOW;
    PUT(by_name, tool->name,
        OBJECT(KV("tool_name", tool->name), KV("mode", modes[policy]),
               KV("is_default", json_boolean(stored_policy(db, tool->name) == POLICY_NONE)),
               KV("always_asks", tool_always_asks(tool))));
}

json_t *policies_list(struct db *db)
{
    bool auto_approve = governed(db, SET_AUTO_APPROVE_SAFE_SKILLS);
    json_t *by_name = json_object();

    for (const struct tool **tool = toolbox_all(db); *tool; tool++) {
        if (text_is((*tool)->source, TOOL_MCP)) {
            struct tool whole_server = **tool;

            whole_server.name = strf("mcp_%s_*", json_str(whole_server.definition, "server"));
            if (!json_get(by_name, whole_server.name))
                list_policy(db, &whole_server, auto_approve, by_name);
        }
        list_policy(db, *tool, auto_approve, by_name);
    }
    EACH (row, db_rows(db, "SELECT tool AS tool_name, mode, 0 AS \"is_default:bool\","
                           " 0 AS \"always_asks:bool\" FROM policies")) {
        const char *name = json_str(row, "tool_name");

        if (!json_get(by_name, name) && !tool_find(name))
            PUT(by_name, name, row);
    }
    return json_values(by_name);
}
