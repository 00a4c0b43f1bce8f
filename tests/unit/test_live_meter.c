#include "engine-worker/live/meter.h"

#include "tests/unit/unit.h"

static void assert_total(const struct meter *meter, int64_t input, int64_t output)
{
    assert_int_equal(meter_total(meter).input, input);
    assert_int_equal(meter_total(meter).output, output);
}

static void nothing_is_covered_until_it_is_allowed(UNUSED void **state)
{
    struct meter meter = {.context = 100};

    assert_false(meter_covers(&meter, 0));
    meter.allowed = meter_wanted(&meter, 0);
    assert_true(meter_covers(&meter, 0));
    assert_false(meter_is_low(&meter));
    assert_false(meter_covers(&meter, 1000 * TOKEN_WEIGHT));
    assert_total(&meter, 0, 0);
}

static void a_report_replaces_the_estimate(UNUSED void **state)
{
    struct meter meter = {.context = 100};

    meter_sent(&meter, 50 * TOKEN_WEIGHT, false);
    assert_total(&meter, 50, 0);
    meter_output(&meter, 30);
    assert_total(&meter, 150, LIVE_MOST_OUTPUT);
    meter_advance(&meter, TURN_GENERATED);
    assert_total(&meter, 150, 30);
    meter_advance(&meter, TURN_OVER);
    meter_report(&meter, (struct live_tokens){70, 25});
    assert_total(&meter, 70, 25);
}

static void turns_with_no_report_each_pay_for_the_context(UNUSED void **state)
{
    struct meter meter = {.context = 100};

    for (int turn = 0; turn < 2; turn++) {
        meter_sent(&meter, 10 * TOKEN_WEIGHT, true);
        meter_output(&meter, 5);
        meter_advance(&meter, TURN_OVER);
    }
    assert_total(&meter, 110 + 125, 10);
}

/* A provider bills as Gemini does, while allowances come at random moments and then stop. */
static void the_bill_never_passes_what_was_allowed(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct meter meter = {.context = 200};
        struct live_tokens billed = {0};
        int64_t context = 200;

        for (int step = 0; step < 20; step++) {
            int64_t tokens = 1 + (int64_t)unit_below(1500);

            if (unit_below(2))
                meter.allowed = meter_wanted(&meter, 0);
            if (!meter_covers(&meter, tokens * TOKEN_WEIGHT))
                continue;
            meter_sent(&meter, tokens * TOKEN_WEIGHT, false);
            context += tokens;
            for (uint64_t turns = unit_below(3); turns > 0; turns--) {
                struct live_tokens turn = {context, (int64_t)unit_below(LIVE_MOST_OUTPUT + 1)};

                meter_output(&meter, turn.output);
                meter_advance(&meter, TURN_OVER);
                if (unit_below(4))
                    meter_report(&meter, turn);
                billed.input += turn.input;
                billed.output += turn.output;
                context += turn.output;
            }
            assert_true(billed.input <= meter.allowed.input);
            assert_true(billed.output <= meter.allowed.output);
            assert_true(billed.input <= meter_total(&meter).input);
            assert_int_equal(billed.output, meter_total(&meter).output);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_covered_until_it_is_allowed),
        TEST(a_report_replaces_the_estimate),
        TEST(turns_with_no_report_each_pay_for_the_context),
        TEST(the_bill_never_passes_what_was_allowed),
    };

    return cmocka_run_group_tests_name("live_meter", tests, NULL, NULL);
}
