#include "sql/store/call_records.h"

#include "lib/handled.h"
#include "lib/text.h"
#include "sql/store/toolbox.h"

const struct tool *call_built_in(struct db *db, int64_t run, const char *name)
{
    const struct tool *tool = tool_find(name);
    bool was_hidden =
        toolbox_may_hide(tool) &&
        db_int(db,
               "SELECT 1 FROM json_each((SELECT record -> '$.added' FROM journal WHERE run = ?"
               " AND record GLOB '{\"kind\":\"started\"*' ORDER BY seq LIMIT 1))"
               " WHERE value ->> 'name' = ?",
               run, name);

    return was_hidden ? NULL : tool;
}

/* Records are told apart by how their text begins, so that only the one is parsed. */
json_t *call_arguments(struct db *db, int64_t run, int64_t seq, int64_t call)
{
    const char *text =
        db_text(db,
                "SELECT coalesce(record ->> ('$.calls[' || ?3 || '].arguments'),"
                " record ->> '$.only_call.arguments') FROM journal WHERE run = ?1 AND seq < ?2"
                " AND (record GLOB '{\"kind\":\"model_reply\"*'"
                "  OR record GLOB '{\"kind\":\"started\"*') ORDER BY seq DESC LIMIT 1",
                run, seq, call);

    return text ? json_read_own(text) : NULL;
}

const json_t *call_files(struct db *db, int64_t run, int64_t seq, const json_t *result)
{
    const char *name = json_str(result, "name");
    const char *action = text_is(name, tools[TOOL_READ_FILE].name)     ? FILE_READ
                         : text_is(name, tools[TOOL_WRITE_FILE].name)  ? FILE_WRITTEN
                         : text_is(name, tools[TOOL_DELETE_FILE].name) ? FILE_DELETED
                                                                       : NULL;

    if (json_get(result, "files") || json_bool(result, "failed") || !action)
        return json_get(result, "files");

    const json_t *arguments = call_arguments(db, run, seq, json_int(result, "call"));
    const char *path = text_or(json_str(arguments, "filename"), json_str(arguments, "path"));
    return path ? handled_only(handled_bytes(path, action, NULL, 0)) : NULL;
}
