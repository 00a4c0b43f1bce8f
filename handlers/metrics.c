/* metrics.c - /metrics, in Prometheus's text format. docs/monitoring.md lists the series. */
#include <inttypes.h>

#include "fcgi/bus.h"
#include "handlers/resources.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/store/approvals.h"
#include "sql/store/ended_spans.h"
#include "sql/store/leases.h"
#include "sql/store/meta.h"
#include "sql/store/privacy.h"
#include "sql/store/swarm.h"
#include "sql/store/totals.h"

#define MOST_BYTES (64 * MIB)

/* What a stored whole number is divided by. */
enum unit { WHOLE = 1, MILLIS = 1000, MICROS = 1000000 };

struct scrape {
    struct buf text;
    const char *family; /* that samples now belong to */
};

static void family(struct scrape *out, const char *name, const char *type, const char *help)
{
    out->family = name;
    buf_printf(&out->text, "# HELP tadpole_%s %s\n# TYPE tadpole_%s %s\n", name, help, name, type);
}

static void add_label_value(struct buf *text, const char *value)
{
    for (; *value; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n')
            buf_puts(text, "\\");
        buf_add(text, *value == '\n' ? "n" : value, 1);
    }
}

static const char *number(int64_t value, enum unit unit)
{
    return unit == WHOLE ? strf("%" PRId64, value) : strf("%.15g", (double)value / unit);
}

static void sample_of(struct scrape *out, const char *suffix, json_t *labels, const char *value)
{
    const char *separator = "{";
    const char *name;
    const json_t *label;

    buf_printf(&out->text, "tadpole_%s%s", out->family, suffix);
    json_object_foreach (labels, name, label) {
        buf_printf(&out->text, "%s%s=\"", separator, name);
        add_label_value(&out->text, text_or(json_string_value(label), ""));
        separator = "\",";
    }
    buf_printf(&out->text, "%s %s\n", labels ? "\"}" : "", value);
}

static void sample(struct scrape *out, json_t *labels, int64_t value, enum unit unit)
{
    sample_of(out, "", labels, number(value, unit));
}

static void single(struct scrape *out, const char *name, const char *help, int64_t value,
                   enum unit unit)
{
    family(out, name, text_ends(name, "_total") ? "counter" : "gauge", help);
    sample(out, NULL, value, unit);
}

/* One sample for each row that has the member. */
struct series {
    const char *name, *help, *member;
    enum unit unit;
};

static void from_rows(struct scrape *out, const json_t *rows, json_t *(*labels)(const json_t *row),
                      struct series series)
{
    family(out, series.name, text_ends(series.name, "_total") ? "counter" : "gauge", series.help);
    EACH (row, rows)
        if (json_get(row, series.member))
            sample(out, labels(row), json_int(row, series.member), series.unit);
}

#define FROM_ROWS(out, rows, labels, ...) from_rows(out, rows, labels, (struct series){__VA_ARGS__})

static json_t *by_outcome(const json_t *row)
{
    return OBJECT(KV("outcome", json_get(row, "outcome")));
}

static json_t *by_tool(const json_t *row)
{
    return OBJECT(KV("tool", json_get(row, "name")));
}

static json_t *by_owner(const json_t *row)
{
    return OBJECT(KV("kind", json_get(row, "kind")), KV("id", json_get(row, "id")));
}

static json_t *by_model(const json_t *row)
{
    return OBJECT(KV("provider", json_get(row, "provider")), KV("model", json_get(row, "model")));
}

static json_t *by_worker(const json_t *row)
{
    return OBJECT(KV("worker", json_get(row, "id")), KV("host", json_get(row, "host")));
}

static void add_work(struct scrape *out, struct db *db)
{
    const json_t *store = totals_of_store(db);
    const json_t *runs = swarm_run_counts(db);
    const json_t *used = totals_of_tools(db);
    const json_t *budgets = totals_of_budgets(db);
    int64_t oldest = json_int(store, "oldest_queued_at");

    FROM_ROWS(out, totals_of_missions(db), by_outcome, "missions_ended",
              "Stored missions that have ended.", "missions", WHOLE);
    family(out, "runs", "gauge", "Unfinished runs.");
    for (const char *const *state = CHOICES("queued", "running", "waiting"); *state; state++)
        sample(out, OBJECT(KV("state", *state)), json_int(runs, *state), WHOLE);
    single(out, "queue_oldest_seconds",
           "How long the oldest run that has never started has waited.",
           oldest ? max64(clock_now() - oldest, 0) : 0, MILLIS);
    single(out, "approvals_pending", "Questions that wait for a person.", approvals_count(db, true),
           WHOLE);
    single(out, "errands", "Unfinished work outside missions.", json_int(store, "errands"), WHOLE);
    single(out, "database_bytes", "The database, without its write-ahead log.",
           json_int(store, "database_bytes"), WHOLE);
    single(out, "privacy_mode", "Whether privacy mode is on.", privacy_applies(db, NULL), WHOLE);
    FROM_ROWS(out, used, by_tool, "tool_calls_total", "Tool calls that have ended.", "calls",
              WHOLE);
    FROM_ROWS(out, used, by_tool, "tool_failures_total", "Tool calls that failed.", "failures",
              WHOLE);
    FROM_ROWS(out, used, by_tool, "tool_seconds_total", "Time in tool calls.", "total_ms", MILLIS);
    FROM_ROWS(out, budgets, by_owner, "budget_spent_usd", "Spent since the budget's last reset.",
              "spent", MICROS);
    FROM_ROWS(out, budgets, by_owner, "budget_cap_usd", "The budget, if there is one.", "cap",
              MICROS);
    single(out, "spans_exported_total", "Spans that the collector has taken.",
           meta_int(db, META_SPANS_EXPORTED), WHOLE);
    single(out, "spans_dropped_total", "Spans that the collector has refused.",
           meta_int(db, META_SPANS_DROPPED), WHOLE);
}

