/* chunks.h - cuts a document into pieces that a small embedder takes whole.
 *
 * No chunk crosses a page, a sheet, a heading or the edge of a table. Within those, each starts
 * about a quarter before the end of the last. A chunk opens with the headings above it, and one
 * from a table with the table's header; both count towards its size. */
#ifndef TP_CHUNKS_H
#define TP_CHUNKS_H

#include "reader/contents.h"

#define MOST_CHUNK_BYTES 1000

/* One JSON object a line: each {notice}, each {unread: page}, then each {place, text}. */
void chunks_print(const struct contents *contents, FILE *out);

/* The same, but with the lines that hold a query (see lib/matcher.h) in place of chunks. */
void chunks_print_matches(const struct contents *contents, const char *query, FILE *out);

#endif
