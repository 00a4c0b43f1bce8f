/* candidates.h - the passages that one search is choosing among. For search.h's parts alone. */
#ifndef TP_CANDIDATES_H
#define TP_CANDIDATES_H

#include "lib/base.h"

struct candidate {
    int64_t passage;
    double words, coverage; /* 0 unless it was found by its words */
    double similarity;
    bool has_vector;
    double score;
};

struct candidates {
    struct candidate *all; /* with room for what both ways may add */
    size_t count;
};

#endif
