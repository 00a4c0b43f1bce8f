#include "lib/pack.h"

#include "tests/unit/unit.h"

/* In scope. */
static char *packed(const json_t *value, size_t *len)
{
    struct buf out = BUF(MIB);

    pack_json(&out, value);
    assert_false(out.full);
    *len = out.len;
    return buf_finish(&out);
}

static void assert_round_trip(const json_t *value)
{
    size_t len = 0;
    const char *bytes = packed(value, &len);
    json_t *values = unpack_json(bytes, len);

    assert_int_equal(json_array_size(values), 1);
    assert_true(json_equal(json_array_get(values, 0), value));
}

static void writes_standard_messagepack(UNUSED void **state)
{
    static const char expected[] = "\x81\xA1k\x96\x01\xFF\xC3\xC0\xA2é\xCB\x3F\xF8\0\0\0\0\0\0";
    size_t len = 0;
    const char *bytes = packed(unit_json("{'k':[1,-1,true,null,'é',1.5]}"), &len);

    assert_int_equal(len, sizeof expected - 1);
    assert_memory_equal(bytes, expected, len);
}

static void reads_values_laid_end_to_end(UNUSED void **state)
{
    assert_json(unpack_json(BYTES("\x01\x80\xA1x")), "[1,{},'x']");
    assert_json(unpack_json(BYTES("")), "[]");
}

static void reads_only_text_into_strings(UNUSED void **state)
{
    assert_json(unpack_json(BYTES("\x82\xA1\xFF\xA1\0\x01\x02")),
                "[{'\xEF\xBF\xBD':'\xEF\xBF\xBD'}]");
}

static void refuses_what_is_broken_or_cut_short(UNUSED void **state)
{
    size_t len = 0;
    const char *bytes = packed(unit_json("{'type':'watch','topics':['a',70000,0.5]}"), &len);

    for (size_t cut = 1; cut < len; cut++)
        assert_null(unpack_json(bytes, cut));
    assert_null(unpack_json(BYTES("\x01\xC1")));
}

static void a_full_buffer_says_so(UNUSED void **state)
{
    struct buf out = BUF(4);

    pack_json(&out, JSON("hello"));
    assert_true(out.full);
    buf_free(&out);
}

static char *any_text(void)
{
    static const char *const pieces[] = {"a", "é", "🐸", "\"", "\n", "some more letters"};
    return unit_jumble(pieces, COUNT(pieces), 6);
}

static json_t *any_value(int depth)
{
    int64_t number = (int64_t)unit_random() >> unit_below(64);
    size_t kind = unit_below(depth > 0 ? 8 : 5);
    json_t *scalars[] = {json_null(), json_boolean(number & 1), JSON(number),
                         JSON((double)number / 7), JSON(any_text())};

    if (kind < COUNT(scalars))
        return scalars[kind];

    json_t *container = kind % 2 ? json_object() : json_array();
    for (size_t left = unit_below(5); left > 0; left--) {
        if (json_is_object(container))
            PUT(container, any_text(), any_value(depth - 1));
        else
            PUSH(container, any_value(depth - 1));
    }
    return container;
}

static void any_value_comes_back_the_same(UNUSED void **state)
{
    assert_round_trip(unit_json("[-9223372036854775808,9223372036854775807,1e308,'']"));
    assert_round_trip(JSON(strf("%070000d", 0)));
    for (int round = 0; round < ROUNDS; round++)
        assert_round_trip(any_value(4));
}

/* Models and users choose how deep their JSON goes, and one message that cannot be read would
 * take its whole batch with it. */
static void deep_values_come_back_too(UNUSED void **state)
{
    json_t *value = unit_json("[0.30000000000000004,{}]");

    for (int depth = 0; depth < 100; depth++) {
        assert_round_trip(value);
        value = OBJECT(KV("in", value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(writes_standard_messagepack),  TEST(reads_values_laid_end_to_end),
        TEST(reads_only_text_into_strings), TEST(refuses_what_is_broken_or_cut_short),
        TEST(a_full_buffer_says_so),        TEST(any_value_comes_back_the_same),
        TEST(deep_values_come_back_too),
    };

    return cmocka_run_group_tests_name("pack", tests, NULL, NULL);
}
