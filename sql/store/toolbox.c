#include "sql/store/toolbox.h"

#include "lib/text.h"

#define ROW "SELECT json_set(row, '$.source', source) AS \"row:json\" FROM added_tools"

const struct tool *toolbox_find(struct db *db, const char *name)
{
    const struct tool *tool = tool_find(name);
    const json_t *row = tool || !name ? NULL : db_value(db, ROW " WHERE name = ?", name);

    return row ? tool_from_row(row) : tool;
}

const struct tool **toolbox_all(struct db *db)
{
    const json_t *rows = db_column(db, ROW " ORDER BY source, name");
    const struct tool **all =
        scope_alloc((TOOL_COUNT + json_array_size(rows) + 1) * sizeof(struct tool *));

    for (size_t i = 0; i < TOOL_COUNT; i++)
        all[i] = &tools[i];
    EACH (row, rows)
        all[TOOL_COUNT + row_index] = tool_from_row(row);
    return all;
}

const char *toolbox_owner(struct db *db, const char *name)
{
    return db_text(db, "SELECT owner FROM added_tools WHERE name = ?", name);
}

static bool all_built_in(const json_t *skills)
{
    EACH (skill, skills)
        if (!tool_find(json_string_value(skill)))
            return false;
    return true;
}

json_t *toolbox_added_for(struct db *db, const json_t *skills, bool safe_mode)
{
    json_t *declarations = json_array();

    if (all_built_in(skills))
        return declarations;
    for (const struct tool **tool = toolbox_all(db) + TOOL_COUNT; *tool; tool++)
        if (tool_is_granted(*tool, skills) && ((*tool)->in_safe_mode || !safe_mode))
            PUSH(declarations,
                 json_merge(tool_declaration(*tool), OBJECT(KV("source", (*tool)->source))));
    return declarations;
}

bool toolbox_knows(struct db *db, const char *skill)
{
    json_t *skills = json_array();

    PUSH(skills, skill);
    for (const struct tool **tool = toolbox_all(db); *tool; tool++)
        if (tool_is_granted(*tool, skills))
            return true;
    return false;
}

static bool is_built_in(const char *name)
{
    json_t *skills = json_array();

    PUSH(skills, name);
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (tool_is_granted(&tools[i], skills))
            return true;
    return false;
}

static bool check_name(struct db *db, const char *source, const char *owner, const char *name,
                       struct error *err)
{
    if (!tool_name_is_valid(name))
        return fail(err, ERR_INVALID,
                    "\"%s\" cannot name a tool. Use 1 to %d letters, digits, '-' or '_'.",
                    text_clip(text_or(name, ""), 100), MOST_TOOL_NAME);
    if (is_built_in(name))
        return fail(err, ERR_CONFLICT, "\"%s\" names a built-in tool. Choose another name.", name);

    const char *other = db_text(db,
                                "SELECT source || ' ' || owner FROM added_tools"
                                " WHERE name = ? AND (source, owner) <> (?, ?)",
                                name, source, owner);
    return !other || fail(err, ERR_CONFLICT, "The tool \"%s\" already comes from %s.", name, other);
}

bool toolbox_replace(struct db *db, const char *source, const char *owner, const json_t *rows,
                     struct error *err)
{
    json_t *seen = json_object();

    EACH (row, rows) {
        const char *name = json_str(row, "name");

        if (!check_name(db, source, owner, name, err))
            return false;
        if (json_get(seen, name))
            return fail(err, ERR_CONFLICT, "Two tools are called \"%s\".", name);
        PUT(seen, name, row);
    }
    db_exec(db, "DELETE FROM added_tools WHERE source = ? AND owner = ?", source, owner);
    EACH (row, rows)
        db_exec(db, "INSERT INTO added_tools VALUES (?, ?, ?, ?)", json_str(row, "name"), source,
                owner, row);
    return true;
}
