#include "sql/store/search.h"

#include <math.h>
#include <stdlib.h>

#include "sql/store/search_vectors.h"
#include "sql/store/search_words.h"

/* From each way. A scan's small errors do not move a vector this far down its ranking. */
#define SPARE_CANDIDATES 30

struct searcher {
    struct db *db;
    struct word_search *words;
    struct vector_search *vectors;
};

struct searcher *searcher_open(struct error *err)
{
    struct db *db = db_open(false, err);

    if (!db)
        return NULL;
    db_script(db, "PRAGMA query_only = ON; PRAGMA cache_size = -16384");

    struct searcher *searcher = xalloc(sizeof *searcher);
    *searcher = (struct searcher){db, word_search_new(db, err), vector_search_new(db)};
    if (searcher->words && db_check(db, err))
        return searcher;
    searcher_close(searcher);
    return NULL;
}

void searcher_close(struct searcher *searcher)
{
    if (!searcher)
        return;
    db_close(searcher->db);
    word_search_free(searcher->words);
    vector_search_free(searcher->vectors);
    free(searcher);
}

static int best_first(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->passage < b->passage) - (a->passage > b->passage);
}

/* Embedders differ in the range of their cosines, so both scores are stretched to 0..1. A passage
 * with no vector yet is judged by its words alone. */
static void fuse(struct candidates *found)
{
    double most_words = 0, least = INFINITY, most = -INFINITY;

    for (const struct candidate *one = found->all; one < found->all + found->count; one++) {
        most_words = fmax(most_words, one->words);
        least = one->has_vector ? fmin(least, one->similarity) : least;
        most = one->has_vector ? fmax(most, one->similarity) : most;
    }
    for (struct candidate *one = found->all; one < found->all + found->count; one++) {
        double meaning = most > least ? (one->similarity - least) / (most - least) : 1;
        double words = most_words > 0 ? one->words / most_words : meaning;

        one->score = one->has_vector ? (words + meaning) / 2 : words;
    }
    qsort(found->all, found->count, sizeof *found->all, best_first);
}

static json_t *hits_of(struct db *db, const struct candidates *found, size_t most)
{
    json_t *hits = json_array();

    for (size_t i = 0; i < found->count && json_array_size(hits) < most; i++) {
        const struct candidate *one = &found->all[i];
        json_t *passage = passage_get(db, one->passage);

        if (passage)
            PUSH(hits,
                 json_merge(passage, OBJECT(KV("score", one->score), KV("coverage", one->coverage),
                                            KV("similarity",
                                               one->has_vector ? JSON(one->similarity) : NULL))));
    }
    return hits;
}

json_t *searcher_find(struct searcher *searcher, const struct search *search, struct error *err)
{
    size_t most = search->most < MOST_HITS ? search->most : MOST_HITS;
    size_t each = most + SPARE_CANDIDATES;
    struct candidates found = {scope_alloc(2 * each * sizeof *found.all)};

    /* Outside the transaction, which would keep the log from being checkpointed meanwhile. */
    if (search->vector)
        vector_search_load(searcher->vectors, search->space, search->dimensions);

    db_begin_read(searcher->db);
    const struct memory_bounds bounds = memory_bounds_of(searcher->db, &search->reach);
    bool reaches_any = json_array_size(bounds.scopes) + json_array_size(bounds.also) > 0;
    if (search->words && reaches_any)
        word_search_find(searcher->words, search->words, &bounds, each, &found);
    if (search->vector && reaches_any)
        vector_search_find(searcher->vectors, search->vector, &bounds, each, &found);
    fuse(&found);

    json_t *hits = hits_of(searcher->db, &found, most);
    db_rollback(searcher->db);
    return db_check(searcher->db, err) ? hits : NULL;
}
