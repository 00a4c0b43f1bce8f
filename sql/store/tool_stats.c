#include "sql/store/tool_stats.h"

#include <inttypes.h>

#include "lib/text.h"

struct start {
    const char *name; /* NULL if the call never started */
    int64_t at;
};

static void read_start(void *start, struct db_cells *row)
{
    *(struct start *)start = (struct start){db_cell_text(row, 0), db_cell_int(row, 1)};
}

/* Records are told apart by how their text begins, so that none but the start is parsed. As one
 * statement this would need a temporary table, and take twice as long. */
void tool_stats_note(struct db *db, int64_t run, const json_t *result, int64_t at)
{
    struct start start = {0};

    (void)db_each(
        db, read_start, &start,
        "SELECT iif(substr(record, 1, length(?2)) = ?2, json_extract(record, '$.name'), NULL), at"
        " FROM journal WHERE run = ?1"
        " AND (substr(record, 1, length(?2)) = ?2 OR record GLOB '{\"kind\":\"model_reply\"*')"
        " ORDER BY seq DESC LIMIT 1",
        run, strf("{\"kind\":\"tool_start\",\"call\":%" PRId64 ",", json_int(result, "call")));
    if (start.name)
        db_exec(db,
                "INSERT INTO tool_stats VALUES (?1, 1, ?2, ?3) ON CONFLICT DO UPDATE SET"
                " calls = calls + 1, failures = failures + ?2, total_ms = total_ms + ?3",
                start.name, (int)json_bool(result, "failed"), max64(at - start.at, 0));
}

json_t *tool_stats_of(struct db *db, const char *name)
{
    const json_t *row =
        db_row(db, "SELECT calls, failures, total_ms FROM tool_stats WHERE name = ?", name);
    int64_t calls = json_int(row, "calls");
    int64_t failures = json_int(row, "failures");

    return OBJECT(KV("invocations", calls), KV("success_count", calls - failures),
                  KV("failure_count", failures),
                  KV("avg_latency_ms", (json_int(row, "total_ms") + calls / 2) / max64(calls, 1)));
}
