#include "keeper/benchmarks.h"

#include <math.h>
#include <stdlib.h>

#include "lib/clock.h"
#include "lib/latency.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "sql/store/benchmarks.h"
#include "sql/store/errands.h"

/* The step that waits for the turn to end. One benchmark runs at a time. */
static struct {
    struct timer *timer;
    enum measure measure;
    char *worker, *answer; /* the second is JSON */
} due;

static enum measure measure_of(const json_t *errand)
{
    return benchmark_find(json_str(json_get(errand, "input"), "test_id"));
}

static void take_sample(void *context)
{
    struct keeper *keeper = context;
    json_t *answer = json_read(due.answer);
    int64_t micros = 0;
    struct error err;

    if (due.measure == MEASURE_COMMIT
            ? benchmark_time_commit(keeper->db, json_str(answer, "errand"), &micros, &err)
            : benchmark_time_rate_limit(keeper->db, &micros, &err))
        PUT(answer, "micros", micros);
    else
        PUT(answer, "error", err.detail);
    bus_send(keeper->bus, strf(CHANNEL_WORKER, due.worker), answer);
    benchmarks_free();
}

static void step(struct keeper *keeper, const json_t *errand, int64_t number)
{
    const json_t *answer = OBJECT(KV("type", "errand_answer"), KV("errand", json_get(errand, "id")),
                                  KV("fence", json_get(errand, "fence")), KV("step", number));

    errand_set_progress(keeper->db, json_str(errand, "id"), OBJECT(KV("done", number)));
    if (measure_of(errand) == MEASURE_ROUND_TRIP) {
        turn_tell(keeper, json_str(errand, "worker"), answer);
        return;
    }
    benchmarks_free();
    due.measure = measure_of(errand);
    due.worker = xstrdup(json_str(errand, "worker"));
    due.answer = xstrdup(json_text(answer));
    due.timer = timer_new(take_sample, keeper);
    timer_after(due.timer, 0);
}

void benchmarks_free(void)
{
    if (due.timer)
        timer_free(due.timer);
    free(due.worker);
    free(due.answer);
    due.timer = NULL;
    due.worker = due.answer = NULL;
}

static json_t *prepare(UNUSED struct db *db, json_t *errand)
{
    if (measure_of(errand) == MEASURE_UNKNOWN)
        return errand_failure(FAULT_UNAVAILABLE, "This version of the engine cannot run it.");
    return OBJECT(KV("local", json_true()));
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    const struct benchmark *test = &benchmarks[measure_of(errand)];
    json_t *result = latency_summary(json_get(outcome, "micros"));
    double mean_ms = json_number_value(json_get(result, "mean_ms"));

    json_merge(result, OBJECT(KV("test_id", test->id), KV("name", test->name),
                              KV("category", test->category), KV("source", "engine"),
                              KV("failures", 0), KV("metadata", test->measures)));
    if (mean_ms > 0)
        PUT(result, "per_second", round(10000 / mean_ms) / 10);
    return OBJECT(
        KV("reply", benchmark_add(db, benchmark_judge(result, test->target_ms), clock_now())));
}

const struct errand_rules benchmark_rules = {
    ERRAND_BENCHMARK,      "a benchmark",     .most_tries = 2,  .most_at_once = 1,
    .most_ms = 2 * MINUTE, .keep_ms = MINUTE, .stays_in = true, .prepare = prepare,
    .step = step,          .settle = settle,
};
