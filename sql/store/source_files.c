#include "sql/store/source_files.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/clusters.h"
#include "sql/store/passages.h"
#include "sql/store/sources.h"

#define MOST_DELETED 32

#define STATUS "coalesce(stage, state)"

#define UNMOUNTED                                                                                  \
    "The folder is empty, and is not the one that was here before, as when a share is not "        \
    "mounted. Its files stay in memory. If it was emptied on purpose, put any file in it."

json_t *source_files_list(struct db *db, int64_t source, const char *status, int64_t offset,
                          int64_t most)
{
    return db_rows(db,
                   "SELECT path, size, " STATUS " AS status, passages,"
                   " read_at AS \"read_at:time\", iif(stage IS NULL, detail, NULL) AS detail"
                   " FROM source_files WHERE source = ?1 AND (?2 IS NULL OR " STATUS " = ?2)"
                   " ORDER BY instr('reading failed partial waiting skipped indexed', " STATUS "),"
                   " path LIMIT ?3 OFFSET ?4",
                   source, status, most, offset);
}

#define TALLY(status) " count(*) FILTER (WHERE " STATUS " = '" status "') AS " status ","

json_t *source_files_census(struct db *db, int64_t source)
{
    /* clang-format off */
    return db_row(db,
                  "SELECT" TALLY("reading") TALLY("failed") TALLY("partial") TALLY("waiting")
                  TALLY("skipped") " count(*) FILTER (WHERE " STATUS " = 'indexed') AS \"indexed\","
                  " count(*) AS files, coalesce(sum(size), 0) AS bytes,"
                  " coalesce(sum(passages), 0) AS passages,"
                  " max(path) FILTER (WHERE stage = 'reading') AS \"current\""
                  " FROM source_files WHERE source = ?",
                  source);
    /* clang-format on */
}

/* A share that is not mounted leaves an empty folder, which is another one than before. */
static bool was_swapped(struct db *db, const json_t *source, const json_t *folder)
{
    int64_t number = json_int(source, "number");

    if (json_bool(folder, "empty"))
        return db_int(db,
                      "SELECT 1 FROM sources WHERE number = ? AND inode <> ?"
                      " AND EXISTS (SELECT 1 FROM source_files WHERE source = number)",
                      number, json_str(folder, "inode"));
    db_exec(db, "UPDATE sources SET inode = ?1 WHERE number = ?2 AND inode IS NOT ?1",
            json_str(folder, "inode"), number);
    return false;
}

/* Inside a source folders come and go, so only a change of disk counts there. */
static bool looks_unmounted(struct db *db, int64_t source, const json_t *folder)
{
    const char *prefix = strf("%s/", json_str(folder, "path"));
    const json_t *file = db_row(db,
                                "SELECT path, device FROM source_files WHERE source = ?"
                                " AND path > ? AND device IS NOT NULL ORDER BY path",
                                source, prefix);

    return text_starts(json_str(file, "path"), prefix) &&
           json_int(file, "device") != json_int(folder, "device");
}

static void note_blocked(struct db *db, int64_t id, const char *why)
{
    db_exec(db,
            "UPDATE source_files SET blocked = 1, state = 'failed', detail = ?, stage = NULL,"
            " mark = NULL, hash = NULL WHERE id = ?",
            why, id);
}

static void note_unread(struct db *db, int64_t id, const char *state, const char *why)
{
    db_exec(db,
            "UPDATE source_files SET state = ?2, detail = ?3, stage = NULL, mark = NULL,"
            " hash = NULL, read_at = NULL, edition = edition + 1, passages = 0,"
            " prune = EXISTS (SELECT 1 FROM file_passages WHERE file = ?1) WHERE id = ?1",
            id, state, why);
}

static void note_file(struct db *db, int64_t id, const char *mark, bool retry)
{
    if (retry)
        db_exec(db,
                "UPDATE source_files SET mark = NULL, hash = NULL"
                " WHERE id = ? AND state IN ('failed', 'partial')",
                id);
    db_exec(db,
            "UPDATE source_files SET mark = ?2, stage = 'waiting'"
            " WHERE id = ?1 AND (?2 IS NULL OR mark IS NOT ?2)",
            id, mark);
}

static const char *refusal_of(struct db *db, const json_t *source, const json_t *file)
{
    return source_refusal(db, json_str(source, "scope"), json_str(source, "owner"),
                          json_str(file, "origin"));
}

