#include "lib/dotenv.h"

#include "tests/unit/unit.h"

static json_t *read_saved(const char *bytes, size_t len)
{
    struct error err;
    return dotenv_parse(text_decode(bytes, len), &err);
}

static const char *value_in(const char *line)
{
    return json_str(read_saved(line, strlen(line)), "KEY");
}

static void reads_any_editors_file(UNUSED void **state)
{
    const char *expected = "{'X':'1','Y':'é'}";

    assert_json(read_saved(BYTES("X=1\nY=é")), expected);
    assert_json(read_saved(BYTES("X=1\r\nY=\"é\"\r\n")), expected);
    assert_json(read_saved(BYTES("X=1\rY=é\r")), expected);
    assert_json(read_saved(BYTES("\xEF\xBB\xBFX=1\r\nY=é\r\n")), expected);
    assert_json(read_saved(BYTES("X=1\r\nY=\xE9\r\n")), expected);
    assert_json(read_saved(BYTES("\xFF\xFEX\0=\0\x31\0\r\0\n\0Y\0=\0\xE9\0")), expected);
    assert_json(read_saved(BYTES("\xFE\xFF\0X\0=\0\x31\0\n\0Y\0=\0\xE9")), expected);
    assert_json(read_saved(BYTES("X\0=\0\x31\0\n\0Y\0=\0\xE9\0")), expected);
}

static void reads_any_way_of_writing_a_line(UNUSED void **state)
{
    static const char *const lines[] = {
        "KEY=a b",
        "  KEY = a b  ",
        "KEY\t=\ta b\t",
        "export KEY=a b",
        "KEY=\"a b\"",
        "export  KEY = 'a b' ",
        "KEY=“a b”",
        "KEY=‘a b’",
        "KEY=a b # why",
        "KEY='a b' # why",
        "KEY=old\nKEY=a b",
        "KEY=\u00A0a b\u00A0",
        "# KEY=no\n\n \nKEY=a b\n  # end",
    };

    for (size_t i = 0; i < COUNT(lines); i++)
        assert_text(value_in(lines[i]), "a b");
}

static void values_are_kept_as_written(UNUSED void **state)
{
    assert_text(value_in("KEY=a#b=="), "a#b==");
    assert_text(value_in("KEY=#a"), "#a");
    assert_text(value_in("KEY=\" a # b \""), " a # b ");
    assert_text(value_in("KEY=\"$HOME\\n\""), "$HOME\\n");
    assert_text(value_in("KEY=\"a\\\"b\""), "a\"b");
    assert_text(value_in("KEY=it's"), "it's");
    assert_json(read_saved(BYTES("exported=1")), "{'exported':'1'}");
}

static void values_may_be_empty(UNUSED void **state)
{
    assert_text(value_in("KEY="), "");
    assert_text(value_in("KEY=  "), "");
    assert_text(value_in("KEY= # later"), "");
    assert_text(value_in("KEY=''"), "");
    assert_json(read_saved(BYTES("")), "{}");
}

static void errors_give_the_line_but_not_the_value(UNUSED void **state)
{
    static const char *const lines[] = {"sk-hidden", "=hidden", "KEY: hidden", "KEY=\"hidden",
                                        "KEY='hidden' more"};
    struct error err;

    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_null(dotenv_parse(strf("A=1\n\n%s\n", lines[i]), &err));
        assert_holds(err.detail, "line 3");
        assert_null(strstr(err.detail, "hidden"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_any_editors_file),
        TEST(reads_any_way_of_writing_a_line),
        TEST(values_are_kept_as_written),
        TEST(values_may_be_empty),
        TEST(errors_give_the_line_but_not_the_value),
    };

    return cmocka_run_group_tests_name("dotenv", tests, NULL, NULL);
}
