#include "sql/store/saved_files.h"

#include <string.h>

#include "lib/handled.h"
#include "lib/prose.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/call_records.h"

#define MOST_SEARCHES 50 /* of whole journals, for the names in unsure claims */
#define MOST_REASON_BYTES 300

static const char *last_word(const char *path)
{
    const char *word = path + strlen(path);

    while (word > path && word[-1] != '/' && word[-1] != ' ')
        word--;
    return prose_lower(word);
}

static void note(struct saved_files *saved, const json_t *row, const char *path,
                 const char *failure)
{
    const char *name = last_word(path);

    if (!json_get(saved->by_name, name))
        PUT(saved->by_name, name, json_array());
    PUSH(json_get(saved->by_name, name),
         OBJECT(KV("path", path), KV("entry", json_get(row, "entry")),
                KV("mission", json_get(row, "mission")), KV("failure", failure)));
}

static void note_result(struct saved_files *saved, json_t *row)
{
    const json_t *record = json_get(row, "record");
    const char *name = json_str(record, "name");
    int64_t run = json_int(row, "run"), seq = json_int(row, "seq");
    bool failed = json_bool(record, "failed");

    saved->has_gaps = saved->has_gaps || json_bool(record, "files_unknown");
    EACH (file, call_files(saved->db, run, seq, record))
        if (text_is(json_str(file, "action"), FILE_WRITTEN))
            note(saved, row, text_or(json_str(file, "path"), ""), NULL);
    if (failed ? !text_is(name, tools[TOOL_WRITE_FILE].name) : !text_starts(name, TOOL_MCP "_"))
        return;

    const json_t *given = call_arguments(saved->db, run, seq, json_int(record, "call"));
    const char *path = text_or(json_str(given, "filename"), json_str(given, "path"));
    if (failed && path)
        note(saved, row, path, text_or(json_str(row, "text"), ""));
    if (!failed)
        PUSH(saved->servers, json_merge(OBJECT(KV("arguments", json_text(given))), row));
}

struct saved_files saved_files_of(struct db *db, const json_t *missions)
{
    struct saved_files saved = {db, missions, json_object(), json_array()};

    EACH (mission, missions)
        EACH (row,
              db_rows(db,
                      "SELECT id AS entry, mission, run, seq,"
                      " substr(record ->> 'text', 1, ?2) AS text,"
                      " json_remove(record, '$.text', '$.image') AS \"record:json\" FROM journal"
                      " WHERE mission = ?1 AND record GLOB '{\"kind\":\"tool_result\"*'"
                      " AND (substr(record, 1, 80) GLOB '*\"name\":\"write_file\"*'"
                      "  OR substr(record, 1, 80) GLOB '*\"name\":\"mcp_*'"
                      "  OR instr(record, '\"action\":\"written\"')"
                      "  OR instr(record, '\"files_unknown\":'))",
                      json_integer_value(mission), MOST_REASON_BYTES))
            note_result(&saved, row);
    return saved;
}

/* Whether a tool or memory showed some agent this name, as of a file that was already there. */
static bool was_seen(struct saved_files *saved, const char *name)
{
    return saved->searches++ >= MOST_SEARCHES ||
           db_int(saved->db,
                  "SELECT 1 FROM json_each(?1) CROSS JOIN journal ON mission = value WHERE CASE"
                  " WHEN record GLOB '{\"kind\":\"started\"*'"
                  "  THEN instr(lower(record ->> 'recalled'), ?2)"
                  " WHEN record GLOB '{\"kind\":\"tool_result\"*'"
                  "  THEN instr(lower(record), ?2) AND NOT record ->> 'failed' END",
                  saved->missions, name);
}

static bool counts(const struct saved_files *saved, const json_t *write, const json_t *claim,
                   int64_t entry)
{
    const json_t *own = json_array_get(saved->missions, json_array_size(saved->missions) - 1);

    return json_int(write, "entry") < entry &&
           (!json_bool(claim, "changed") || json_equal(json_get(write, "mission"), own));
}

static const char *nearest_thing(const json_t *write, const char *path, int64_t entry)
{
    if (json_get(write, "failure"))
        return strf(" An attempt failed: %s", json_str(write, "failure"));
    if (!prose_means_path(path, json_str(write, "path")))
        return strf(" The file %s was written.", json_str(write, "path"));
    return json_int(write, "entry") > entry ? " It was written only afterwards."
                                            : " Only an earlier mission did.";
}

const char *saved_files_doubt(struct saved_files *saved, const json_t *claim, int64_t entry)
{
    const char *path = json_str(claim, "path");
    const char *name = last_word(path);
    const char *more = saved->has_gaps ? " But code changed more files than could be listed." : "";
    bool tried = false;

    EACH (write, json_get(saved->by_name, name)) {
        if (!json_get(write, "failure") && prose_means_path(path, json_str(write, "path")) &&
            counts(saved, write, claim, entry))
            return NULL;
        more = nearest_thing(write, path, entry);
        tried = tried || json_get(write, "failure");
    }

    /* A server keeps its own files, so the journal can say only that it was given the name. */
    EACH (call, saved->servers)
        if (counts(saved, call, claim, entry) && strcasestr(json_str(call, "arguments"), name))
            return NULL;
    if (json_bool(claim, "unsure") && !tried && was_seen(saved, name))
        return NULL;
    return strf("but no run wrote it.%s", more);
}