static json_t *take_entries(struct db *db, const json_t *source, int64_t round, bool retry,
                            const json_t *listing)
{
    int64_t number = json_int(source, "number");

    if (was_swapped(db, source, json_get(listing, "folder")))
        return OBJECT(KV("error", UNMOUNTED));
    EACH (entry, json_get(listing, "entries")) {
        const char *blocked = json_str(entry, "blocked");
        const char *skipped = text_or(json_str(entry, "skipped"), refusal_of(db, source, entry));

        if (json_bool(entry, "empty")) {
            if (!looks_unmounted(db, number, entry))
                continue;
            blocked = UNMOUNTED;
        }

        int64_t id = db_int(db, "SELECT id FROM source_files WHERE source = ? AND path = ?", number,
                            json_str(entry, "path"));
        if (!id)
            id = db_insert(db, "INSERT INTO source_files (source, path, seen) VALUES (?, ?, 0)",
                           number, json_str(entry, "path"));
        db_exec(db,
                "UPDATE source_files SET seen = ?, size = ?, device = ?, inode = ?, blocked = 0"
                " WHERE id = ?",
                round, json_int(entry, "size"), db_int_if(!blocked, json_int(entry, "device")),
                json_int(entry, "inode"), id);
        if (blocked)
            note_blocked(db, id, blocked);
        else if (skipped)
            note_unread(db, id, "skipped", skipped);
        else if (json_str(entry, "failed"))
            note_unread(db, id, "failed", json_str(entry, "failed"));
        else
            note_file(db, id, json_str(entry, "mark"), retry);
    }
    return json_object();
}

static void take_passages(struct db *db, const json_t *source, const json_t *part)
{
    int64_t file = json_int(part, "file");
    const char *origin = json_str(part, "origin");
    struct passage passage = {{json_str(source, "scope"), json_str(source, "owner"), origin},
                              .document = file,
                              .file = json_str(part, "name")};
    int64_t added = 0;

    if (json_int(part, "from") == 0)
        db_exec(db,
                "UPDATE source_files SET edition = edition + 1, passages = 0, hash = NULL"
                " WHERE id = ?",
                file);
    EACH (chunk, json_get(part, "passages")) {
        passage.text = text_clip(text_or(json_str(chunk, "text"), ""), MOST_PASSAGE_BYTES / 2);
        passage.place = json_str(chunk, "place");
        if (!text_blank(passage.text))
            added += db_exec(db,
                             "INSERT INTO file_passages SELECT ?, id, edition FROM source_files"
                             " WHERE id = ? ON CONFLICT DO UPDATE SET edition = excluded.edition"
                             " WHERE edition < excluded.edition",
                             passage_put(db, &passage), file);
    }
    db_exec(db, "UPDATE source_files SET passages = passages + ? WHERE id = ?", added, file);
    if (origin && cluster_left_private(db, origin))
        db_exec(db, "UPDATE memory_scopes SET sealed = 1 WHERE origin = ? AND NOT sealed", origin);
}

static void end_file(struct db *db, int64_t file, const json_t *end)
{
    const char *failed = json_str(end, "failed");
    const char *state = json_bool(end, "partial") ? "partial" : "indexed";

    if (json_bool(end, "same"))
        db_exec(db, "UPDATE source_files SET stage = NULL WHERE id = ?", file);
    else if (!json_str(end, "hash"))
        db_exec(db,
                "UPDATE source_files SET stage = NULL, state = 'failed', detail = ?, mark = NULL,"
                " hash = NULL WHERE id = ?",
                failed, file);
    else
        db_exec(db,
                "UPDATE source_files SET stage = NULL, state = ?2, detail = ?3, hash = ?4,"
                " read_at = ?5, edition = edition + (?2 = 'failed'),"
                " passages = iif(?2 = 'failed', 0, passages), prune = ?2 = 'failed' OR EXISTS"
                "  (SELECT 1 FROM file_passages p WHERE file = ?1"
                "   AND p.edition < source_files.edition) WHERE id = ?1",
                file, failed ? "failed" : state, text_or(failed, json_str(end, "detail")),
                json_str(end, "hash"), clock_now());
}

static void take_part(struct db *db, const json_t *source, const json_t *part)
{
    int64_t file = json_int(part, "file");
    const char *refusal = refusal_of(db, source, part);

    if (!db_int(db, "SELECT 1 FROM source_files WHERE id = ? AND source = ? AND stage = 'reading'",
                file, json_int(source, "number")))
        return;
    if (refusal) {
        note_unread(db, file, "skipped", refusal);
        return;
    }
    if (json_get(part, "passages"))
        take_passages(db, source, part);
    if (json_get(part, "end"))
        end_file(db, file, json_get(part, "end"));
}

