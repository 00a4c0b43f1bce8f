#include "reader/query/decimal.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define E18 1000000000000000000
#define CEILING ((wide)E18 * E18)
#define DOUBLE_CEILING 1000000000000000
#define MOST_EXPONENT 300

__extension__ typedef __int128 wide;

/* Each is exact as a double. */
static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};

static wide size_of(wide digits)
{
    return digits < 0 ? -digits : digits;
}

static struct decimal shorter(struct decimal a)
{
    return (struct decimal){(a.digits + (a.digits < 0 ? -5 : 5)) / 10, a.exponent + 1};
}

static struct decimal trimmed(struct decimal a)
{
    if (a.digits == 0)
        return (struct decimal){0};
    while (a.digits % 10 == 0)
        a = (struct decimal){a.digits / 10, a.exponent + 1};
    return a;
}

static struct decimal bounded(struct decimal a)
{
    while (size_of(a.digits) >= CEILING)
        a = shorter(a);
    return a;
}

struct decimal decimal_add(struct decimal a, struct decimal b)
{
    if (a.digits == 0 || b.digits == 0)
        return a.digits == 0 ? b : a;

    struct decimal coarse = a.exponent > b.exponent ? a : b;
    struct decimal fine = a.exponent > b.exponent ? b : a;
    while (coarse.exponent > fine.exponent && size_of(coarse.digits) < CEILING)
        coarse = (struct decimal){coarse.digits * 10, coarse.exponent - 1};
    fine = decimal_round(fine, -coarse.exponent);
    return bounded((struct decimal){coarse.digits + fine.digits, coarse.exponent});
}

struct decimal decimal_multiply(struct decimal a, struct decimal b)
{
    wide product;

    while (__builtin_mul_overflow(a.digits, b.digits, &product) || product / 10 >= CEILING ||
           product / 10 <= -CEILING) {
        struct decimal *longer = size_of(a.digits) > size_of(b.digits) ? &a : &b;

        *longer = shorter(*longer);
    }
    return bounded((struct decimal){product, a.exponent + b.exponent});
}

struct decimal decimal_negate(struct decimal a)
{
    return (struct decimal){-a.digits, a.exponent};
}

bool decimal_equal(struct decimal a, struct decimal b)
{
    return decimal_add(a, decimal_negate(b)).digits == 0;
}

static struct decimal nearest(long double value)
{
    char text[DECIMAL_ROOM];
    struct decimal out;

    (void)snprintf(text, sizeof text, "%.*Le", DOUBLE_DIGITS - 1, value);
    return decimal_parse(text, &out) ? trimmed(out) : (struct decimal){0};
}

struct decimal decimal_divide(struct decimal a, struct decimal b)
{
    struct decimal quotient = nearest((long double)a.digits / (long double)b.digits);

    quotient.exponent += a.exponent - b.exponent;
    return quotient;
}

struct decimal decimal_round(struct decimal a, int places)
{
    if (a.exponent >= -places)
        return a;
    for (; a.exponent + 1 < -places && a.digits != 0; a.exponent++)
        a.digits /= 10;
    return (struct decimal){shorter(a).digits, -places};
}

bool decimal_is_long(struct decimal a)
{
    return size_of(a.digits) >= DOUBLE_CEILING && size_of(trimmed(a).digits) >= DOUBLE_CEILING;
}

bool decimal_parse(const char *text, struct decimal *out)
{
    const char *at = text + (*text == '-' || *text == '+');
    bool any = false, in_fraction = false;

    *out = (struct decimal){0};
    for (; isdigit((unsigned char)*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        any = true;
        if (out->digits < CEILING / 10)
            *out = (struct decimal){out->digits * 10 + (*at - '0'), out->exponent - in_fraction};
        else
            out->exponent += !in_fraction;
    }
    if (*at == 'e' || *at == 'E') {
        char *end;
        long power = strtol(at + 1, &end, 10);

        if (end == at + 1 || power > 2L * MOST_EXPONENT || power < -2L * MOST_EXPONENT)
            return false;
        out->exponent += (int)power;
        at = end;
    }
    if (*text == '-')
        out->digits = -out->digits;
    return any && !*at && out->exponent < MOST_EXPONENT;
}

struct decimal decimal_from_double(double value)
{
    for (int places = 0; places < (int)COUNT(tens); places++) {
        double whole = rint(value * tens[places]);

        if (fabs(whole) < DOUBLE_CEILING && whole / tens[places] == value)
            return (struct decimal){(int64_t)whole, -places};
    }
    return nearest(value);
}

double decimal_to_double(struct decimal a)
{
    char text[DECIMAL_ROOM];

    if (size_of(a.digits) < DOUBLE_CEILING && a.exponent <= 0 && -a.exponent < (int)COUNT(tens))
        return (double)(int64_t)a.digits / tens[-a.exponent];
    return strtod(decimal_text(a, text), NULL);
}

bool decimal_to_int(struct decimal a, int64_t *out)
{
    if (a.exponent != 0)
        a = trimmed(a);
    for (; a.exponent > 0 && size_of(a.digits) <= INT64_MAX; a.exponent--)
        a.digits *= 10;
    *out = (int64_t)a.digits;
    return a.exponent == 0 && size_of(a.digits) <= INT64_MAX;
}

const char *decimal_text(struct decimal a, char out[DECIMAL_ROOM])
{
    static const char zeros[] = "000000000000000000000000000000000000";
    char room[DECIMAL_DIGITS + 4] = {0};
    char *digits = room + sizeof room - 1;

    a = trimmed(a);
    for (wide left = size_of(a.digits); left > 0 || !*digits; left /= 10)
        *--digits = (char)('0' + left % 10);

    const char *sign = a.digits < 0 ? "-" : "";
    int whole = (int)strlen(digits) + a.exponent;
    if (whole > DECIMAL_DIGITS || whole < -DECIMAL_DIGITS)
        (void)snprintf(out, DECIMAL_ROOM, "%s%se%d", sign, digits, a.exponent);
    else if (a.exponent >= 0)
        (void)snprintf(out, DECIMAL_ROOM, "%s%s%.*s", sign, digits, a.exponent, zeros);
    else if (whole > 0)
        (void)snprintf(out, DECIMAL_ROOM, "%s%.*s.%s", sign, whole, digits, digits + whole);
    else
        (void)snprintf(out, DECIMAL_ROOM, "%s0.%.*s%s", sign, -whole, zeros, digits);
    return out;
}
