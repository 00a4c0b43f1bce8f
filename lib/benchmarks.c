#include "lib/benchmarks.h"

#include "lib/text.h"

const struct benchmark benchmarks[MEASURE_UNKNOWN] = {
    [MEASURE_ROUND_TRIP] = {"BM-RUN-01", "Step round trip", "Runner", 15,
                            "From a worker through Redis to the keeper, a durable commit, and "
                            "back. An agent's turn makes two of these trips."},
    [MEASURE_COMMIT] = {"BM-DB-01", "Durable commit", "Database", 10,
                        "Taking the write lock, changing one row of the engine's database, and "
                        "committing it to disk."},
    [MEASURE_RATE_LIMIT] = {"BM-RL-01", "Rate limit", "Rate limits", 1,
                            "Taking and settling one call's place under limits on requests, "
                            "tokens and calls at once. No commit is included."},
    [MEASURE_MODEL] = {"model", "Whole reply", "Model", 30000},
    [MEASURE_FIRST_BYTE] = {"first-byte", "First byte", "Model", 5000},
    [MEASURE_TOOL] = {"tool", "Tool call", "Tool", 1000},
};

enum measure benchmark_find(const char *id)
{
    for (enum measure measure = 0; measure < RUNNABLE_MEASURES; measure++)
        if (text_is(benchmarks[measure].id, id))
            return measure;
    return MEASURE_UNKNOWN;
}

json_t *benchmark_judge(json_t *result, double target_ms)
{
    const json_t *p95 = json_get(result, "p95_ms");
    const char *verdict = json_number_value(p95) <= target_ms ? "PASS" : "FAIL";

    PUT(result, "target_ms", target_ms);
    PUT(result, "target_value", strf("p95 <= %.12g ms", target_ms));
    PUT(result, "status", p95 ? verdict : NULL);
    return result;
}
