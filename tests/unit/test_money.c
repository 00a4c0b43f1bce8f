#include "lib/money.h"

#include "tests/unit/unit.h"

/* $3 and $15 for a million tokens; $6 and $22.50 past 200,000. */
static const struct price tiered = {3000000, 15000000, 6000000, 22500000, 200000};

static void dollars_round_to_the_nearest_micro(UNUSED void **state)
{
    assert_int_equal(money_from_usd(0.1 + 0.2), 300000);
    assert_int_equal(money_from_usd(0.0000004), 0);
    assert_int_equal(money_from_usd(0.0000006), 1);
    assert_int_equal(money_from_usd(MOST_USD), 1000000000000000);
}

static void amounts_survive_the_api(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        micro_usd amount = (micro_usd)(unit_below(1000000000000000) >> unit_below(50));
        json_t *sent = json_read(json_text(JSON(money_to_usd(amount))));

        assert_int_equal(money_from_usd(json_number_value(sent)), amount);
    }
}

static void text_shows_cents_and_no_more_zeroes(UNUSED void **state)
{
    assert_text(money_text(0), "$0.00");
    assert_text(money_text(1500000), "$1.50");
    assert_text(money_text(213), "$0.000213");
    assert_text(money_text(100125000), "$100.125");
    assert_text(money_text(-1500000), "-$1.50");
    assert_text(money_text(-213), "-$0.000213");
}

static void cost_is_rounded_up(UNUSED void **state)
{
    assert_int_equal(money_cost(tiered, 1000, 100), 4500);
    assert_int_equal(money_cost((struct price){1, 1}, 1, 1), 1);
    assert_int_equal(money_cost((struct price){0}, 1000, 1000), 0);
}

static void a_long_input_changes_both_prices(UNUSED void **state)
{
    assert_int_equal(money_cost(tiered, 200000, 1000), 615000);
    assert_int_equal(money_cost(tiered, 200001, 1000), 1222506);
}

static void cost_cannot_overflow(UNUSED void **state)
{
    micro_usd most = money_from_usd(MOST_USD);

    assert_in_range(money_cost((struct price){most, most}, INT64_MAX, INT64_MAX), most + 1,
                    INT64_MAX / 1000);
}

static void affordable_stops_at_the_room(UNUSED void **state)
{
    assert_int_equal(money_affordable(tiered, 1000, 4096, 4500), 100);
    assert_int_equal(money_affordable(tiered, 1000, 4096, 4499), 99);
    assert_int_equal(money_affordable(tiered, 1000, 4096, 3000), 0);
    assert_true(money_affordable(tiered, 1000, 4096, 2999) < 0);
    assert_int_equal(money_affordable((struct price){0}, 1000, 4096, 0), 4096);
}

/* Small numbers as often as large ones. */
static int64_t any_of_bits(size_t bits)
{
    return (int64_t)unit_below((size_t)1 << unit_below(bits + 1));
}

static void affordable_agrees_with_cost(UNUSED void **state)
{
    for (int round = 0; round < 50 * ROUNDS; round++) {
        struct price price = {any_of_bits(28), any_of_bits(28), any_of_bits(28), any_of_bits(28),
                              any_of_bits(20)};
        int64_t input = any_of_bits(20);
        int64_t wanted = any_of_bits(20);
        micro_usd room = any_of_bits(24);
        int64_t output = money_affordable(price, input, wanted, room);

        assert_true(output <= wanted);
        assert_true(output < 0 || money_cost(price, input, output) <= room);
        assert_true(output == wanted || money_cost(price, input, max64(output + 1, 0)) > room);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(dollars_round_to_the_nearest_micro),  TEST(amounts_survive_the_api),
        TEST(text_shows_cents_and_no_more_zeroes), TEST(cost_is_rounded_up),
        TEST(a_long_input_changes_both_prices),    TEST(cost_cannot_overflow),
        TEST(affordable_stops_at_the_room),        TEST(affordable_agrees_with_cost),
    };

    return cmocka_run_group_tests_name("money", tests, NULL, NULL);
}
