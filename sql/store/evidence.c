#include "sql/store/evidence.h"

#include "lib/handled.h"
#include "lib/text.h"
#include "sql/store/audit.h"

#define PAGE_BYTES (256 * KIB)

/* An index on the entries' `journal` would cost every turn. Records and their entries are numbered
 * in the same order, so one that is N records on is at least N entries on, and few leaps find it.
 */
json_t *evidence_entry_of(struct db *db, int64_t journal, int64_t from)
{
    for (;;) {
        json_t *entry = db_row(db,
                               "SELECT " AUDIT_LEAF_COLUMNS " FROM audit a"
                               " WHERE seq >= ? AND journal > 0 ORDER BY seq LIMIT 1",
                               from);
        int64_t short_by = entry ? journal - json_int(entry, "journal") : -1;

        if (short_by <= 0)
            return short_by == 0 ? entry : NULL;
        from = json_int(entry, "seq") + short_by;
    }
}

json_t *evidence_records(struct db *db, struct evidence_cursor *cursor)
{
    json_t *records = json_array();

    EACH (row, db_page(db, PAGE_BYTES,
                       "SELECT id, run, seq, at, record FROM journal WHERE mission = ? AND id > ?"
                       " ORDER BY id",
                       cursor->mission, cursor->journal)) {
        int64_t id = json_int(row, "id");
        const json_t *entry =
            evidence_entry_of(db, id, cursor->entry ? cursor->entry + id - cursor->journal : 1);

        cursor->journal = id;
        cursor->entry = json_int(entry, "seq");
        cursor->other = cursor->other ? cursor->other : cursor->entry;
        PUSH(records, OBJECT(KV("id", id), KV("run", json_get(row, "run")),
                             KV("seq", json_get(row, "seq")), KV("at", json_get(row, "at")),
                             KV("leaf", entry ? audit_leaf_text(entry) : NULL),
                             KV("record", json_get(row, "record"))));
    }
    return records;
}

json_t *evidence_other_entries(struct db *db, struct evidence_cursor *cursor)
{
    json_t *entries = json_array();

    EACH (row, db_page(db, PAGE_BYTES,
                       "SELECT " AUDIT_LEAF_COLUMNS ", content FROM audit a"
                       " WHERE seq > ? AND seq < ? AND journal = 0"
                       " AND (kind IN ('" AUDIT_DECISION "', '" AUDIT_EGRESS "', '" AUDIT_BLOCKED
                       "') OR subject = 'standing approval')"
                       " AND iif(json_valid(content), content ->> 'mission_id', NULL) ="
                       "  (SELECT id FROM missions WHERE number = ?) ORDER BY seq",
                       cursor->other, cursor->entry, cursor->mission)) {
        cursor->other = json_int(row, "seq");
        PUSH(entries,
             OBJECT(KV("leaf", audit_leaf_text(row)), KV("content", json_get(row, "content"))));
    }
    return entries;
}

json_t *evidence_runs(struct db *db, int64_t mission)
{
    return db_rows(db,
                   "SELECT id, parent, agent_id, agent_name,"
                   " (SELECT count(*) FROM journal WHERE run = r.id) AS records"
                   " FROM runs r WHERE mission = ? ORDER BY id",
                   mission);
}

json_t *evidence_written_meanwhile(struct db *db, int64_t mission)
{
    json_t *written = json_object();

    EACH (file,
          db_rows(
              db,
              "SELECT DISTINCT f.value ->> 'path' AS path, f.value ->> 'sha256' AS sha256"
              " FROM missions own JOIN runs own_root ON own_root.id = own.root"
              " CROSS JOIN missions m ON m.cluster_id = own.cluster_id AND m.number <> ?1"
              "  AND m.created_at <= own_root.finished_at"
              " CROSS JOIN runs r ON r.id = m.root AND coalesce(r.finished_at >= own.created_at, 1)"
              " CROSS JOIN journal j ON j.mission = m.number"
              "  AND j.record GLOB '{\"kind\":\"tool_result\"*'"
              " CROSS JOIN json_each(j.record, '$.files') f"
              " WHERE own.number = ?1 AND f.value ->> 'action' = '" FILE_WRITTEN "'"
              " AND j.record ->> 'inherited' IS NULL",
              mission)) {
        const char *path = text_or(json_str(file, "path"), "");

        if (!json_get(written, path))
            PUT(written, path, json_array());
        PUSH(json_get(written, path), json_get(file, "sha256"));
    }
    return written;
}
