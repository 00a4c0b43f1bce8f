#include "sql/store/audit_erasure.h"

#include "sql/store/audit.h"

/* A check reads an erasure again for each entry that it lists, so a long one is split. */
#define MOST_RANGES 128

static int64_t erase_ranges(struct db *db, const json_t *ranges, const char *actor,
                            const json_t *about)
{
    audit_add(db, AUDIT_CHANGE, actor, AUDIT_ERASED,
              json_merge(json_merge(json_object(), about), OBJECT(KV("entries", ranges))));

    int64_t seq = audit_size(db);
    EACH (range, ranges)
        db_exec(db,
                "UPDATE audit SET content = json_object('erased_by', ?) WHERE seq BETWEEN ? AND ?",
                seq, json_integer_value(json_array_get(range, 0)),
                json_integer_value(json_array_get(range, 1)));
    return seq;
}

int64_t audit_erase(struct db *db, const json_t *seqs, const char *actor, const json_t *about)
{
    json_t *ranges = json_array();
    int64_t first = 0;

    EACH (range, db_column(db,
                           "SELECT json_array(min(value), max(value)) AS \"range:json\" FROM"
                           " (SELECT value, value - dense_rank() OVER (ORDER BY value) AS run"
                           "  FROM json_each(?)) GROUP BY run ORDER BY run",
                           seqs)) {
        if (json_array_size(ranges) == MOST_RANGES) {
            int64_t seq = erase_ranges(db, ranges, actor, about);

            first = first ? first : seq;
            about = OBJECT(KV("mission_id", json_get(about, "mission_id")), KV("continues", first));
            ranges = json_array();
        }
        PUSH(ranges, range);
    }
    int64_t last = erase_ranges(db, ranges, actor, about);
    return first ? first : last;
}

bool audit_erasure_covers(struct db *db, int64_t by, int64_t seq)
{
    SCOPE;
    const json_t *erasure =
        db_value(db,
                 "SELECT content AS \"content:json\" FROM audit WHERE seq = ?"
                 " AND kind = '" AUDIT_CHANGE "' AND subject = '" AUDIT_ERASED "' AND NOT journal",
                 by);

    EACH (range, by > seq ? json_get(erasure, "entries") : NULL)
        if (json_integer_value(json_array_get(range, 0)) <= seq &&
            seq <= json_integer_value(json_array_get(range, 1)))
            return true;
    return false;
}
