#include "sql/store/remembering.h"

#include <string.h>

#include "lib/text.h"
#include "sql/store/reach.h"

/* Small embedders read no further than about this. */
#define MOST_PART_BYTES 1200

/* Ends at the best break in the second half of what a part may hold. */
static size_t part_length(const char *text)
{
    static const char *const breaks[] = {"\n\n", "\n", ". ", " "};
    size_t len = strnlen(text, MOST_PART_BYTES + 1);

    for (size_t i = 0; len > MOST_PART_BYTES && i < COUNT(breaks); i++)
        for (size_t at = MOST_PART_BYTES - 2; at > MOST_PART_BYTES / 2; at--)
            if (text_starts(text + at, breaks[i]))
                return at + strlen(breaks[i]);
    return len > MOST_PART_BYTES ? text_boundary(text_copy(text, len), MOST_PART_BYTES) : len;
}

static int64_t long_note_like(struct db *db, const struct passage *note)
{
    const struct memory_scope *scope = &note->scope;

    return db_int(db,
                  "SELECT head FROM long_notes n CROSS JOIN passages p ON p.id = head"
                  " CROSS JOIN open_scopes s ON s.id = p.scope WHERE kind = ?1 AND owner = ?2"
                  " AND origin = ?3 AND n.text = ?4",
                  scope->kind, text_or(scope->owner, ""), text_or(memory_origin(db, scope), ""),
                  note->text);
}

int64_t remember(struct db *db, const struct passage *note)
{
    if (strlen(note->text) <= MOST_PART_BYTES)
        return passage_put(db, note);

    int64_t head = long_note_like(db, note);
    if (head)
        return head;

    struct passage part = *note;
    size_t number = 0;
    part.document = -db_insert(db, "INSERT INTO long_notes (text) VALUES (?)", note->text);
    for (const char *rest = note->text; *rest;) {
        SCOPE;
        size_t len = part_length(rest);

        part.text = text_trim(text_copy(rest, len));
        rest += len;
        if (!*part.text)
            continue;
        part.place = strf("part %zu", ++number);

        int64_t id = passage_put(db, &part);
        head = head ? head : id;
    }
    db_exec(db, "UPDATE long_notes SET head = ? WHERE id = ?", head, -part.document);
    return head;
}

#define NOTE                                                                                       \
    "SELECT p.id AS id, nullif(origin, '') AS origin, mission AS mission_id,"                      \
    " untrusted AS \"untrusted:bool\", created_at,"                                                \
    " EXISTS (SELECT 1 FROM mesh_notes WHERE passage = p.id) AS \"shared:bool\""
#define IN_SCOPE_BELOW                                                                             \
    " kind = ?1 AND owner = ?2 AND (NOT ?3 OR p.id < ?3) AND (origin = '' OR origin GLOB "         \
    "'node:*' OR " IN_REACH("origin") ")"

json_t *remembered(struct db *db, const struct memory_scope *scope, int64_t below, int64_t most)
{
    return db_rows(db,
                   NOTE ", text FROM open_scopes s JOIN passages p ON p.scope = s.id"
                        " WHERE document IS NULL AND" IN_SCOPE_BELOW " UNION ALL " NOTE
                        ", n.text FROM long_notes n CROSS JOIN passages p ON p.id = head"
                        " CROSS JOIN open_scopes s ON s.id = p.scope WHERE" IN_SCOPE_BELOW
                        " ORDER BY id DESC LIMIT ?4",
                   scope->kind, text_or(scope->owner, ""), below, most);
}

bool forget(struct db *db, const struct memory_scope *scope, int64_t id)
{
    const json_t *passage = passage_get(db, id);
    const char *origin = json_str(passage, "origin");
    int64_t document = json_int(passage, "document");

    if (document > 0 || (origin && !reach_has_cluster(db, origin)) ||
        !text_is(json_str(passage, "scope"), scope->kind) ||
        !text_is(text_or(json_str(passage, "owner"), ""), text_or(scope->owner, "")))
        return false;
    EACH (part, document ? passages_of_document(db, document) : NULL)
        passage_delete(db, json_integer_value(part));
    passage_delete(db, id);
    return true;
}
