/* exact.h - makes SQLite's arithmetic decimal.
 *
 * Numbers are stored as doubles, so that they compare and sort as numbers, but are never added as
 * doubles. A double stands for the decimal of 15 digits that is nearest to it, or for a longer one
 * that is remembered here. SUM, TOTAL, AVG and ROUND are replaced. Operators cannot be, so
 * rewrite.h turns them into calls of EXACT_CHAIN: a + b - c is exact_chain('+-', a, b, c). */
#ifndef TP_EXACT_H
#define TP_EXACT_H

#include <sqlite3.h>

#include "reader/query/decimal.h"

#define EXACT_CHAIN "exact_chain"

/* All zeroes to start with. It must outlive the connection's statements. */
struct exact {
    struct long_number *longs;
    bool rounded;           /* a long number could not be remembered */
    bool dropped_remainder; /* in dividing one whole number by another */
};

MUST_USE bool exact_install(sqlite3 *db, struct exact *exact);
void exact_free(struct exact *exact);

/* The double that stands for a decimal, and the reverse, of a finite one. */
double exact_store(struct exact *exact, struct decimal value);
struct decimal exact_load(const struct exact *exact, double stored);

#endif
