/* benchmarks.c - /v1/benchmarks: results, running a test, and the times of real calls. */
#include "sql/store/benchmarks.h"

#include <string.h>

#include "fcgi/router.h"
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/text.h"
#include "sql/store/call_times.h"

#define BENCHMARKS_PATH "/v1/benchmarks"
#define LATEST_OF_A_TEST 10
#define USUAL_MINUTES 60
#define MOST_METADATA_BYTES (4 * KIB)

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_get(object, key));
}

static bool list(struct request *req)
{
    return reply_json(req, benchmarks_list(req->db, NULL, MOST_RESULTS));
}

static bool list_of_test(struct request *req)
{
    return reply_json(req, benchmarks_list(req->db, request_param(req, "id"), LATEST_OF_A_TEST));
}

static bool list_tests(struct request *req)
{
    const json_t *under_way = benchmark_under_way(req->db);
    json_t *tests = json_array();

    for (const struct benchmark *test = benchmarks; test < benchmarks + RUNNABLE_MEASURES; test++) {
        bool running = text_is(json_str(under_way, "test_id"), test->id);

        PUSH(tests, OBJECT(KV("test_id", test->id), KV("name", test->name),
                           KV("category", test->category), KV("measures", test->measures),
                           KV("target_ms", test->target_ms), KV("samples", BENCHMARK_SAMPLES),
                           KV("done", running ? json_get(under_way, "done") : NULL)));
    }
    return reply_json(req, tests);
}

static bool run(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *under_way = benchmark_under_way(req->db);
    json_t *known = json_array();

    for (size_t i = 0; i < RUNNABLE_MEASURES; i++)
        PUSH(known, benchmarks[i].id);
    if (!json_holds(known, id))
        return fail(&req->err, ERR_BAD_REQUEST, "There is no benchmark \"%s\". Choose from: %s.",
                    text_clip(id, 200), json_join(known, ", "));
    if (under_way)
        return fail(&req->err, ERR_CONFLICT,
                    "%s is running, and two at once would slow each other. Wait for it to end.",
                    json_str(under_way, "test_id"));
    return errand_await(req, ERRAND_BENCHMARK, OBJECT(KV("test_id", id)), NULL);
}

static bool check_result(const json_t *body, struct error *err)
{
    const char *test_id = json_str(body, "test_id");
    const json_t *target = json_get(body, "target_value");

    if (text_is(test_id, "tests") || text_is(test_id, "calls"))
        return fail_field(err, "/test_id", "\"%s\" is the name of a route. Choose another test_id.",
                          test_id);
    if (number(body, "p50_ms") > number(body, "p95_ms"))
        return fail_field(err, "/p50_ms", "\"p50_ms\" cannot be more than \"p95_ms\".");
    if (number(body, "p95_ms") > number(body, "p99_ms"))
        return fail_field(err, "/p95_ms", "\"p95_ms\" cannot be more than \"p99_ms\".");
    if (target && !json_is_number(target) && !field_is_line(json_string_value(target)))
        return fail_field(err, "/target_value", "\"target_value\" must be a number or one line.");
    if (strlen(text_or(json_str(body, "metadata"), "")) > MOST_METADATA_BYTES)
        return fail_field(err, "/metadata", "\"metadata\" is longer than 4 KiB. Shorten it.");
    return json_get(body, "status") || json_get(body, "target_ms") ||
           fail_field(err, "/status", "Give a \"status\", or a \"target_ms\" to judge p95 by.");
}

static bool store(struct request *req)
{
    const char *given_time = json_str(req->body, "created_at");
    const char *status = json_str(req->body, "status");
    int64_t at = given_time ? benchmark_read_time(req->db, given_time) : clock_now();
    json_t *result = OBJECT(KV("source", "outside"), KV("p95_ms", json_get(req->body, "p95_ms")));

    if (!check_result(req->body, &req->err))
        return false;
    if (at <= 0)
        return fail_field(&req->err, "/created_at",
                          "\"created_at\" must be a time such as 2026-01-31T09:30:00Z.");
    if (json_get(req->body, "target_ms")) {
        benchmark_judge(result, number(req->body, "target_ms"));
        if (status && !text_is(status, json_str(result, "status")))
            return fail_field(&req->err, "/status",
                              "By \"p95_ms\" and \"target_ms\" this is a %s. Correct \"status\", "
                              "or leave it out.",
                              json_str(result, "status"));
    }
    if (benchmark_add(req->db, json_merge(result, req->body), at))
        return true;
    fail(&req->err, ERR_CONFLICT, "A result has this id already. Give another, or none.");
    return request_blame(req, "/id");
}

