#include "sql/store/mesh_notes.h"

#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/mesh_nodes.h"
#include "sql/store/remembering.h"

#define OWN ""
#define NODE_ORIGIN "node:"
#define MOST_DELETIONS 200000

/* Escaped as JSON and sealed, a page still fits in a request. */
#define PAGE_BYTES (128 * KIB)
#define PAGE_NOTES 200

#define IS_OPEN                                                                                    \
    " EXISTS (SELECT 1 FROM passages p CROSS JOIN open_scopes s ON s.id = p.scope"                 \
    " WHERE p.id = passage AND NOT private)"
#define IS_LIVE " text IS NOT NULL AND (origin <> '' OR" IS_OPEN ")"

static void store(struct db *db, const char *origin, const json_t *note, const char *via,
                  int64_t passage)
{
    bool is_live = json_str(note, "text") != NULL;

    db_exec(db, "UPDATE mesh SET seq = max(seq + 1, ? * 1000)", clock_now());
    db_exec(db,
            "INSERT OR REPLACE INTO mesh_notes (origin, id, seq, via, passage, author, at,"
            " untrusted, signature, text) SELECT ?, ?, seq, ?, ?, ?, ?, ?, ?, ? FROM mesh",
            origin, json_str(note, "id"), via, db_int_if(passage != 0, passage),
            is_live ? json_str(note, "author") : NULL, db_int_if(is_live, json_int(note, "at")),
            json_bool(note, "untrusted"), *origin ? json_str(note, "signature") : NULL,
            json_str(note, "text"));
}

static int64_t count_live(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM mesh_notes WHERE text IS NOT NULL");
}

/* A passage that is a note or part of one, with the whole note's id and text. Otherwise NULL. */
static json_t *whole_note(struct db *db, int64_t id)
{
    json_t *passage = passage_get(db, id);
    int64_t document = json_int(passage, "document");

    if (!passage || document > 0)
        return NULL;
    return json_merge(
        passage, db_row(db, "SELECT head AS id, text FROM long_notes WHERE id = ?", -document));
}

bool note_share(struct db *db, int64_t passage, struct error *err)
{
    const json_t *note = whole_note(db, passage);
    const json_t *mesh = mesh_get(db);
    int64_t id = json_int(note, "id");

    if (!note || text_is(json_str(note, "scope"), SCOPE_MISSION))
        return fail(err, ERR_NOT_FOUND, "Memory has no note %" PRId64 ".", passage);
    if (json_bool(mesh, "secluded"))
        return fail(err, ERR_FORBIDDEN, MESH_SECLUDED);
    if (json_bool(note, "private"))
        return fail(err, ERR_FORBIDDEN,
                    "This note comes from the private cluster %s, so it cannot be shared.",
                    json_str(note, "origin"));
    if (text_starts(json_str(note, "origin"), NODE_ORIGIN))
        return fail(err, ERR_CONFLICT, "This note is another node's, and is passed on already.");
    if (strlen(json_str(note, "text")) > MOST_SHARED_BYTES)
        return fail(err, ERR_TOO_LARGE, "A shared note may have at most %zu KiB. Split this one.",
                    MOST_SHARED_BYTES / KIB);
    if (db_int(db, "SELECT 1 FROM mesh_notes WHERE passage = ?", id))
        return true;
    if (count_live(db) >= MOST_SHARED_NOTES)
        return fail(err, ERR_CONFLICT, "The mesh holds its limit of %d notes. Stop sharing some.",
                    MOST_SHARED_NOTES);
    store(db, OWN,
          OBJECT(KV("id", secret_random_hex(16)), KV("author", json_get(mesh, "name")),
                 KV("at", clock_now()), KV("untrusted", json_get(note, "untrusted")),
                 KV("text", json_get(note, "text"))),
          NULL, id);
    return true;
}

bool note_unshare(struct db *db, int64_t passage)
{
    return db_exec(db, "UPDATE mesh_notes SET passage = NULL WHERE passage = ? AND origin = ''",
                   json_int(whole_note(db, passage), "id")) > 0;
}

void notes_withdraw_hidden(struct db *db)
{
    db_exec(db, "UPDATE mesh_notes SET passage = NULL"
                " WHERE origin = '' AND passage IS NOT NULL AND NOT" IS_OPEN);
}

json_t *notes_shared(struct db *db, int64_t offset, int64_t most)
{
    return db_rows(db,
                   "SELECT id, CAST(passage AS TEXT) AS note_id, origin AS key, author,"
                   " origin = '' AS \"own:bool\", coalesce((SELECT untrusted FROM passages p"
                   " WHERE p.id = passage), untrusted) AS \"untrusted:bool\","
                   " at AS \"shared_at:time\", text FROM mesh_notes WHERE" IS_LIVE
                   " ORDER BY seq DESC LIMIT ? OFFSET ?",
                   most, offset);
}

int64_t notes_shared_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM mesh_notes WHERE" IS_LIVE);
}

bool notes_may_pass(const json_t *mesh, const json_t *node)
{
    return !json_bool(mesh, "secluded") && node_may(node, ALLOW_KNOWLEDGE);
}

