#include "reader/query/exact.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "lib/arena.h"
#include "lib/text.h"

#define MOST_LONG_NUMBERS 1000000
#define MOST_PLACES 60
#define MOST_STEPS 4

struct long_number {
    double stored; /* both are positive */
    struct decimal value;
    UT_hash_handle hh;
};

struct operand {
    struct decimal value;
    bool whole; /* an integer to SQLite */
};

/* SQLite aligns its memory less strictly than a decimal needs. */
struct __attribute__((packed)) tally {
    struct decimal sum;
    int64_t count, fractions;
};

static const struct long_number *find_long(const struct exact *exact, double stored)
{
    struct long_number *found;

    HASH_FIND(hh, exact->longs, &stored, sizeof stored, found);
    return found;
}

struct decimal exact_load(const struct exact *exact, double stored)
{
    const struct long_number *known = find_long(exact, fabs(stored));

    if (!known)
        return decimal_from_double(stored);
    return stored < 0 ? decimal_negate(known->value) : known->value;
}

/* Whether a double stands for a decimal already, or can be made to. */
static bool claim(struct exact *exact, double stored, struct decimal value)
{
    const struct long_number *known = find_long(exact, stored);

    if (known)
        return decimal_equal(known->value, value);
    if (decimal_to_double(decimal_from_double(stored)) == stored)
        return false;

    struct long_number *added = scope_alloc(sizeof *added);
    added->stored = stored;
    added->value = value;
    HASH_ADD(hh, exact->longs, stored, sizeof stored, added);
    return true;
}

/* If the nearest double is taken, the next few on the decimal's side of it are tried. */
double exact_store(struct exact *exact, struct decimal value)
{
    double nearest = decimal_to_double(value);

    if (!decimal_is_long(value) || !isnormal(nearest))
        return nearest;

    struct decimal size = nearest < 0 ? decimal_negate(value) : value;
    double stored = fabs(nearest);
    for (int i = 0; i < MOST_STEPS && HASH_COUNT(exact->longs) < MOST_LONG_NUMBERS; i++) {
        if (claim(exact, stored, size))
            return copysign(stored, nearest);

        bool below = decimal_add(size, decimal_negate(exact_load(exact, stored))).digits < 0;
        stored = nextafter(stored, below ? 0 : INFINITY);
    }
    exact->rounded = true;
    return nearest;
}

void exact_free(struct exact *exact)
{
    HASH_CLEAR(hh, exact->longs);
}

/* False for NULL, and for what is no number, which also fails the statement. SQLite itself would
 * count that as 0, or as whatever digits it starts with. */
static bool operand_of(sqlite3_context *call, sqlite3_value *given, struct operand *out)
{
    int type = sqlite3_value_numeric_type(given);

    if (type == SQLITE_INTEGER) {
        *out = (struct operand){{sqlite3_value_int64(given)}, true};
        return true;
    }
    if (type == SQLITE_FLOAT && isfinite(sqlite3_value_double(given))) {
        *out = (struct operand){exact_load(sqlite3_user_data(call), sqlite3_value_double(given))};
        return true;
    }

    const char *text = (const char *)sqlite3_value_text(given);
    if (!text_blank(text))
        sqlite3_result_error(call,
                             strf("\"%s\" is not a number, so it cannot be calculated with. Leave "
                                  "out such rows, or use julianday() for a date",
                                  text_clip(text_repair(text, strlen(text)), 60)),
                             -1);
    return false;
}

static void give(sqlite3_context *call, struct operand result)
{
    int64_t whole;

    if (result.whole && decimal_to_int(result.value, &whole))
        sqlite3_result_int64(call, whole);
    else
        sqlite3_result_double(call, exact_store(sqlite3_user_data(call), result.value));
}

