/* search.h - finds passages (see passages.h) by their words, by their vectors, or by both.
 *
 * Each way picks its candidates from the passages in reach alone, so nothing out of reach is
 * ranked, or crowds out what is. Both then score all the candidates, and count equally.
 *
 * A search can take long, above all the first, which loads the vectors. So it is for a thread of
 * its own: see the keeper's searches.h. */
#ifndef TP_SEARCH_H
#define TP_SEARCH_H

#include "sql/store/passages.h"

#define MOST_HITS 50

struct search {
    struct memory_reach reach;
    const char *words;   /* any text; NULL to search by the vector alone */
    const float *vector; /* NULL to search by the words alone */
    size_t dimensions;
    int64_t space;
    size_t most;
};

struct searcher;

/* Opens a connection of its own. On failure: NULL. The caller closes it; NULL is allowed. */
struct searcher *searcher_open(struct error *err);
void searcher_close(struct searcher *searcher);

/* Passages, best first, each with
 *
 *   score       0 to 1, among this search's candidates only
 *   coverage    0 to 1: how much of the words it has, the rare ones counting for more
 *   similarity  the cosine, if both have a vector
 *
 * On failure: NULL. */
json_t *searcher_find(struct searcher *searcher, const struct search *search, struct error *err);

#endif