/* Deletes up to *room of the passages that a file had before an edition, and takes them off it.
 * Returns whether that was all. */
static bool delete_some(struct db *db, int64_t file, int64_t edition, int64_t *room)
{
    *room -= db_exec(db,
                     "DELETE FROM passages WHERE id IN"
                     " (SELECT passage FROM file_passages WHERE file = ? AND edition < ? LIMIT ?)",
                     file, edition, *room);
    return *room > 0;
}

/* Returns whether there was anything to prune. */
static bool prune(struct db *db, int64_t source)
{
    const json_t *file =
        db_row(db, "SELECT id, edition FROM source_files WHERE source = ? AND prune", source);
    int64_t room = MOST_DELETED;

    if (file && delete_some(db, json_int(file, "id"), json_int(file, "edition"), &room))
        db_exec(db, "UPDATE source_files SET prune = 0 WHERE id = ?", json_int(file, "id"));
    return file != NULL;
}

static bool is_sheltered(struct db *db, int64_t source, int64_t round, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (db_int(db,
                   "SELECT 1 FROM source_files WHERE source = ? AND path = ? AND blocked"
                   " AND seen = ?",
                   source, text_copy(path, (size_t)(slash - path)), round))
            return true;
    return false;
}

/* A file that has gone takes the place of a new one with its inode and size, and is read as
 * changed. So a wrong guess does no harm. */
static bool follow_rename(struct db *db, int64_t id, int64_t round)
{
    const json_t *renamed =
        db_row(db,
               "DELETE FROM source_files WHERE id = (SELECT n.id FROM source_files gone"
               " CROSS JOIN source_files n INDEXED BY source_files_new USING (source, inode, size)"
               " WHERE gone.id = ? AND gone.passages AND n.state IS NULL AND n.edition = 0"
               " AND n.seen = ?) RETURNING path, mark",
               id, round);

    return renamed && db_exec(db,
                              "UPDATE source_files SET path = ?, mark = ?, seen = ?, hash = NULL,"
                              " stage = 'waiting' WHERE id = ?",
                              json_str(renamed, "path"), json_str(renamed, "mark"), round, id);
}

/* Deletes a few of the files that a round did not list. Returns whether there were any. */
static bool forget_unseen(struct db *db, int64_t source, int64_t round)
{
    const json_t *files =
        db_rows(db, "SELECT id, path FROM source_files WHERE source = ? AND seen < ? LIMIT ?",
                source, round, MOST_DELETED);
    int64_t room = MOST_DELETED;

    EACH (file, files) {
        int64_t id = json_int(file, "id");

        if (is_sheltered(db, source, round, json_str(file, "path"))) {
            db_exec(db, "UPDATE source_files SET seen = ?, blocked = 0 WHERE id = ?", round, id);
        } else if (follow_rename(db, id, round)) {
            continue;
        } else if (delete_some(db, id, INT64_MAX, &room)) {
            db_exec(db, "DELETE FROM source_files WHERE id = ?", id);
        } else {
            db_exec(db, "UPDATE source_files SET mark = NULL, hash = NULL WHERE id = ?", id);
            break;
        }
    }
    return json_array_size(files) > 0;
}

bool source_files_sweep(struct db *db, int64_t source)
{
    return forget_unseen(db, source, INT64_MAX);
}

static json_t *next(struct db *db, int64_t source, int64_t round)
{
    if (prune(db, source) || forget_unseen(db, source, round))
        return OBJECT(KV("more", json_true()));

    /* "reading" sorts first, so a question that comes twice gets the same file. */
    json_t *file = db_row(db,
                          "SELECT id AS file, path, hash FROM source_files"
                          " WHERE source = ? AND stage IS NOT NULL ORDER BY stage",
                          source);
    if (!file)
        return OBJECT(KV("done", json_true()));
    db_exec(db, "UPDATE source_files SET stage = 'reading' WHERE id = ?", json_int(file, "file"));
    return file;
}

json_t *source_files_answer(struct db *db, const json_t *source, int64_t round, bool retry,
                            const json_t *question)
{
    if (json_get(question, "entries"))
        return take_entries(db, source, round, retry, question);
    if (json_get(question, "file")) {
        take_part(db, source, question);
        if (!json_get(question, "end"))
            return json_object();
    }
    return next(db, json_int(source, "number"), round);
}
