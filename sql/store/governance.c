#include "sql/store/governance.h"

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

bool govern(struct db *db, enum setting_id id, int64_t value, struct error *err)
{
    if (id == SET_PRIVACY_MODE && setting_int(id) && !value)
        return fail(err, ERR_CONFLICT,
                    "PRIVACY_MODE is on in the engine's settings. Change it there, and restart.");
    db_exec(db, "INSERT OR REPLACE INTO overrides VALUES (?, ?, ?)", settings[id].name, value,
            setting_int(id));
    if (id == SET_PRIVACY_MODE)
        privacy_enforce(db);
    return true;
}

void governance_refresh(struct db *db)
{
    EACH (name, db_column(db, "SELECT name FROM overrides"))
        for (enum setting_id id = 0; id < SETTING_COUNT; id++)
            if (text_is(json_string_value(name), settings[id].name))
                db_exec(db, "DELETE FROM overrides WHERE name = ? AND configured <> ?",
                        settings[id].name, setting_int(id));
}

static enum policy stored_policy(struct db *db, const char *name)
{
    const char *mode = json_str(
        memo_query(db, "SELECT json_group_object(tool, mode) AS \"modes:json\" FROM policies"),
        name);

    for (enum policy policy = 0; policy < COUNT(modes); policy++)
        if (text_is(mode, modes[policy]))
            return policy;
    return POLICY_NONE;
}

enum policy policy_of(struct db *db, const struct tool *tool)
{
    enum policy stored = stored_policy(db, tool->name);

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

json_t *policies_list(struct db *db)
{
    bool auto_approve = governed(db, SET_AUTO_APPROVE_SAFE_SKILLS);
    json_t *list = json_array();

    for (const struct tool **each = toolbox_all(db); *each; each++) {
        const struct tool *tool = *each;
        enum policy policy = policy_of(db, tool);
        if (policy != POLICY_DENY)
            policy = tool_why_ask(tool, policy, auto_approve, false) ? POLICY_PROMPT : POLICY_ALLOW;
        PUSH(list,
             OBJECT(KV("tool_name", tool->name), KV("mode", modes[policy]),
                    KV("is_default", json_boolean(stored_policy(db, tool->name) == POLICY_NONE)),
                    KV("always_asks", tool_always_asks(tool))));
    }
    EACH (row, db_rows(db, "SELECT tool AS tool_name, mode, 0 AS \"is_default:bool\","
                           " 0 AS \"always_asks:bool\" FROM policies"))
        if (!toolbox_find(db, json_str(row, "tool_name")))
            PUSH(list, row);
    return list;
}
