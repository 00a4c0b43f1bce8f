#include "sql/store/notes.h"

#include <string.h>

#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/privacy.h"
#include "sql/store/scratch.h"

/* In 1.x a working memory is an object, so plain text is kept as this member of one. */
#define PLAIN "notes"

/* These may have been written in any cluster. */
#define SHARED "iif(reach() IS NULL, config -> '$.working_memory', NULL)"

static const json_t *as_object(const char *text)
{
    const json_t *given = json_read(text);

    if (text_blank(text))
        return json_object();
    return json_is_object(given) ? given : OBJECT(KV(PLAIN, text));
}

bool notes_save(struct db *db, const struct run *run, const char *text, struct error *err)
{
    if (run->ephemeral)
        return fail(err, ERR_CONFLICT,
                    "A temporary helper has no later tasks. Put it in your answer instead.");
    if (strlen(text) > MOST_NOTES_BYTES)
        return fail(err, ERR_TOO_LARGE,
                    "Your notes are unchanged: they may be %zu bytes long, and these are %zu.",
                    MOST_NOTES_BYTES, strlen(text));

    if (scratch_is(db, run->cluster_id))
        return true; /* it has no later tasks */
    if (run->reach || privacy_applies(db, run->cluster_id))
        return db_exec(db,
                       "INSERT OR REPLACE INTO private_notes SELECT a.id, c.id, ?"
                       " FROM agents a, clusters c WHERE a.id = ? AND c.id = ?",
                       as_object(text), run->agent_id, run->cluster_id) > 0 ||
               fail(err, ERR_CONFLICT, "Your cluster no longer exists, so nothing was saved.");
    db_exec(db, "DELETE FROM private_notes WHERE agent_id = ? AND cluster_id = ?", run->agent_id,
            run->cluster_id);
    db_exec(db,
            "UPDATE agents SET config = json_set(config, '$.working_memory', json(?)) WHERE id = ?",
            as_object(text), run->agent_id);
    return true;
}

const char *notes_for(struct db *db, const struct run *run)
{
    const json_t *notes =
        run->ephemeral
            ? NULL
            : db_value(db,
                       "SELECT coalesce((SELECT notes FROM private_notes WHERE agent_id = id AND"
                       " cluster_id = ?), " SHARED ") AS \"notes:json\""
                       " FROM agents WHERE id = ?",
                       scratch_origin(db, run->cluster_id), run->agent_id);

    if (json_object_size(notes) == 1 && json_str(notes, PLAIN))
        notes = json_get(notes, PLAIN);

    /* The API takes any JSON, of any length. */
    bool structured = json_object_size(notes) + json_array_size(notes) > 0;
    const char *text = structured ? json_text(notes) : json_string_value(notes);
    return text ? text_clip(text, 2 * MOST_NOTES_BYTES) : NULL;
}

json_t *notes_list(struct db *db, const char *agent)
{
    return OBJECT(KV("shared", db_value(db,
                                        "SELECT coalesce(" SHARED ", '{}')"
                                        " AS \"notes:json\" FROM agents WHERE id = ?",
                                        agent)),
                  KV("private", db_rows(db,
                                        "SELECT cluster_id, notes AS \"notes:json\""
                                        " FROM private_notes WHERE agent_id = ? AND " IN_REACH(
                                            "cluster_id") " ORDER BY 1",
                                        agent)));
}

void notes_clear(struct db *db, const char *agent)
{
    db_exec(db, "DELETE FROM private_notes WHERE agent_id = ?", agent);
    db_exec(db, "UPDATE agents SET config = json_remove(config, '$.working_memory') WHERE id = ?",
            agent);
}

void notes_take_back(struct db *db, const char *agent, const char *text)
{
    db_exec(db, "DELETE FROM private_notes WHERE agent_id = ? AND notes = ?", agent,
            as_object(text));
    db_exec(db,
            "UPDATE agents SET config = json_remove(config, '$.working_memory')"
            " WHERE id = ? AND config -> '$.working_memory' = json(?)",
            agent, as_object(text));
}
