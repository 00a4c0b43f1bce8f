#include "lib/lines.h"

#include "tests/unit/unit.h"

static void collect(void *seen, const char *bytes, size_t len)
{
    PUSH(seen, json_from_bytes(bytes, len));
}

/* What a whole stream delivers when it is fed in random pieces of up to `most` bytes. */
static json_t *split_up(const char *stream, bool events, size_t most)
{
    json_t *seen = json_array();
    struct lines lines;

    lines_init(&lines, events, collect, seen);
    while (*stream) {
        size_t len = strnlen(stream, most == SIZE_MAX ? MIB : unit_below(most + 1));
        assert_true(lines_feed(&lines, stream, len));
        stream += len;
    }
    lines_finish(&lines);
    lines_free(&lines);
    return seen;
}

static json_t *split(const char *stream, bool events)
{
    return split_up(stream, events, SIZE_MAX);
}

static void lines_end_in_any_way(UNUSED void **state)
{
    assert_json(split("a\nb\r\nc\rd\n\n \r\ne", false), "['a','b','c','d','e']");
}

static void events_are_their_data(UNUSED void **state)
{
    assert_json(split(": hello\n\nevent: x\nid: 1\ndata: a\n\ndata:b\n\ndata:  c\n\n", true),
                "['a','b',' c']");
    assert_json(split("data: a\r\ndata: b\r\n\r\ndata:\r\n\r\n", true), "['a\\nb']");
}

static void plain_text_among_events_is_not_lost(UNUSED void **state)
{
    assert_json(split("data: a\n\n{\n  b: 1\n}\n", true), "['a','{\\n  b: 1\\n}']");
    assert_json(split("data: a\n<p>\ndata: b\n\nretry: 5\nnew: c\n\n", true), "['a','<p>','b']");
    assert_json(split("\xEF\xBB\xBF"
                      "data: a\n\n",
                      true),
                "['a']");
}

static void finishing_delivers_an_unended_event(UNUSED void **state)
{
    assert_json(split("data: a", true), "['a']");
    assert_json(split("data: a\n", true), "['a']");
}

static void nothing_is_delivered_early(UNUSED void **state)
{
    json_t *seen = json_array();
    struct lines lines;

    lines_init(&lines, true, collect, seen);
    assert_true(lines_feed(&lines, BYTES("data: a\r")));
    assert_true(lines_feed(&lines, BYTES("\n")));
    assert_json(seen, "[]");
    assert_true(lines_feed(&lines, BYTES("\r")));
    assert_json(seen, "['a']");
    lines_free(&lines);
}

static void where_reads_are_cut_does_not_matter(UNUSED void **state)
{
    static const char *const pieces[] = {
        "\n", "\n", "\r", "\r\n", "data:", "data: ", ":", " ", "x", "€", "{", "event: e"};

    for (int round = 0; round < ROUNDS; round++) {
        const char *stream = unit_jumble(pieces, COUNT(pieces), 30);
        bool events = round % 2;

        assert_text(json_text(split_up(stream, events, 1 + unit_below(6))),
                    json_text(split(stream, events)));
    }
}

/* Feeds a megabyte over and over, until the limit stops it. */
static void assert_bounded(bool events, char last)
{
    char *chunk = strf("data: %0*d%c", (int)MIB, 0, last);
    json_t *seen = json_array();
    struct lines lines;
    int fed = 0;

    lines_init(&lines, events, collect, seen);
    while (fed < 20 && lines_feed(&lines, chunk, strlen(chunk)))
        fed++;
    assert_int_equal(fed, 15);
    assert_false(lines_feed(&lines, BYTES("\n\ndata: a\n\n")));
    lines_finish(&lines);
    assert_int_equal(json_array_size(seen), 0);
    lines_free(&lines);
}

static void an_endless_line_or_event_is_refused(UNUSED void **state)
{
    assert_bounded(false, 'x');
    assert_bounded(true, '\n');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_end_in_any_way),
        TEST(events_are_their_data),
        TEST(plain_text_among_events_is_not_lost),
        TEST(finishing_delivers_an_unended_event),
        TEST(nothing_is_delivered_early),
        TEST(where_reads_are_cut_does_not_matter),
        TEST(an_endless_line_or_event_is_refused),
    };

    return cmocka_run_group_tests_name("lines", tests, NULL, NULL);
}
