#include "lib/text.h"

#include "tests/unit/unit.h"

#define BAD "\xEF\xBF\xBD"

static void comparisons_accept_null(UNUSED void **state)
{
    assert_true(text_is("a", "a") && text_starts("abc", "ab") && text_ends("abc", "bc"));
    assert_false(text_is(NULL, NULL) || text_starts(NULL, "") || text_ends(NULL, ""));
    assert_false(text_is("a", "ab") || text_starts("a", "ab") || text_ends("c", "bc"));
    assert_true(text_blank(NULL) && text_blank(" \t\r\n") && !text_blank(" x"));
    assert_text(text_or("", "b"), "b");
    assert_text(text_or("a", "b"), "a");
}

static void trims_both_ends(UNUSED void **state)
{
    assert_text(text_trim("\t a b \r\n"), "a b");
    assert_text(text_trim("  "), "");
}

static void integers_are_parsed_whole(UNUSED void **state)
{
    static const char *const bad[] = {NULL, "", " ", "1x", "1.5", "0x10", "9223372036854775808"};
    int64_t number = 0;

    assert_true(text_to_int("-042", &number));
    assert_int_equal(number, -42);
    assert_true(text_to_int("9223372036854775807", &number));
    assert_int_equal(number, INT64_MAX);
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(text_to_int(bad[i], &number));
}

static void validity_stops_at_the_first_fault(UNUSED void **state)
{
    assert_int_equal(text_valid_prefix(BYTES("aé€🐸\xF4\x8F\xBF\xBF")), 14);
    assert_int_equal(text_valid_prefix(BYTES("a\0b")), 1);
    assert_int_equal(text_valid_prefix(BYTES("a\xE2\x82")), 1);         /* cut short */
    assert_int_equal(text_valid_prefix(BYTES("a\xC0\xAF")), 1);         /* overlong */
    assert_int_equal(text_valid_prefix(BYTES("a\xE0\x9F\xBF")), 1);     /* overlong */
    assert_int_equal(text_valid_prefix(BYTES("a\xED\xA0\x80")), 1);     /* a surrogate */
    assert_int_equal(text_valid_prefix(BYTES("a\xF4\x90\x80\x80")), 1); /* too high */
}

static void repair_keeps_what_is_good(UNUSED void **state)
{
    assert_text(text_repair(BYTES("é\xFFx\0y\xE2\x82")), "é" BAD "x" BAD "y" BAD BAD);
    assert_text(text_repair(BYTES("")), "");
}

/* Mostly bytes at the edges of UTF-8's ranges, since uniform ones seldom form a sequence. */
static char *awkward_bytes(size_t len)
{
    static const char edges[] =
        "\0\r\nz\x7F\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xDF\xE0\xED\xEF\xF0\xF4\xFE\xFF";
    char *bytes = scope_alloc(len);

    for (size_t i = 0; i < len; i++)
        bytes[i] =
            (char)(unit_below(4) ? edges[unit_below(sizeof edges - 1)] : (char)unit_random());
    return bytes;
}

/* jansson has a validator of its own, which makes it an independent judge. */
static void repair_and_decode_always_give_text(UNUSED void **state)
{
    for (int round = 0; round < 10 * ROUNDS; round++) {
        size_t len = unit_below(10);
        const char *bytes = awkward_bytes(len);
        const char *repaired = text_repair(bytes, len);
        const char *decoded = text_or(text_decode(bytes, len), "");
        bool was_text = json_stringn(bytes, len) && !memchr(bytes, '\0', len);

        assert_non_null(json_string(repaired));
        assert_int_equal(strlen(repaired) == len && memcmp(repaired, bytes, len) == 0, was_text);
        assert_non_null(json_string(decoded));
        assert_null(strchr(decoded, '\r'));
    }
}

static void clipping_never_splits_a_character(UNUSED void **state)
{
    assert_int_equal(text_boundary("a🐸b", 4), 1);
    assert_int_equal(text_boundary("a🐸b", 5), 5);
    assert_text(text_clip("a€b", 3), "a…");
    assert_text(text_clip("a€b", 5), "a€b");
    assert_text(text_clip("€", 0), "…");
}

static void decodes_files_as_people_save_them(UNUSED void **state)
{
    assert_text(text_decode(BYTES("x\r\ny\rz\n")), "x\ny\nz\n");
    assert_text(text_decode(BYTES("\xEF\xBB\xBFné")), "né");
    assert_text(text_decode(BYTES("\xFF\xFEh\0\xE9\0\x3D\xD8\x38\xDC")), "hé🐸");
    assert_text(text_decode(BYTES("\xFE\xFF\0h\0\xE9")), "hé");
    assert_text(text_decode(BYTES("h\0i\0\r\0\n\0")), "hi\n");
    assert_text(text_decode(BYTES("\0h\0i")), "hi");
    assert_text(text_decode(BYTES("caf\xE9 \x80")), "café €");
    assert_text(text_decode(BYTES("")), "");
}

static void decodes_damaged_files_but_not_binary_ones(UNUSED void **state)
{
    assert_text(text_decode(BYTES("éé\xFF")), "éé" BAD);
    assert_text(text_decode(BYTES("\xFF\xFEh\0\x3D\xD8i\0j")), "h" BAD "i" BAD);
    assert_null(text_decode(BYTES("\x89PNG\r\n\x1A\n\0\0\0\rIHDR")));
}

static void percent_encoding_goes_both_ways(UNUSED void **state)
{
    assert_text(text_url_encode("a b/é~%", ""), "a%20b%2F%C3%A9~%25");
    assert_text(text_url_encode("a b/c", "/"), "a%20b/c");
    assert_text(text_url_decode(BYTES("a+b%2f%C3%A9"), true), "a b/é");
    assert_text(text_url_decode(BYTES("a+b"), false), "a+b");
    assert_null(text_url_decode(BYTES("a%2"), false));
    assert_null(text_url_decode(BYTES("%zz"), false));
    assert_null(text_url_decode(BYTES("a%00"), false));
    assert_null(text_url_decode(BYTES("%FF"), false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(comparisons_accept_null),
        TEST(trims_both_ends),
        TEST(integers_are_parsed_whole),
        TEST(validity_stops_at_the_first_fault),
        TEST(repair_keeps_what_is_good),
        TEST(repair_and_decode_always_give_text),
        TEST(clipping_never_splits_a_character),
        TEST(decodes_files_as_people_save_them),
        TEST(decodes_damaged_files_but_not_binary_ones),
        TEST(percent_encoding_goes_both_ways),
    };

    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
