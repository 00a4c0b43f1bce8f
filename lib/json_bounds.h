/* json_bounds.h - refuses JSON that would cost too much to hold, before any of it is parsed.
 *
 * An empty object is two bytes of text and over 200 of memory, so a limit on the text's size alone
 * lets 2 MiB become 300. The readers of json.h apply these bounds to each text. Whoever calls
 * jansson itself, or holds the values of many texts at once, keeps a tally of them. */
#ifndef TP_JSON_BOUNDS_H
#define TP_JSON_BOUNDS_H

#include "lib/error.h"

#define MOST_JSON_CONTAINERS 100000

/* Above a batch of embeddings, of the most dimensions. */
#define MOST_JSON_VALUES 300000

/* All zeroes is an empty tally. */
struct json_tally {
    int64_t values, containers, deepest;
};

/* Adds the value with which a text begins. Fails with ERR_TOO_LARGE once the tally is past a bound.
 */
MUST_USE bool json_tally_add(struct json_tally *tally, const char *bytes, size_t len,
                             struct error *err);

#endif
