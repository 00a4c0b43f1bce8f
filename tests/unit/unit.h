/* unit.h - what every unit test includes.
 *
 * A failed assertion jumps out of its test, past any cleanup. So TEST opens the scope in a fixture,
 * which cmocka always closes, and one failure cannot spoil the tests after it. */
#ifndef TP_UNIT_H
#define TP_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's fail() would hide the one in error.h. Use fail_test, which also says why. */
#undef fail
#undef fail_msg
#define fail_test(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "lib/json.h"
#include "lib/text.h"

/* How many cases a property test tries. */
#define ROUNDS 2000

/* A literal and its length, for bytes that may hold a NUL. */
#define BYTES(literal) literal, sizeof(literal) - 1

#define TEST(fn) cmocka_unit_test_setup_teardown(fn, unit_begin, unit_end)

/* These report a NULL instead of crashing on it. */
#define assert_text(actual, expected) assert_string_equal(unit_shown(actual), expected)
#define assert_holds(text, part) assert_text(strstr(unit_shown(text), part) ? part : text, part)
#define assert_json(actual, expected) assert_text(unit_json_text(actual), expected)

static struct arena unit_scope;
static uint64_t unit_seed;

static inline int unit_begin(UNUSED void **state)
{
    unit_seed = 1; /* so that a test meets the same cases on every run, in any order */
    scope_enter(&unit_scope);
    return 0;
}

static inline int unit_end(UNUSED void **state)
{
    scope_close(&unit_scope);
    return 0;
}

static inline const char *unit_shown(const char *text)
{
    return text ? text : "(NULL)";
}

/* Compact JSON with ' for ", which spares the tests their backslashes. */
static inline char *unit_json_text(const json_t *value)
{
    char *text = value ? json_text(value) : NULL;

    for (char *c = text; c && (c = strchr(c, '"'));)
        *c = '\'';
    return text;
}

/* The reverse. */
static inline json_t *unit_json(const char *quoted)
{
    char *text = strf("%s", quoted);

    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    json_t *value = json_read(text);
    assert_non_null(value);
    return value;
}

/* SplitMix64. */
static inline uint64_t unit_random(void)
{
    uint64_t mixed = unit_seed += 0x9E3779B97F4A7C15U;

    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}

static inline size_t unit_below(size_t limit)
{
    return unit_random() % limit;
}

/* Up to `most` of the pieces, chosen at random and joined, in scope. */
static inline char *unit_jumble(const char *const *pieces, size_t count, size_t most)
{
    char *text = strf("%s", "");

    for (size_t left = unit_below(most + 1); left > 0; left--)
        text = strf("%s%s", text, pieces[unit_below(count)]);
    return text;
}

#endif
