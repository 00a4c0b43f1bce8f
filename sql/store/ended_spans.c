#include "sql/store/ended_spans.h"

#include <inttypes.h>

#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/call_records.h"

#define MOST_CONTENT (8 * KIB)

/* The latest record before the span's end that begins so. None is older than the last reply. */
static const json_t *opening(struct db *db, const json_t *span, const char *beginning)
{
    return db_row(
        db,
        "SELECT id AS entry, at AS start, record ->> 'provider' AS provider,"
        " (SELECT preset FROM providers WHERE id = record ->> 'provider') AS preset,"
        " record ->> 'model' AS model, record ->> 'host' AS host,"
        " record ->> 'max_output' AS max_output"
        " FROM (SELECT id, at, record FROM journal WHERE run = ?1 AND seq < ?2 AND"
        "  (substr(record, 1, length(?3)) = ?3 OR record GLOB '{\"kind\":\"model_reply\"*')"
        "  ORDER BY seq DESC LIMIT 1) WHERE substr(record, 1, length(?3)) = ?3",
        json_int(span, "run"), json_int(span, "seq"), beginning);
}

static const json_t *run_of(struct db *db, const json_t *span)
{
    return db_row(db,
                  "SELECT coalesce(started_at, created_at) AS start, parent, outcome, cost,"
                  " json_object('input', input_tokens, 'output', output_tokens) AS \"usage:json\""
                  " FROM runs r JOIN accounts a ON a.id = r.account WHERE r.id = ?",
                  json_int(span, "run"));
}

static void add_content(struct db *db, json_t *span)
{
    int64_t run = json_int(span, "run");
    const json_t *texts =
        record_kind(span) == RECORD_FINISHED
            ? db_row(db, "SELECT task AS input, result AS output, error FROM runs WHERE id = ?",
                     run)
            : db_row(db,
                     "SELECT record ->> 'text' AS output, record ->> 'error' AS error"
                     " FROM journal WHERE run = ? AND seq = ?",
                     run, json_int(span, "seq"));
    const json_t *arguments =
        record_kind(span) == RECORD_TOOL_RESULT
            ? call_arguments(db, run, json_int(span, "seq"), json_int(span, "call"))
            : NULL;
    static const char *const names[] = {"input", "output", "error"};

    for (size_t i = 0; i < COUNT(names); i++)
        if (json_str(texts, names[i]))
            PUT(span, names[i], text_clip(json_str(texts, names[i]), MOST_CONTENT));
    if (arguments)
        PUT(span, "input", text_clip(json_text(arguments), MOST_CONTENT));
}

json_t *ended_spans(struct db *db, int64_t after, int64_t until, bool content)
{
    json_t *spans = db_rows(
        db,
        "SELECT record ->> 'kind' AS kind, j.id AS entry, seq, at AS start, at AS \"end\", "
        "trace_id,"
        " m.id AS mission, coalesce(conversation, m.id) AS conversation, cluster_id AS cluster,"
        " coalesce((SELECT private FROM clusters WHERE id = cluster_id), 1) AS \"private:bool\","
        " j.run, r.agent_id, agent_name, record -> 'usage' AS \"usage:json\","
        " record ->> 'cost' AS cost, record ->> 'status' AS status, record ->> 'call' AS call,"
        " record ->> 'name' AS tool, record ->> 'failed' AS \"failed:bool\","
        " record ->> 'refused' IS NOT NULL AS \"refused:bool\""
        " FROM journal j CROSS JOIN runs r ON r.id = j.run"
        " CROSS JOIN missions m ON m.number = j.mission WHERE j.id > ? AND j.id <= ?"
        " AND (record GLOB '{\"kind\":\"model_reply\"*' OR record GLOB '{\"kind\":\"model_error\"*'"
        "  OR record GLOB '{\"kind\":\"tool_result\"*' OR record GLOB '{\"kind\":\"finished\"*')"
        " AND record ->> 'inherited' IS NULL ORDER BY j.id",
        after, until);

    EACH (span, spans) {
        if (record_kind(span) == RECORD_FINISHED)
            json_merge(span, run_of(db, span));
        else if (record_kind(span) == RECORD_TOOL_RESULT)
            json_merge(span, opening(db, span,
                                     strf("{\"kind\":\"tool_start\",\"call\":%" PRId64 ",",
                                          json_int(span, "call"))));
        else
            json_merge(span, opening(db, span, "{\"kind\":\"model_call\""));
        if (content)
            add_content(db, span);
    }
    return spans;
}

void ended_spans_forget_place(struct db *db)
{
    db_exec(db, "DELETE FROM meta WHERE key = '" META_SPANS_AFTER "'");
}
