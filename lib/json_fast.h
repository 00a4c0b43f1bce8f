/* json_fast.h - JSON text to and from jansson's values, for json.c alone.
 *
 * jansson reads and writes a byte at a time, which was a third of what a turn cost. These do only
 * the common part, several times faster, and leave the rest to it. The unit tests hold them to
 * exactly its results. */
#ifndef TP_JSON_FAST_H
#define TP_JSON_FAST_H

#include "lib/json.h"

/* Fifteen digits write 0.7 as 0.7, and every micro-dollar amount exactly. */
#define JSON_DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* NULL if the text is broken or unusual; jansson then has the last word. `len` bytes are read. */
json_t *json_fast_read(const char *bytes, size_t len);

/* Compact text, in scope. */
char *json_fast_text(const json_t *value);

#endif
