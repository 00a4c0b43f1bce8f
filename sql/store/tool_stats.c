#include "sql/store/tool_stats.h"

#include <inttypes.h>

#include "lib/text.h"

/* Records are told apart by how their text begins, so that none but the start is parsed. */
void tool_stats_note(struct db *db, int64_t run, const json_t *result, int64_t at)
{
    db_exec(db,
            "INSERT INTO tool_stats SELECT json_extract(record, '$.name'), 1, ?3, max(?4 - at, 0)"
            " FROM (SELECT record, at FROM journal WHERE run = ?1"
            "  AND (substr(record, 1, length(?2)) = ?2 OR record GLOB '{\"kind\":\"model_reply\"*')"
            "  ORDER BY seq DESC LIMIT 1) WHERE substr(record, 1, length(?2)) = ?2"
            " ON CONFLICT DO UPDATE SET calls = calls + 1, failures = failures + ?3,"
            " total_ms = total_ms + excluded.total_ms",
            run, strf("{\"kind\":\"tool_start\",\"call\":%" PRId64 ",", json_int(result, "call")),
            (int)json_bool(result, "failed"), at);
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
