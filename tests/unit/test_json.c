#include "lib/json.h"

#include "lib/buf.h"
#include "lib/json_bounds.h"
#include "tests/unit/unit.h"

static void parses_past_a_byte_order_mark(UNUSED void **state)
{
    struct error err;

    assert_json(json_parse(BYTES("\xEF\xBB\xBF{\"a\": [1, true]}"), &err), "{'a':[1,true]}");
    assert_json(json_parse("12345", 2, &err), "12");
}

static void says_where_and_why_parsing_failed(UNUSED void **state)
{
    struct error err;

    assert_null(json_parse(BYTES("{\n\"a\": }"), &err));
    assert_int_equal(err.kind, ERR_BAD_REQUEST);
    assert_holds(err.detail, "line 2, column 6");
    assert_null(json_parse(BYTES("\"\xFF\""), &err));
    assert_holds(err.detail, "not valid UTF-8");
    assert_null(json_parse(BYTES("\"\\u0000\""), &err));
    assert_holds(err.detail, "a string holds \\u0000");
    assert_null(json_parse(BYTES(""), &err));
    assert_null(json_read("{} x"));
    assert_null(json_read(NULL));
}

static const char *array_of(const char *item, int count)
{
    struct buf text = BUF(4 * MIB);

    for (int i = 0; i < count; i++) {
        buf_puts(&text, i ? "," : "[");
        buf_puts(&text, item);
    }
    buf_puts(&text, "]");
    return buf_finish(&text);
}

static void only_our_own_text_may_hold_any_number_of_values(UNUSED void **state)
{
    const char *values = array_of("null", MOST_JSON_VALUES + 1);
    const char *containers = array_of("[]", MOST_JSON_CONTAINERS);
    struct error err;

    assert_int_equal(json_array_size(json_read(array_of("null", MOST_JSON_VALUES))),
                     MOST_JSON_VALUES);
    assert_null(json_read(values));
    assert_null(json_parse(containers, strlen(containers), &err));
    assert_int_equal(err.kind, ERR_TOO_LARGE);
    assert_int_equal(json_array_size(json_read_own(values)), MOST_JSON_VALUES + 1);
    assert_non_null(json_read(strf("\"\\\"%s\"", containers)));
}

static void a_tally_adds_the_first_value_of_each_text(UNUSED void **state)
{
    struct json_tally tally = {0};
    struct error err;

    assert_true(json_tally_add(&tally, BYTES("[[1],\"],\"] [1,2,3]"), &err));
    assert_true(json_tally_add(&tally, BYTES("{}"), &err));
    assert_int_equal(tally.values, 3);
    assert_int_equal(tally.containers, 3);
    assert_int_equal(tally.deepest, 2);
}

static void readers_accept_anything(UNUSED void **state)
{
    json_t *object = unit_json("{'s':'x','i':7,'b':true,'n':null}");

    assert_text(json_str(object, "s"), "x");
    assert_int_equal(json_int(object, "i"), 7);
    assert_true(json_bool(object, "b"));
    assert_null(json_get(object, "n"));
    assert_null(json_str(object, "i"));
    assert_int_equal(json_int(object, "s"), 0);
    assert_false(json_bool(object, "i"));
    assert_null(json_get(NULL, "s"));
    assert_null(json_str(json_array(), "s"));
}

static void builders_choose_by_type(UNUSED void **state)
{
    const char *no_text = NULL;
    json_t *no_value = NULL;
    bool yes = true;

    assert_json(OBJECT(KV("s", "x"), KV("i", INT64_MAX), KV("d", 0.7), KV("b", yes),
                       KV("t", no_text), KV("v", no_value)),
                "{'s':'x','i':9223372036854775807,'d':0.7,'b':true,'t':null,'v':null}");
}

static void builders_repair_what_is_not_text(UNUSED void **state)
{
    assert_json(JSON("a\xFF"), "'a\xEF\xBF\xBD'");
    assert_json(json_from_bytes(BYTES("a\0z")), "'a\xEF\xBF\xBDz'");
    assert_json(json_from_bytes(NULL, 0), "''");
}

static void writes_text(UNUSED void **state)
{
    assert_text(json_text(NULL), "null");
    assert_text(json_text(JSON(999999999.999999)), "999999999.999999");
    assert_text(json_pretty(unit_json("{'a':1}")), "{\n  \"a\": 1\n}");
    assert_json(json_time(1700000000007), "'2023-11-14T22:13:20.007Z'");
    assert_json(json_time(0), "null");
}

static void searches_joins_and_merges(UNUSED void **state)
{
    json_t *names = unit_json("['a','b']");

    assert_true(json_holds(names, "b"));
    assert_false(json_holds(names, "c") || json_holds(names, NULL) || json_holds(NULL, "a"));
    assert_text(json_join(names, ", "), "a, b");
    assert_text(json_join(NULL, ", "), "");
    assert_json(json_merge(unit_json("{'a':1,'b':2}"), unit_json("{'b':3}")), "{'a':1,'b':3}");
    assert_json(json_merge(unit_json("{'a':1}"), NULL), "{'a':1}");
}

static void each_honours_break_and_continue(UNUSED void **state)
{
    json_t *seen = json_array();

    EACH (item, unit_json("[1,2,3,4,5]")) {
        if (item_index == 1)
            continue;
        if (item_index == 3)
            break;
        PUSH(seen, item);
    }
    assert_json(seen, "[1,3]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parses_past_a_byte_order_mark),
        TEST(says_where_and_why_parsing_failed),
        TEST(readers_accept_anything),
        TEST(builders_choose_by_type),
        TEST(builders_repair_what_is_not_text),
        TEST(writes_text),
        TEST(searches_joins_and_merges),
        TEST(each_honours_break_and_continue),
        TEST(only_our_own_text_may_hold_any_number_of_values),
        TEST(a_tally_adds_the_first_value_of_each_text),
    };

    return cmocka_run_group_tests_name("json", tests, NULL, NULL);
}
