/* json_bounds.h - refuses JSON that would cost too much to hold, before any of it is parsed.
 *
 * An empty object is two bytes of text and over 200 of memory, so a limit on the text's size alone
 * lets 2 MiB become 300. */
#ifndef TP_JSON_BOUNDS_H
#define TP_JSON_BOUNDS_H

#include "lib/error.h"
#include "lib/json.h"

/* As json_parse, for text from a person or a client. Also refuses too many values, too many objects
 * and arrays, and nesting too deep for SQLite to query once a part of it is stored. */
MUST_USE json_t *json_parse_bounded(const char *bytes, size_t len, struct error *err);

#endif