static json_t *recent_calls(struct db *db, const json_t *asked)
{
    int64_t minutes =
        json_get(asked, "minutes") ? (int64_t)number(asked, "minutes") : USUAL_MINUTES;

    return call_times(db, clock_now() - minutes * MINUTE);
}

static bool list_calls(struct request *req)
{
    return reply_json(req, recent_calls(req->db, req->query));
}

/* The journal is read before the write lock is taken, so that no mission waits for that. */
static bool snapshot(struct request *req)
{
    const char *test_id = json_str(req->body, "test_id");
    const json_t *recent = recent_calls(req->db, req->body);
    json_t *result = NULL;

    EACH (series, json_get(recent, "calls"))
        if (text_is(json_str(series, "test_id"), test_id) && json_int(series, "samples") > 0)
            result = series;
    if (!result) {
        fail(&req->err, ERR_NOT_FOUND,
             "No call of \"%s\" has succeeded in that time. GET " BENCHMARKS_PATH
             "/calls lists those that have.",
             text_clip(test_id, 200));
        return request_blame(req, "/test_id");
    }
    if (json_get(req->body, "target_ms"))
        benchmark_judge(result, number(req->body, "target_ms"));
    PUT(result, "source", "calls");
    PUT(result, "metadata", strf("Real calls since %s.", json_str(recent, "since")));

    db_begin(req->db);
    const json_t *kept = benchmark_add(req->db, result, clock_now());
    router_audit(req, req->body);
    return db_commit(req->db, &req->err) && reply_json(req, kept);
}

/* clang-format off */
#define MS_FIELD(name, ...) {name, FIELD_NUMBER, .max = 1e12, __VA_ARGS__}
#define TARGET_DOC "The most that p95 may be, to pass."
#define VERDICTS CHOICES("PASS", "FAIL")
#define MINUTES_FIELD {"minutes", FIELD_INT, "How far back; 60 unless given.", .min = 1, .max = 10080}
/* clang-format on */

static const struct field store_fields[] = {
    {"id", FIELD_LINE, "Otherwise a new one."},
    {"name", FIELD_LINE, .required = true},
    {"category", FIELD_LINE, .required = true},
    {"test_id", FIELD_LINE, "Results with the same one share a timeline.", .required = true},
    MS_FIELD("mean_ms", .required = true),
    MS_FIELD("p50_ms"),
    MS_FIELD("p95_ms", .required = true),
    MS_FIELD("p99_ms", .required = true),
    {"samples", FIELD_INT, .min = 1, .max = 1e15},
    {"failures", FIELD_INT, .max = 1e15},
    {"per_second", FIELD_NUMBER, .max = 1e15},
    MS_FIELD("target_ms", .doc = TARGET_DOC),
    {"target_value", FIELD_ANY, "The target as a number or in words. It is only shown."},
    {"status", FIELD_LINE, "Needed unless target_ms is given.", .choices = VERDICTS},
    {"metadata", FIELD_TEXT, "At most 4 KiB."},
    {"created_at", FIELD_LINE, "RFC 3339. Otherwise now."},
    {NULL},
};

