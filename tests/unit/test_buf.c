#include "lib/buf.h"

#include "tests/unit/unit.h"

static void starts_empty(UNUSED void **state)
{
    struct buf buf = BUF(8);

    buf_add(&buf, NULL, 0);
    buf_printf(&buf, "%s", "");
    assert_int_equal(buf.len, 0);
    assert_text(buf_text(&buf), "");
    assert_text(buf_finish(&buf), "");
}

static void keeps_every_byte_as_it_grows(UNUSED void **state)
{
    struct buf buf = BUF(MIB);
    char *expected = scope_alloc(MIB);
    size_t len = 0;

    for (int round = 0; round < ROUNDS; round++) {
        size_t more = unit_below(300);
        for (size_t i = 0; i < more; i++)
            expected[len + i] = (char)unit_random();
        buf_add(&buf, expected + len, more);
        len += more;
        assert_int_equal(buf_text(&buf)[len], '\0');
    }
    assert_int_equal(buf.len, len);
    assert_memory_equal(buf_finish(&buf), expected, len);
}

static void fills_exactly_to_the_ceiling(UNUSED void **state)
{
    struct buf buf = BUF(6);

    buf_puts(&buf, "ab");
    buf_printf(&buf, "%04d", 7);
    assert_false(buf.full);
    buf_puts(&buf, "x");
    assert_true(buf.full);
    assert_text(buf_finish(&buf), "ab0007");
}

static void drops_everything_after_an_overflow(UNUSED void **state)
{
    struct buf buf = BUF(4);

    buf_puts(&buf, "ab");
    buf_printf(&buf, "%s", "too long");
    buf_puts(&buf, "c");
    assert_true(buf.full);
    assert_text(buf_finish(&buf), "ab");
}

static void is_usable_after_clearing_and_freeing(UNUSED void **state)
{
    struct buf buf = BUF(4);

    buf_puts(&buf, "ab");
    buf_puts(&buf, "cde");
    buf_clear(&buf);
    assert_text(buf_text(&buf), "");
    buf_puts(&buf, "wxyz");
    assert_text(buf_text(&buf), "wxyz");
    buf_free(&buf);
    buf_puts(&buf, "1234");
    buf_puts(&buf, "5");
    assert_true(buf.full);
    assert_text(buf_finish(&buf), "1234");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(starts_empty),
        TEST(keeps_every_byte_as_it_grows),
        TEST(fills_exactly_to_the_ceiling),
        TEST(drops_everything_after_an_overflow),
        TEST(is_usable_after_clearing_and_freeing),
    };

    return cmocka_run_group_tests_name("buf", tests, NULL, NULL);
}