json_t *notes_page(struct db *db, const struct mesh_self *self, int64_t after)
{
    notes_withdraw_hidden(db);

    int64_t last = db_int(db, "SELECT seq FROM mesh");
    int64_t from = after > last ? 0 : after; /* it read changes that a restore has undone */
    int64_t upto = from;
    json_t *notes = db_page(db, PAGE_BYTES,
                            "SELECT origin, id, seq, author, at, untrusted AS \"untrusted:bool\","
                            " signature, text FROM mesh_notes WHERE seq > ? ORDER BY seq LIMIT ?",
                            from, PAGE_NOTES);

    EACH (note, notes) {
        upto = json_int(note, "seq");
        (void)json_object_del(note, "seq");
        if (text_is(json_str(note, "origin"), OWN)) {
            PUT(note, "origin", self->key);
            PUT(note, "signature", mesh_sign_note(self, note));
        }
    }

    bool more = db_int(db, "SELECT 1 FROM mesh_notes WHERE seq > ?", upto) != 0;
    return OBJECT(KV("from", from), KV("upto", more ? upto : last), KV("more", more),
                  KV("notes", notes));
}

/* Two of an author's notes with one text are one note in memory. */
static void forget_unless_needed(struct db *db, int64_t passage)
{
    const struct memory_scope global = {SCOPE_GLOBAL};

    if (passage && !db_int(db, "SELECT 1 FROM mesh_notes WHERE passage = ?", passage) &&
        !forget(db, &global, passage))
        return; /* it has gone already */
}

/* One of this node's own comes back only after a restore. Nobody here vouched for an author that
 * this node is not paired with. */
static int64_t remember_note(struct db *db, const char *origin, const json_t *note)
{
    const char *author = mesh_id_of(origin);
    const struct passage passage = {
        .scope = {SCOPE_GLOBAL, NULL, author ? strf(NODE_ORIGIN "%s", author) : NULL},
        .text = json_str(note, "text"),
        .untrusted = json_bool(note, "untrusted") || (author && !node_paired(db, author)),
    };

    return remember(db, &passage);
}

struct tally {
    int64_t live, rows; /* in the table */
    int64_t added, deleted, forged, left_out;
};

static void take(struct db *db, const struct mesh_self *self, const char *via, const json_t *note,
                 struct tally *tally)
{
    SCOPE;
    const char *key = text_or(json_str(note, "origin"), "none");
    const char *origin = text_is(key, self->key) ? OWN : key;
    bool is_deletion = !json_str(note, "text");
    const json_t *known = db_row(db,
                                 "SELECT passage, text IS NULL AS \"deleted:bool\" FROM mesh_notes"
                                 " WHERE origin = ? AND id = ?",
                                 origin, json_str(note, "id"));

    if ((known && (json_bool(known, "deleted") || !is_deletion)) ||
        db_int(db, "SELECT 1 FROM mesh_shunned WHERE origin = ?", key))
        return;
    if (!mesh_note_is_genuine(note)) {
        tally->forged++;
    } else if (!known && (is_deletion ? tally->rows - tally->live >= MOST_DELETIONS
                                      : tally->live >= MOST_SHARED_NOTES)) {
        tally->left_out += !is_deletion;
    } else if (is_deletion) {
        store(db, origin, note, via, 0);
        forget_unless_needed(db, *origin ? json_int(known, "passage") : 0);
        tally->deleted++;
        tally->live -= known != NULL;
        tally->rows += known == NULL;
    } else {
        store(db, origin, note, via, remember_note(db, origin, note));
        tally->added++;
        tally->live++;
        tally->rows++;
    }
}

static void read_all_again(struct db *db)
{
    db_exec(db, "UPDATE mesh_nodes SET have = 0, due_at = 0");
}

bool notes_take(struct db *db, const struct mesh_self *self, const json_t *node, const json_t *page)
{
    const json_t *notes = json_get(page, "notes");
    const char *id = json_str(node, "id");
    struct tally tally = {0};

    if (!page || json_array_size(notes) > PAGE_NOTES)
        return false;

    /* After a gap, the notes are as good but the place cannot move. */
    db_exec(db, "UPDATE mesh_nodes SET have = ? WHERE id = ? AND have >= ?", json_int(page, "upto"),
            id, json_int(page, "from"));
    if (json_array_size(notes) == 0)
        return false;
    tally.live = count_live(db);
    tally.rows = db_int(db, "SELECT count(*) FROM mesh_notes");
    EACH (note, notes)
        take(db, self, id, note, &tally);
    if (tally.left_out)
        db_exec(db, "UPDATE mesh SET overflowed = 1");
    else if (tally.live < MOST_SHARED_NOTES * 9 / 10 &&
             db_exec(db, "UPDATE mesh SET overflowed = 0 WHERE overflowed"))
        read_all_again(db);
    if (tally.added || tally.deleted || tally.forged)
        audit_add(db, AUDIT_CHANGE, node_actor(node), "shared notes",
                  OBJECT(KV("added", tally.added), KV("deleted", tally.deleted),
                         KV("not_genuine", tally.forged)));
    return tally.added || tally.deleted;
}

/* What it only relayed comes back from any other node that has it. */
void notes_shun(struct db *db, const json_t *node)
{
#define ITS " FROM mesh_notes WHERE text IS NOT NULL AND origin <> '' AND (origin = ? OR via = ?)"
    const char *key = json_str(node, "key");
    const json_t *passages = db_column(db, "SELECT passage" ITS, key, json_str(node, "id"));

    db_exec(db, "DELETE" ITS, key, json_str(node, "id"));
    EACH (passage, passages) {
        SCOPE;
        forget_unless_needed(db, json_integer_value(passage));
    }
    db_exec(db, "INSERT OR IGNORE INTO mesh_shunned VALUES (?)", key);
    read_all_again(db);
}

void notes_welcome(struct db *db, const char *key)
{
    if (db_exec(db, "DELETE FROM mesh_shunned WHERE origin = ?", key))
        read_all_again(db);
}