static const struct field result_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"category", FIELD_LINE, .required = true},
    {"test_id", FIELD_LINE, .required = true},
    {"source", FIELD_LINE, .choices = CHOICES("engine", "calls", "outside"), .required = true},
    MS_FIELD("mean_ms", .required = true),
    MS_FIELD("p50_ms", .nullable = true),
    MS_FIELD("p95_ms", .required = true),
    MS_FIELD("p99_ms", .required = true),
    {"samples", FIELD_INT, .nullable = true},
    {"failures", FIELD_INT, .nullable = true},
    {"per_second", FIELD_NUMBER, "How many fit in a second, one after another.", .nullable = true},
    MS_FIELD("target_ms", .doc = TARGET_DOC, .nullable = true),
    {"target_value", FIELD_ANY, "The target as it is shown."},
    {"status", FIELD_LINE, .choices = VERDICTS, .required = true},
    {"metadata", FIELD_TEXT, .nullable = true},
    {"created_at", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field test_fields[] = {
    {"test_id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"category", FIELD_LINE, .required = true},
    {"measures", FIELD_TEXT, "What one sample times.", .required = true},
    MS_FIELD("target_ms", .doc = TARGET_DOC, .required = true),
    {"samples", FIELD_INT, "How many a run takes, if time allows.", .required = true},
    {"done", FIELD_INT, "How far it has got. Null unless it is running.", .nullable = true},
    {NULL},
};

static const struct field series_fields[] = {
    {"test_id", FIELD_LINE, "What a snapshot is kept under.", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"category", FIELD_LINE, .required = true},
    {"measure", FIELD_LINE, .choices = CHOICES("model", "first-byte", "tool"), .required = true},
    {"subject", FIELD_LINE, "The model or the tool.", .required = true},
    {"provider", FIELD_LINE, .nullable = true},
    {"samples", FIELD_INT, "The calls that succeeded. The times are theirs.", .required = true},
    {"failures", FIELD_INT, .required = true},
    MS_FIELD("mean_ms", .nullable = true),
    MS_FIELD("p50_ms", .nullable = true),
    MS_FIELD("p95_ms", .nullable = true),
    MS_FIELD("p99_ms", .nullable = true),
    MS_FIELD("target_ms", .doc = TARGET_DOC, .required = true),
    {"target_value", FIELD_LINE},
    {"status", FIELD_LINE, "PASS or FAIL. Null with no samples.", .nullable = true},
    {NULL},
};

static const struct field calls_query[] = {MINUTES_FIELD, {NULL}};

static const struct field calls_fields[] = {
    {"since", FIELD_LINE, "How far back the figures reach.", .required = true},
    {"truncated", FIELD_BOOL, "Whether that is less far than was asked.", .required = true},
    {"calls", FIELD_OBJECTS, .fields = series_fields, .required = true},
    {NULL},
};

static const struct field snapshot_fields[] = {
    {"test_id", FIELD_LINE, "One of those in /v1/benchmarks/calls.", .required = true},
    MINUTES_FIELD,
    MS_FIELD("target_ms", .doc = "In place of the usual target."),
    {NULL},
};

const struct route benchmark_routes[] = {
    {"GET", BENCHMARKS_PATH, "list_benchmarks", "List benchmark results, newest first.",
     .role = ROLE_VIEWER, .gives = GIVES_LIST, .reply = result_fields, .handle = list},
    {"POST", BENCHMARKS_PATH, "store_benchmark", "Store a result that was measured elsewhere.",
     .body = store_fields, .status = HTTP_CREATED, .handle = store},
    {"GET", BENCHMARKS_PATH "/tests", "list_benchmark_tests",
     "List the benchmarks that can be run, with their targets.", .role = ROLE_VIEWER,
     .gives = GIVES_LIST, .reply = test_fields, .handle = list_tests},
    {"POST", BENCHMARKS_PATH "/run/{id}", "run_benchmark",
     "Measure the running engine, and keep the result.", .reply = result_fields, .handle = run},
    {"GET", BENCHMARKS_PATH "/calls", "get_call_times",
     "Percentiles of recent model and tool calls.", .role = ROLE_VIEWER, .query = calls_query,
     .reply = calls_fields, .handle = list_calls},
    {"POST", BENCHMARKS_PATH "/calls", "keep_call_times",
     "Keep one model's or tool's recent percentiles as a result.", .no_transaction = true,
     .body = snapshot_fields, .reply = result_fields, .status = HTTP_CREATED, .handle = snapshot},
    {"GET", BENCHMARKS_PATH "/{id}", "list_benchmarks_of_test", "List a test's last ten results.",
     .role = ROLE_VIEWER, .gives = GIVES_LIST, .reply = result_fields, .handle = list_of_test},
    {NULL},
};
