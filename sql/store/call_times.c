#include "sql/store/call_times.h"

#include <inttypes.h>

#include "lib/benchmarks.h"
#include "lib/latency.h"
#include "lib/records.h"
#include "lib/text.h"

#define MODEL_CALL "model"

/* Oldest first, without what was said. A `started` record, the largest kind, is not parsed. */
static json_t *latest_records(struct db *db)
{
    static const char *const names[] = {"kind", "provider", "model",  "ms",       "first_ms",
                                        "call", "name",     "failed", "children", "inherited"};
    json_t *rows = db_rows(
        db,
        "SELECT run, at, iif(record LIKE '{\"kind\":\"started\"%', NULL, json_extract(record,"
        " '$.kind', '$.provider', '$.model', '$.ms', '$.first_ms', '$.call', '$.name', '$.failed',"
        " '$.children', '$.inherited')) AS \"members:json\" FROM journal ORDER BY id DESC LIMIT ?",
        CALL_TIMES_RECORDS);

    EACH (row, rows)
        for (size_t i = 0; i < COUNT(names); i++)
            if (!json_is_null(json_array_get(json_get(row, "members"), i)))
                PUT(row, names[i], json_array_get(json_get(row, "members"), i));
    return json_reversed(rows);
}

/* Counts one call in its series. It has failed if `ms` is NULL. */
static void note(json_t *all, enum measure measure, const char *provider, const char *subject,
                 const json_t *ms)
{
    const struct benchmark *kind = &benchmarks[measure];
    const char *id =
        provider ? strf("%s:%s:%s", kind->id, provider, subject) : strf("%s:%s", kind->id, subject);

    if (!json_get(all, id))
        PUT(all, id,
            OBJECT(KV("test_id", id),
                   KV("name", strf("%s: %s%s%s", kind->name, subject, provider ? " at " : "",
                                   text_or(provider, ""))),
                   KV("category", kind->category), KV("measure", kind->id), KV("subject", subject),
                   KV("provider", provider), KV("failures", 0), KV("target_ms", kind->target_ms),
                   KV("micros", json_array())));

    json_t *series = json_get(all, id);
    if (ms)
        PUSH(json_get(series, "micros"), max64(json_integer_value(ms), 0) * 1000);
    else
        PUT(series, "failures", json_int(series, "failures") + 1);
}

static void note_end(json_t *all, const json_t *start, const json_t *end)
{
    const char *provider = json_str(start, "provider");
    const char *model = json_str(start, "model");
    bool replied = record_kind(end) == RECORD_MODEL_REPLY;

    if (record_kind(end) == RECORD_TOOL_RESULT) {
        note(all, MEASURE_TOOL, NULL, text_or(json_str(start, "name"), ""),
             json_bool(end, "failed") ? NULL : JSON(json_int(end, "at") - json_int(start, "at")));
    } else if (model && (!replied || json_get(end, "ms"))) {
        note(all, MEASURE_MODEL, provider, model, replied ? json_get(end, "ms") : NULL);
        if (!replied || json_get(end, "first_ms"))
            note(all, MEASURE_FIRST_BYTE, provider, model,
                 replied ? json_get(end, "first_ms") : NULL);
    }
}

/* `open` holds, for each run, the starts of its calls in flight. Returns the start of the call that
 * this record ends, or NULL. */
static const json_t *follow(json_t *open, const json_t *record)
{
    enum record_kind kind = record_kind(record);
    const char *run = strf("%" PRId64, json_int(record, "run"));
    const char *call =
        json_get(record, "call") ? strf("%" PRId64, json_int(record, "call")) : MODEL_CALL;

    if (!json_get(open, run) || kind == RECORD_INTERRUPTED)
        PUT(open, run, json_object());

    json_t *starts = json_get(open, run);
    const json_t *start = json_get(starts, call);
    if (kind == RECORD_MODEL_CALL || (kind == RECORD_TOOL_START && !json_get(record, "children")))
        PUT(starts, call, record);
    if (kind != RECORD_MODEL_REPLY && kind != RECORD_MODEL_ERROR && kind != RECORD_TOOL_RESULT)
        return NULL;
    PUT(starts, call, json_null());
    return start;
}

json_t *call_times(struct db *db, int64_t since)
{
    const json_t *records = latest_records(db);
    int64_t oldest = json_int(json_array_get(records, 0), "at");
    bool truncated = json_array_size(records) == CALL_TIMES_RECORDS && oldest > since;
    json_t *open = json_object();
    json_t *all = json_object();

    EACH (record, records) {
        const json_t *start = json_get(record, "inherited") ? NULL : follow(open, record);
        if (start && json_int(record, "at") >= since)
            note_end(all, start, record);
    }

    json_t *calls = json_values(all);
    EACH (series, calls) {
        json_merge(series, latency_summary(json_get(series, "micros")));
        (void)json_object_del(series, "micros");
        benchmark_judge(series, json_number_value(json_get(series, "target_ms")));
    }
    return OBJECT(KV("since", json_time(truncated ? oldest : since)), KV("truncated", truncated),
                  KV("calls", calls));
}
