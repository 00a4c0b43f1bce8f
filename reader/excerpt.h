/* excerpt.h - as much of a document as one tool's result holds, and where the rest starts. */
#ifndef TP_EXCERPT_H
#define TP_EXCERPT_H

#include "reader/contents.h"

#define MOST_EXCERPT_BYTES (24 * KIB)

/* Prints one line of JSON: {text, bytes, pages, next_offset, next_page}, each number 0 where it
 * does not apply. `offset` counts in the text less its notices, which open every excerpt. Fails if
 * it is past the end. */
MUST_USE bool excerpt_print(const struct contents *contents, size_t offset, FILE *out,
                            struct error *err);

#endif
