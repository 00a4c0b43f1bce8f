/* vectors.h - a set of vectors held as bytes, a quarter of their size, and a scan of all of them.
 *
 * A scan's similarities are out by about a thousandth, so its caller asks for more than it needs,
 * and scores those again from the floats. */
#ifndef TP_VECTORS_H
#define TP_VECTORS_H

#include "lib/base.h"

#define MOST_DIMENSIONS 8192

struct vectors;

struct neighbour {
    int64_t id;
    float similarity;
};

/* Scales a vector to length 1. False if it has no length, or holds what is not a number. */
MUST_USE bool vector_normalise(float *vector, size_t dimensions);

float vector_dot(const float *a, const float *b, size_t dimensions);

/* The caller frees it. Scans use AVX2 if the processor has it. */
struct vectors *vectors_new(size_t dimensions);
void vectors_free(struct vectors *set);

/* For tests and benchmarks: sets made from now on scan as other processors do. */
void vectors_avoid_avx2(bool avoid);

/* Copies a vector. A scan chooses by its `group` and its `owner`. */
void vectors_add(struct vectors *set, int64_t id, int64_t group, int64_t owner,
                 const float *vector);

/* Removes those whose ids are not in this ascending list. */
void vectors_keep(struct vectors *set, const int64_t *ids, size_t count);

/* Borrowed, and ascending. */
struct id_list {
    const int64_t *ids;
    size_t count;
};

/* The vectors in these groups, and those of the owners in `also`, but none of those in `except`. */
struct vector_choice {
    struct id_list groups, also, except;
};

/* Fills `nearest` with up to `most` of those chosen, in no order. Returns how many. */
size_t vectors_scan(const struct vectors *set, const float *query,
                    const struct vector_choice *choice, struct neighbour *nearest, size_t most);

#endif
