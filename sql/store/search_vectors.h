/* search_vectors.h - the half of search.h that compares vectors. It holds one space's in memory,
 * and compares every one in reach: there is no approximate index. */
#ifndef TP_SEARCH_VECTORS_H
#define TP_SEARCH_VECTORS_H

#include "sql/store/candidates.h"
#include "sql/store/passages.h"

struct vector_search;

/* Borrows the connection. The caller frees it. */
struct vector_search *vector_search_new(struct db *db);
void vector_search_free(struct vector_search *search);

/* Reads the vectors that it does not have yet. */
void vector_search_load(struct vector_search *search, int64_t space, size_t dimensions);

/* After a load: adds up to `most` candidates, and gives all of them their exact similarity. */
void vector_search_find(struct vector_search *search, const float *query,
                        const struct memory_bounds *bounds, size_t most, struct candidates *found);

#endif
