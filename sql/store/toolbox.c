#include "sql/store/toolbox.h"

#include "lib/text.h"

#define ROW "SELECT json_set(row, '$.source', source) AS \"row:json\" FROM added_tools"

/* This one and those after it have names that an earlier release let a skill take. */
#define FIRST_LATE_TOOL TOOL_READ_CODEBASE_FILE

bool toolbox_may_hide(const struct tool *built_in)
{
    return built_in && tool_id(built_in) >= FIRST_LATE_TOOL;
}

static bool gives_way(struct db *db, const struct tool *built_in)
{
    return toolbox_may_hide(built_in) && toolbox_owner(db, built_in->name);
}

const struct tool *toolbox_find(struct db *db, const char *name)
{
    const struct tool *tool = tool_find(name);
    bool may_be_added = tool ? gives_way(db, tool) : name != NULL;
    const json_t *row = may_be_added ? db_value(db, ROW " WHERE name = ?", name) : NULL;

    return row ? tool_from_row(row) : tool;
}

const struct tool **toolbox_all(struct db *db)
{
    const json_t *rows = db_column(db, ROW " ORDER BY source, name");
    const struct tool **all =
        scope_alloc((TOOL_COUNT + json_array_size(rows) + 1) * sizeof(struct tool *));
    size_t count = 0;

    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (!gives_way(db, &tools[i]))
            all[count++] = &tools[i];
    EACH (row, rows)
        all[count++] = tool_from_row(row);
    return all;
}

const char *toolbox_owner(struct db *db, const char *name)
{
    return db_text(db, "SELECT owner FROM added_tools WHERE name = ?", name);
}

static json_t *only(const char *skill)
{
    json_t *skills = json_array();

    PUSH(skills, skill);
    return skills;
}

static bool is_built_in(struct db *db, const char *skill)
{
    const json_t *skills = only(skill);

    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (tool_is_granted(&tools[i], skills))
            return !gives_way(db, &tools[i]);
    return false;
}

static bool all_built_in(struct db *db, const json_t *skills)
{
    EACH (skill, skills)
        if (!is_built_in(db, json_string_value(skill)))
            return false;
    return true;
}

/* Only names are read, since the rows of a large server come to megabytes. */
static json_t *added_names_for(struct db *db, const json_t *skills)
{
    json_t *names = json_array();

    EACH (row, db_rows(db, "SELECT name, source FROM added_tools ORDER BY source, name")) {
        const struct tool tool = {.name = json_str(row, "name"), .source = json_str(row, "source")};

        if (tool_is_granted(&tool, skills))
            PUSH(names, tool.name);
    }
    return names;
}

json_t *toolbox_added_for(struct db *db, const json_t *skills, bool safe_mode)
{
    json_t *declarations = json_array();

    EACH (name, all_built_in(db, skills) ? NULL : added_names_for(db, skills)) {
        const struct tool *tool = toolbox_find(db, json_string_value(name));

        if (tool && tool->source && (tool->in_safe_mode || !safe_mode))
            PUSH(declarations,
                 json_merge(tool_declaration(tool), OBJECT(KV("source", tool->source))));
    }
    return declarations;
}

const json_t *toolbox_for_built_in(struct db *db, const json_t *skills)
{
    for (size_t i = FIRST_LATE_TOOL; i < TOOL_COUNT; i++) {
        if (!json_holds(skills, tools[i].name) || !gives_way(db, &tools[i]))
            continue;

        json_t *others = json_array();
        EACH (skill, skills)
            if (!text_is(json_string_value(skill), tools[i].name))
                PUSH(others, skill);
        skills = others;
    }
    return skills;
}

json_t *toolbox_added_by(struct db *db, const char *skill)
{
    return added_names_for(db, only(skill));
}

bool toolbox_knows(struct db *db, const char *skill)
{
    return is_built_in(db, skill) || json_array_size(toolbox_added_by(db, skill)) > 0;
}

static bool check_name(struct db *db, const char *source, const char *owner, const char *name,
                       struct error *err)
{
    if (!tool_name_is_valid(name))
        return fail(err, ERR_INVALID,
                    "\"%s\" cannot name a tool. Use 1 to %d letters, digits, '-' or '_'.",
                    text_clip(text_or(name, ""), 100), MOST_TOOL_NAME);
    if (is_built_in(db, name))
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
