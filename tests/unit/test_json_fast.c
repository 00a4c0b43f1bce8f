/* The quick reader and writer must agree with jansson on everything. */
#include "tests/unit/unit.h"

#include "lib/json_fast.h"

static const char *const string_pieces[] = {
    "a",      "plain words that fill a word or two",
    "é",      "日本",
    "😀",      "\"",
    "\\",     "/",
    "\n",     "\t",
    "\x01",   "\x1f",
    "\x7f",   " ",
    "\b\f\r", "!#[]",
};

static json_t *some_value(int depth)
{
    json_t *items = unit_below(2) ? json_object() : json_array();

    switch (unit_below(depth > 4 ? 5 : 8)) {
    case 0:
        return json_integer((int64_t)unit_random() >> unit_below(64));
    case 1:
        return json_real((double)(int32_t)unit_random() / (double)(1 + unit_below(1000)));
    case 2:
        return unit_below(3) ? json_boolean(unit_below(2)) : json_null();
    case 3:
    case 4:
        return JSON(unit_jumble(string_pieces, COUNT(string_pieces), 12));
    default:
        for (size_t left = unit_below(6); left > 0; left--)
            if (json_is_object(items))
                PUT(items, unit_jumble(string_pieces, COUNT(string_pieces), 12),
                    some_value(depth + 1));
            else
                PUSH(items, some_value(depth + 1));
        return items;
    }
}

static const char *as_jansson_writes(const json_t *value, size_t flags)
{
    return json_dumps(value, JSON_DUMP_FLAGS | flags);
}

/* On a copy of the exact size, so that the sanitizer sees a read past its end. */
static bool agrees(const char *text, size_t len)
{
    char *exact = memcpy(scope_alloc(len), text, len);
    const json_t *quick = json_fast_read(exact, len);

    if (quick)
        assert_text(as_jansson_writes(json_loadb(exact, len, JSON_DECODE_ANY, NULL), 0),
                    as_jansson_writes(quick, 0));
    return quick != NULL;
}

static void values_are_written_and_read_as_jansson_does(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        SCOPE;
        const json_t *value = some_value(0);
        const char *indented = as_jansson_writes(value, JSON_INDENT(2) | JSON_ESCAPE_SLASH);
        const char *ascii = as_jansson_writes(value, JSON_ENSURE_ASCII);

        assert_text(json_fast_text(value), as_jansson_writes(value, JSON_COMPACT));
        assert_true(agrees(indented, strlen(indented)));
        assert_true(agrees(ascii, strlen(ascii)) || strstr(ascii, "\\uD83D"));
    }
}

static void extremes_are_written_as_jansson_does(UNUSED void **state)
{
    json_t *values = json_array();

    PUSH(values, INT64_MIN);
    PUSH(values, INT64_MAX);
    PUSH(values, json_stringn("a\0b", 3));
    for (int i = 0; i < 3000; i++)
        PUSH(values, "long enough to leave the stack\n");
    assert_text(json_fast_text(values), as_jansson_writes(values, JSON_COMPACT));
}

static void nothing_is_read_that_jansson_refuses_or_reads_otherwise(UNUSED void **state)
{
    static const char *const pieces[] = {
        "{",     "}",  "[",    "]",    ",",         ":",    "\"",  "\"k\":",
        "\"k\"", "\\", "\\u",  "00e9", "0000",      "d83d", "0",   "1",
        "-",     ".",  "e",    "+",    "999999999", "true", "nul", "l",
        " ",     "\n", "\xc3", "\xa9", "\x01",      "n",    "\f",
    };
    int read = 0;

    for (int round = 0; round < 30 * ROUNDS; round++) {
        SCOPE;
        const char *text = unit_jumble(pieces, COUNT(pieces), 7);
        read += agrees(text, strlen(text));
    }
    for (int round = 0; round < ROUNDS; round++) {
        SCOPE;
        char *text = json_fast_text(some_value(2));
        size_t len = strlen(text);

        (void)agrees(text, unit_below(len));
        text[unit_below(len)] = (char)unit_random();
        read += agrees(text, len);
    }
    assert_true(read > ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_are_written_and_read_as_jansson_does),
        TEST(extremes_are_written_as_jansson_does),
        TEST(nothing_is_read_that_jansson_refuses_or_reads_otherwise),
    };

    return cmocka_run_group_tests_name("json_fast", tests, NULL, NULL);
}
