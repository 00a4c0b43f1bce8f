/* benchmarks.h - what can be measured in a running engine, and every target.
 *
 * A benchmark is an errand. Its worker asks the keeper for one step at a time, and each step gives
 * one sample, so other work goes on in between. See benchmark.c in engine-worker/errands/, and
 * keeper/benchmarks.h. */
#ifndef TP_BENCHMARKS_H
#define TP_BENCHMARKS_H

#include "lib/json.h"

#define BENCHMARK_SAMPLES 200

enum measure {
    /* These can be run. */
    MEASURE_ROUND_TRIP,
    MEASURE_COMMIT,
    MEASURE_RATE_LIMIT,

    /* These are read off the journal; see sql/store/call_times.h. */
    MEASURE_MODEL,
    MEASURE_FIRST_BYTE,
    MEASURE_TOOL,
    MEASURE_UNKNOWN,
};

#define RUNNABLE_MEASURES MEASURE_MODEL

struct benchmark {
    const char *id; /* for calls, how each test_id starts */
    const char *name, *category;
    double target_ms; /* the most that p95 may be */
    const char *measures;
};

extern const struct benchmark benchmarks[MEASURE_UNKNOWN];

/* The one that can be run under this id, or MEASURE_UNKNOWN. */
enum measure benchmark_find(const char *id);

/* Adds target_ms, target_value and, if the result has a p95_ms, its status. Returns the result. */
json_t *benchmark_judge(json_t *result, double target_ms);

#endif