static void add_durations(struct scrape *out, const json_t *counters)
{
    family(out, "model_call_seconds", "histogram", "How long model calls took, failed ones too.");
    EACH (row, json_get(counters, "models")) {
        json_t *labels = by_model(row);
        int64_t so_far = 0;

        EACH (bound, json_get(counters, "bounds_ms")) {
            so_far += json_integer_value(json_array_get(json_get(row, "buckets"), bound_index));
            PUT(labels, "le", number(json_integer_value(bound), MILLIS));
            sample_of(out, "_bucket", labels, number(so_far, WHOLE));
        }
        PUT(labels, "le", "+Inf");
        sample_of(out, "_bucket", labels, number(json_int(row, "calls"), WHOLE));
        sample_of(out, "_sum", by_model(row), number(json_int(row, "ms"), MILLIS));
        sample_of(out, "_count", by_model(row), number(json_int(row, "calls"), WHOLE));
    }
}

static void add_keeper(struct scrape *out, const json_t *counters)
{
    const json_t *models = json_get(counters, "models");

    single(out, "keeper_start_time_seconds", "When the keeper started, since the Unix epoch.",
           json_int(counters, "started_at"), MILLIS);
    single(out, "keeper_busy_seconds_total", "Time in the keeper's transactions.",
           json_int(counters, "busy_ms"), MILLIS);
    single(out, "keeper_commits_total", "The keeper's transactions that committed.",
           json_int(counters, "commits"), WHOLE);
    single(out, "keeper_failed_commits_total", "Those that did not, as on a full disk.",
           json_int(counters, "failed_commits"), WHOLE);
    single(out, "workers_died_total", "Workers that went without leaving.",
           json_int(counters, "workers_died"), WHOLE);
    FROM_ROWS(out, models, by_model, "model_calls_total", "Model calls that have ended.", "calls",
              WHOLE);
    FROM_ROWS(out, models, by_model, "model_errors_total", "Model calls that failed.", "errors",
              WHOLE);
    FROM_ROWS(out, models, by_model, "model_input_tokens_total", "Tokens sent to models.", "input",
              WHOLE);
    FROM_ROWS(out, models, by_model, "model_output_tokens_total", "Tokens that models wrote.",
              "output", WHOLE);
    FROM_ROWS(out, models, by_model, "model_cost_usd_total", "What model calls cost.", "cost",
              MICROS);
    add_durations(out, counters);
}

static void add_workers(struct scrape *out, struct db *db, const json_t *report)
{
    const json_t *workers = json_get(report, "worker_list");

    single(out, "workers", "Workers that take runs.", json_int(report, "workers"), WHOLE);
    FROM_ROWS(out, workers, by_worker, "worker_slots", "Runs that a worker can hold.", "slots",
              WHOLE);
    family(out, "worker_runs", "gauge", "Runs that it holds.");
    EACH (worker, workers)
        sample(out, by_worker(worker),
               (int64_t)json_array_size(leases_of(db, json_str(worker, "id"))), WHOLE);
}

/* With the keeper silent its counters are left out, since a zero would read as a reset. */
static bool get_metrics(struct request *req)
{
    const json_t *report = bus_link_get(req->bus, KEY_STATUS);
    struct scrape out = {BUF(MOST_BYTES)};

    family(&out, "build_info", "gauge", "The engine's version.");
    sample(&out, OBJECT(KV("version", TADPOLE_VERSION)), 1, WHOLE);
    single(&out, "ready", "Whether the engine is ready.", json_bool(report, "ready"), WHOLE);
    single(&out, "keeper_up", "Whether the keeper reports through Redis.", report != NULL, WHOLE);
    add_workers(&out, req->db, report);
    add_work(&out, req->db);
    if (report)
        add_keeper(&out, json_get(report, "counters"));

    bool whole = !out.text.full;
    req->reply.text = buf_finish(&out.text);
    reply_header(req, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    return whole || fail(&req->err, ERR_INTERNAL, "The metrics are larger than 64 MiB.");
}

const struct route metrics_routes[] = {
    {"GET", "/v1/metrics", "get_prometheus_metrics",
     "Read the engine's figures, as Prometheus scrapes them. Also at /metrics.",
     .role = ROLE_VIEWER, .gives = GIVES_BYTES, .media_type = "text/plain", .handle = get_metrics},
    {NULL},
};
