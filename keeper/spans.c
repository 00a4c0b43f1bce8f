#include "keeper/spans.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "keeper/events.h"
#include "lib/clock.h"
#include "lib/order.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/runs.h"

#define MODEL_CALL (-1)
#define SAMPLES 1024

struct span {
    int64_t entry_id, started_at;
    int64_t call; /* a tool call's position, or MODEL_CALL */
    bool delegates;
    struct span *next;
};

struct open_spans {
    int64_t run;
    struct span *spans;
    UT_hash_handle hh;
};

static struct open_spans *by_run;
static int64_t latencies[SAMPLES];
static size_t latency_count;

const char *span_id(int64_t entry_id)
{
    return strf("0%015" PRIx64, entry_id);
}

const char *span_id_of_run(int64_t run)
{
    return strf("1%015" PRIx64, run);
}

static void send_span(struct keeper *keeper, const json_t *entry, const char *id,
                      int64_t parent_run, const char *name)
{
    json_t *attributes =
        OBJECT(KV("agent_id", json_get(entry, "agent_id")),
               KV("mission_id", json_get(entry, "mission_id")),
               KV("run_id", json_get(entry, "run_id")), KV("depth", json_get(entry, "depth")));

    event_send_in(
        keeper, json_str(entry, "cluster_id"), "trace:span",
        OBJECT(KV("span", OBJECT(KV("id", id), KV("trace_id", json_get(entry, "trace_id")),
                                 KV("parent_id", parent_run ? span_id_of_run(parent_run) : NULL),
                                 KV("name", name), KV("start_time", json_get(entry, "time")),
                                 KV("status", "running"), KV("attributes", attributes)))));
}

static void send_update(struct keeper *keeper, const json_t *entry, const char *id, bool ok)
{
    event_send_in(
        keeper, json_str(entry, "cluster_id"), "trace:span_update",
        OBJECT(KV("span_id", id), KV("update", OBJECT(KV("end_time", json_get(entry, "time")),
                                                      KV("status", ok ? "success" : "error")))));
}

static void send_pulse(struct keeper *keeper, const json_t *entry, const struct span *span, bool ok)
{
    event_send_in(keeper, json_str(entry, "cluster_id"), "engine:mcp_pulse",
                  OBJECT(KV("tool", json_get(entry, "name")),
                         KV("status", ok ? "success" : "error"),
                         KV("latency", json_int(entry, "time") - span->started_at)));
}

static void open_span(struct keeper *keeper, const json_t *entry, int64_t call, const char *name)
{
    int64_t run = json_int(entry, "run_id");
    struct span *span = xalloc(sizeof *span);
    struct open_spans *open;

    HASH_FIND(hh, by_run, &run, sizeof run, open);
    if (!open) {
        open = xalloc(sizeof *open);
        open->run = run;
        HASH_ADD(hh, by_run, run, sizeof run, open);
    }
    *span = (struct span){json_int(entry, "id"), json_int(entry, "time"), call,
                          json_get(entry, "children") != NULL};
    LL_PREPEND(open->spans, span);
    send_span(keeper, entry, span_id(span->entry_id), run, name);
}

static bool is_closed_by(const struct span *span, const json_t *entry)
{
    switch (record_kind(entry)) {
    case RECORD_MODEL_REPLY:
    case RECORD_MODEL_ERROR:
        return span->call == MODEL_CALL;
    case RECORD_TOOL_RESULT:
        return span->call == json_int(entry, "call");
    case RECORD_INTERRUPTED:
        return !span->delegates; /* children carry on without their parent's worker */
    default:
        return record_kind(entry) == RECORD_FINISHED;
    }
}

static void close_spans(struct keeper *keeper, const json_t *entry)
{
    enum record_kind kind = record_kind(entry);
    bool ok =
        kind == RECORD_MODEL_REPLY || (kind == RECORD_TOOL_RESULT && !json_bool(entry, "failed"));
    int64_t run = json_int(entry, "run_id");
    struct open_spans *open;

    HASH_FIND(hh, by_run, &run, sizeof run, open);
    if (!open)
        return;
    for (struct span **at = &open->spans; *at;) {
        struct span *span = *at;
        if (!is_closed_by(span, entry)) {
            at = &span->next;
            continue;
        }
        send_update(keeper, entry, span_id(span->entry_id), ok);
        if (kind == RECORD_TOOL_RESULT && !span->delegates)
            latencies[latency_count++ % SAMPLES] = json_int(entry, "time") - span->started_at;
        if (kind == RECORD_TOOL_RESULT)
            send_pulse(keeper, entry, span, ok);
        *at = span->next;
        free(span);
    }
    if (!open->spans) {
        HASH_DEL(by_run, open);
        free(open);
    }
}

void spans_note(struct keeper *keeper, const json_t *entry)
{
    const char *run_span = span_id_of_run(json_int(entry, "run_id"));
    enum record_kind kind = record_kind(entry);

    close_spans(keeper, entry);
    if (kind == RECORD_STARTED)
        send_span(keeper, entry, run_span, json_int(entry, "parent_id"),
                  strf("run %s", json_str(entry, "agent_name")));
    else if (kind == RECORD_MODEL_CALL)
        open_span(keeper, entry, MODEL_CALL, strf("model %s", json_str(entry, "model")));
    else if (kind == RECORD_TOOL_START)
        open_span(keeper, entry, json_int(entry, "call"), strf("tool %s", json_str(entry, "name")));
    else if (kind == RECORD_FINISHED && json_int(entry, "seq") > 0)
        send_update(keeper, entry, run_span, text_is(json_str(entry, "status"), OUTCOME_COMPLETED));
}

void spans_forget(void)
{
    struct open_spans *open = by_run;

    HASH_CLEAR(hh, by_run);
    while (open) {
        struct open_spans *next = open->hh.next;
        while (open->spans) {
            struct span *span = open->spans;
            open->spans = span->next;
            free(span);
        }
        free(open);
        open = next;
    }
}

json_t *spans_tool_latency(void)
{
    size_t count = latency_count < SAMPLES ? latency_count : SAMPLES;
    int64_t *sorted = memcpy(scope_alloc(sizeof latencies), latencies, sizeof latencies);

    qsort(sorted, count, sizeof *sorted, order_int64);
    return OBJECT(KV("tool_latency_p50", sorted[count * 50 / 100]),
                  KV("tool_latency_p95", sorted[count * 95 / 100]),
                  KV("tool_latency_p99", sorted[count * 99 / 100]),
                  KV("sample_count", (int64_t)count), KV("timestamp", json_time(clock_now())));
}
