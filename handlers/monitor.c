/* monitor.c - what a dashboard shows of the engine: its log, workers, figures and tools. */
#include "fcgi/bus.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/logline.h"
#include "lib/messages.h"
#include "lib/tools.h"
#include "sql/store/activity.h"
#include "sql/store/governance.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/swarm.h"
#include "sql/store/toolbox.h"

#define MOST_LINES 200
#define MOST_STEPS 120
#define HOUR_MINUTES 60
#define WEEK_MINUTES 10080

static bool get_log(struct request *req)
{
    json_t *lines = json_array();

    for (int64_t before = INT64_MAX; before && json_array_size(lines) < MOST_LINES;) {
        const json_t *entries = journal_outline_before(req->db, before);

        before = 0;
        EACH (entry, entries) {
            const json_t *line = json_array_size(lines) < MOST_LINES ? logline_of(entry) : NULL;
            if (line)
                PUSH(lines, json_merge(OBJECT(KV("type", "log")), line));
            before = json_int(entry, "id");
        }
    }
    return reply_json(req, OBJECT(KV("lines", json_reversed(lines))));
}

/* The keeper knows who is alive. The store knows what each holds, sooner than a heartbeat tells. */
static json_t *with_runs(struct db *db, const json_t *reported)
{
    json_t *workers = json_array();

    EACH (worker, reported) {
        PUT(worker, "slots", json_int(worker, "slots"));
        PUT(worker, "runs", (int64_t)json_array_size(leases_of(db, json_str(worker, "id"))));
        PUSH(workers, worker);
    }
    return workers;
}

static bool get_workers(struct request *req)
{
    const json_t *report = bus_link_get(req->bus, KEY_STATUS);

    return reply_json(req,
                      OBJECT(KV("workers", with_runs(req->db, json_get(report, "worker_list"))),
                             KV("departing", with_runs(req->db, json_get(report, "departing"))),
                             KV("refused", report ? json_get(report, "refused") : json_array()),
                             KV("queue_depth", leases_queue_depth(req->db)),
                             KV("live_runs", swarm_run_counts(req->db))));
}

/* Round numbers of minutes, so that a step's bounds stay put from one request to the next. */
static int64_t step_for(int64_t minutes)
{
    static const int64_t steps[] = {1, 5, 15, 60, 120};
    size_t at = 0;

    while (at + 1 < COUNT(steps) && steps[at] * MOST_STEPS < minutes)
        at++;
    return steps[at];
}

static bool get_metrics(struct request *req)
{
    int64_t given = json_int(req->query, "minutes");
    int64_t minutes = given ? given : HOUR_MINUTES;
    int64_t step = step_for(minutes);

    return reply_json(req, json_merge(OBJECT(KV("step_secs", step * (MINUTE / SECOND)),
                                             KV("max_agents", governed(req->db, SET_MAX_AGENTS))),
                                      activity_series(req->db, minutes, step)));
}

static bool list_tools(struct request *req)
{
    json_t *views = json_array();

    for (const struct tool **tool = toolbox_all(req->db); *tool; tool++)
        if ((*tool)->place != TOOL_IN_RUN)
            PUSH(views, OBJECT(KV("name", (*tool)->name), KV("summary", (*tool)->summary),
                               KV("always_asks", tool_always_asks(*tool))));
    return reply_json(req, views);
}

static const struct field log_fields[] = {
    {"lines", FIELD_OBJECTS, "The WebSocket's last 200 log events, oldest first.",
     .required = true},
    {NULL},
};

static const struct field worker_fields[] = {
    {"id", FIELD_LINE},
    {"slots", FIELD_INT, "How many runs it can hold."},
    {"runs", FIELD_INT, "How many it holds."},
    {"host", FIELD_TEXT},
    {"guest", FIELD_BOOL, "Whether it joined by \"tadpole worker\"."},
    {"state", FIELD_LINE, .choices = CHOICES("ready", "leaving", "silent")},
    {"joined_at", FIELD_LINE, "When this keeper first heard it."},
    {NULL},
};

static const struct field refusal_fields[] = {
    {"id", FIELD_TEXT},     {"host", FIELD_TEXT}, {"version", FIELD_TEXT},
    {"reason", FIELD_TEXT}, {"at", FIELD_LINE},   {NULL},
};

static const struct field workers_fields[] = {
    {"workers", FIELD_OBJECTS, "Those that take runs.", .fields = worker_fields, .required = true},
    {"departing", FIELD_OBJECTS, "Those that are leaving, or have gone silent.",
     .fields = worker_fields},
    {"refused", FIELD_OBJECTS, "Those turned away in the last ten minutes.",
     .fields = refusal_fields},
    {"queue_depth", FIELD_INT, "Runs that wait for a worker.", .required = true},
    {"live_runs", FIELD_OBJECT, "{queued, running, waiting}", .required = true},
    {NULL},
};

static const struct field span_fields[] = {
    {"minutes", FIELD_INT, "How far back: 60 unless given.", .min = 1, .max = WEEK_MINUTES},
    {NULL},
};

static const struct field metric_fields[] = {
    {"step_secs", FIELD_INT, .required = true},
    {"times", FIELD_ANY, "When each step starts, in seconds since the Unix epoch."},
    {"cost_usd", FIELD_ANY, "What was spent in each step."},
    {"tokens_per_minute", FIELD_ANY, "Each step's mean."},
    {"recruits_per_minute", FIELD_ANY, "Runs started by other runs: each step's mean."},
    {"live_runs", FIELD_ANY, "The most unfinished runs at once in each step."},
    {"max_agents", FIELD_INT, .required = true},
    {NULL},
};

static const struct field tool_fields[] = {
    {"name", FIELD_LINE, "As it is written in an agent's skills.", .required = true},
    {"summary", FIELD_TEXT, "What the model is told of it.", .required = true},
    {"always_asks", FIELD_BOOL, "Whether every call needs approval.", .required = true},
    {NULL},
};

const struct route monitor_routes[] = {
    {"GET", "/v1/engine/log", "get_log", "Read the latest lines of the system log.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .reply = log_fields, .handle = get_log},
    {"GET", "/v1/engine/workers", "get_workers", "List the workers, and count the unfinished runs.",
     .role = ROLE_VIEWER, .reply = workers_fields, .handle = get_workers},
    {"GET", "/v1/engine/metrics", "get_metrics", "Read spending and activity over time.",
     .role = ROLE_VIEWER, .query = span_fields, .reply = metric_fields, .handle = get_metrics},
    {"GET", "/v1/tools", "list_tools", "List the tools that agents can be given.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = tool_fields,
     .handle = list_tools},
    {NULL},
};
