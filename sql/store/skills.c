#include "sql/store/skills.h"

#include "lib/text.h"
#include "sql/store/toolbox.h"

#define MOST_OF_A_KIND 200
#define DEFINITION "SELECT definition AS \"definition:json\" FROM skills"

json_t *skills_list(struct db *db, const char *kind)
{
    return db_column(db, DEFINITION " WHERE kind = ? ORDER BY name", kind);
}

json_t *skill_get(struct db *db, const char *kind, const char *name)
{
    return db_value(db, DEFINITION " WHERE name = ? AND kind = ?", name, kind);
}

json_t *skill_load(struct db *db, const char *name)
{
    return skill_combine(skill_get(db, SKILL_SCRIPT, name), skill_get(db, SKILL_MANIFEST, name));
}

/* The row leaves out the code and the instructions, since every row is read when a run starts. */
static bool publish(struct db *db, const char *name, struct error *err)
{
    const json_t *skill = skill_load(db, name);
    bool runs = json_get(skill, "argv") != NULL;
    json_t *rows = json_array();

    if (skill)
        PUSH(rows,
             OBJECT(KV("name", name), KV("description", json_get(skill, "description")),
                    KV("parameters", json_get(skill, "parameters")),
                    KV("approval", json_get(skill, "approval")),
                    KV("in_safe_mode", json_boolean(!runs)),
                    KV("definition", OBJECT(KV("permissions", json_get(skill, "permissions"))))));
    return toolbox_replace(db, runs ? TOOL_GUIDE : TOOL_SCRIPT, name, NULL, err) &&
           toolbox_replace(db, runs ? TOOL_SCRIPT : TOOL_GUIDE, name, rows, err);
}

bool skill_may_save(struct db *db, const char *kind, const char *name, struct error *err)
{
    if (text_is(kind, SKILL_WORKFLOW_NOTES))
        return true;

    const struct tool *tool = toolbox_find(db, name);
    if (text_starts(name, "mcp_"))
        return fail(err, ERR_CONFLICT,
                    "Names that start with mcp_ are for MCP servers' tools. Choose another name.");
    if (tool ? tool->params != NULL : toolbox_knows(db, name))
        return fail(err, ERR_CONFLICT, "\"%s\" names a built-in tool. Choose another name.", name);
    return db_int(db, "SELECT count(*) FROM skills WHERE kind = ? AND name <> ?", kind, name) <
               MOST_OF_A_KIND ||
           fail(err, ERR_CONFLICT, "There are already %d %ss. Delete one first.", MOST_OF_A_KIND,
                kind);
}

bool skill_save(struct db *db, const char *kind, const json_t *definition, struct error *err)
{
    const char *name = json_str(definition, "name");

    if (!skill_may_save(db, kind, name, err))
        return false;
    db_exec(db, "INSERT OR REPLACE INTO skills VALUES (?, ?, ?)", name, kind, definition);
    return text_is(kind, SKILL_WORKFLOW_NOTES) || publish(db, name, err);
}

bool skill_delete(struct db *db, const char *kind, const char *name, struct error *err)
{
    return !db_exec(db, "DELETE FROM skills WHERE name = ? AND kind = ?", name, kind) ||
           text_is(kind, SKILL_WORKFLOW_NOTES) || publish(db, name, err);
}
