#include "lib/latency.h"

#include "lib/benchmarks.h"
#include "tests/unit/unit.h"

static int64_t micros_of(const json_t *summary, const char *key)
{
    return (int64_t)(json_number_value(json_get(summary, key)) * 1000 + 0.5);
}

static void percentiles_are_by_nearest_rank(UNUSED void **state)
{
    static const int64_t cases[][4] = {
        /* count, then the ranks of p50, p95 and p99 */
        {1, 1, 1, 1},      {2, 1, 2, 2},       {3, 2, 3, 3},
        {19, 10, 19, 19},  {20, 10, 19, 20},   {99, 50, 95, 99},
        {100, 50, 95, 99}, {101, 51, 96, 100}, {200, 100, 190, 198},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        json_t *samples = json_array();
        for (int64_t rank = cases[i][0]; rank > 0; rank--)
            PUSH(samples, rank * 10);

        const json_t *summary = latency_summary(samples);
        assert_int_equal(json_int(summary, "samples"), cases[i][0]);
        assert_int_equal(micros_of(summary, "mean_ms"), (cases[i][0] + 1) * 5);
        assert_int_equal(micros_of(summary, "p50_ms"), cases[i][1] * 10);
        assert_int_equal(micros_of(summary, "p95_ms"), cases[i][2] * 10);
        assert_int_equal(micros_of(summary, "p99_ms"), cases[i][3] * 10);
    }
}

static void far_samples_keep_their_order(UNUSED void **state)
{
    const json_t *summary = latency_summary(json_read("[8589934592, 1, 2]"));

    assert_int_equal(micros_of(summary, "p50_ms"), 2);
    assert_int_equal(micros_of(summary, "p99_ms"), 8589934592);
    assert_int_equal(micros_of(summary, "mean_ms"), 2863311532);
}

static void no_samples_give_no_times_and_no_verdict(UNUSED void **state)
{
    const json_t *summary = benchmark_judge(latency_summary(json_array()), 1);

    assert_int_equal(json_int(summary, "samples"), 0);
    assert_null(json_get(summary, "mean_ms"));
    assert_null(json_get(summary, "p95_ms"));
    assert_null(json_get(summary, "status"));
}

static void meeting_the_target_exactly_passes(UNUSED void **state)
{
    assert_text(json_str(benchmark_judge(latency_summary(json_read("[1500]")), 1.5), "status"),
                "PASS");
    assert_text(json_str(benchmark_judge(latency_summary(json_read("[1501]")), 1.5), "status"),
                "FAIL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(percentiles_are_by_nearest_rank),
        TEST(far_samples_keep_their_order),
        TEST(no_samples_give_no_times_and_no_verdict),
        TEST(meeting_the_target_exactly_passes),
    };

    return cmocka_run_group_tests_name("latency", tests, NULL, NULL);
}