/* As in SQLite, whole numbers give a whole number, and dividing by zero gives NULL. */
static bool apply(struct exact *exact, char sign, struct operand *a, struct operand b)
{
    int64_t top, bottom;

    a->whole &= b.whole;
    if (sign == '+' || sign == '-') {
        a->value = decimal_add(a->value, sign == '-' ? decimal_negate(b.value) : b.value);
    } else if (sign == '*') {
        a->value = decimal_multiply(a->value, b.value);
    } else if (b.value.digits == 0) {
        return false;
    } else if (a->whole && decimal_to_int(a->value, &top) && decimal_to_int(b.value, &bottom)) {
        exact->dropped_remainder |= sign == '/' && top % bottom != 0;
        a->value = (struct decimal){sign == '/' ? top / bottom : top % bottom};
    } else if (sign == '/') {
        a->value = decimal_divide(a->value, b.value);
    } else {
        double times = trunc(decimal_to_double(decimal_divide(a->value, b.value)));
        if (!isfinite(times))
            return false;
        a->value = decimal_add(a->value, decimal_multiply(b.value, decimal_from_double(-times)));
    }
    return true;
}

static void chain(sqlite3_context *call, int count, sqlite3_value **values)
{
    const char *signs = count > 1 ? (const char *)sqlite3_value_text(values[0]) : NULL;
    struct operand result, next;

    if (!signs || strlen(signs) != (size_t)count - 2 || !operand_of(call, values[1], &result))
        return;
    for (int i = 2; i < count; i++)
        if (!operand_of(call, values[i], &next) ||
            !apply(sqlite3_user_data(call), signs[i - 2], &result, next))
            return;
    give(call, result);
}

static void round_to(sqlite3_context *call, int count, sqlite3_value **values)
{
    int64_t places = count > 1 ? sqlite3_value_int64(values[1]) : 0;
    struct operand given;

    if (operand_of(call, values[0], &given))
        give(call, (struct operand){decimal_round(
                       given.value, (int)max64(-MOST_PLACES, min64(places, MOST_PLACES)))});
}

static void count_in(sqlite3_context *call, sqlite3_value *value, int direction)
{
    struct tally *tally = sqlite3_aggregate_context(call, sizeof *tally);
    struct operand given;

    if (!tally || !operand_of(call, value, &given))
        return;
    tally->sum = decimal_add(tally->sum, direction < 0 ? decimal_negate(given.value) : given.value);
    tally->count += direction;
    tally->fractions += given.whole ? 0 : direction;
}

static void step(sqlite3_context *call, UNUSED int count, sqlite3_value **values)
{
    count_in(call, values[0], 1);
}

static void step_back(sqlite3_context *call, UNUSED int count, sqlite3_value **values)
{
    count_in(call, values[0], -1);
}

static void give_sum(sqlite3_context *call)
{
    const struct tally *tally = sqlite3_aggregate_context(call, 0);

    if (tally && tally->count > 0)
        give(call, (struct operand){tally->sum, tally->fractions == 0});
}

static void give_total(sqlite3_context *call)
{
    const struct tally *tally = sqlite3_aggregate_context(call, 0);

    give(call, (struct operand){tally ? tally->sum : (struct decimal){0}});
}

static void give_average(sqlite3_context *call)
{
    const struct tally *tally = sqlite3_aggregate_context(call, 0);

    if (tally && tally->count > 0)
        give(call, (struct operand){decimal_divide(tally->sum, (struct decimal){tally->count})});
}

bool exact_install(sqlite3 *db, struct exact *exact)
{
    static const struct {
        const char *name;
        void (*give)(sqlite3_context *);
    } sums[] = {{"sum", give_sum}, {"total", give_total}, {"avg", give_average}};
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    int faults = sqlite3_create_function(db, EXACT_CHAIN, -1, flags, exact, chain, NULL, NULL);

    for (int count = 1; count <= 2; count++)
        faults |= sqlite3_create_function(db, "round", count, flags, exact, round_to, NULL, NULL);
    for (size_t i = 0; i < COUNT(sums); i++)
        faults |= sqlite3_create_window_function(db, sums[i].name, 1, flags, exact, step,
                                                 sums[i].give, sums[i].give, step_back, NULL);
    return faults == SQLITE_OK;
}
