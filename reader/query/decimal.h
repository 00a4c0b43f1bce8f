/* decimal.h - exact decimal arithmetic, to 36 significant digits. Beyond them it rounds. */
#ifndef TP_DECIMAL_H
#define TP_DECIMAL_H

#include "lib/base.h"

#define DECIMAL_DIGITS 36
#define DOUBLE_DIGITS 15 /* a decimal of this many comes back from a double unchanged */
#define DECIMAL_ROOM 80

/* digits × 10^exponent. All zeroes is 0. */
struct decimal {
    __extension__ __int128 digits;
    int exponent;
};

struct decimal decimal_add(struct decimal a, struct decimal b);
struct decimal decimal_multiply(struct decimal a, struct decimal b);
struct decimal decimal_negate(struct decimal a);
bool decimal_equal(struct decimal a, struct decimal b);

/* To DOUBLE_DIGITS. The divisor is not 0. */
struct decimal decimal_divide(struct decimal a, struct decimal b);

/* Halves go away from zero. `places` may be negative. */
struct decimal decimal_round(struct decimal a, int places);

/* Whether it has more than DOUBLE_DIGITS. */
bool decimal_is_long(struct decimal a);

/* Reads all of a text such as -12.5 or 1e-3. */
MUST_USE bool decimal_parse(const char *text, struct decimal *out);

/* A finite number, to DOUBLE_DIGITS. */
struct decimal decimal_from_double(double value);

double decimal_to_double(struct decimal a);
MUST_USE bool decimal_to_int(struct decimal a, int64_t *out);

/* With no zeros after the last decimal. Returns `out`. */
const char *decimal_text(struct decimal a, char out[DECIMAL_ROOM]);

#endif
