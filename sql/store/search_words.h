/* search_words.h - the half of search.h that matches words: BM25, plus a share for different words
 * of the query that stand near each other (Büttcher, Clarke and Lushman, 2006).
 *
 * Scoring a passage costs microseconds, and a common word is in most of them. So in a large memory
 * only the rarer words choose the passages, and all the words score them. */
#ifndef TP_SEARCH_WORDS_H
#define TP_SEARCH_WORDS_H

#include "sql/store/candidates.h"
#include "sql/store/passages.h"

struct word_search;

/* Borrows the connection. On failure: NULL. The caller frees it, once that is closed. */
struct word_search *word_search_new(struct db *db, struct error *err);
void word_search_free(struct word_search *search);

/* Gives `found`, which is empty, up to `most` candidates. Nothing in the text is an operator. */
void word_search_find(struct word_search *search, const char *text,
                      const struct memory_bounds *bounds, size_t most, struct candidates *found);

#endif
