/* reader.h - the formats that tadpole-reader knows. Each is one function, and a row in main.c. */
#ifndef TP_READER_H
#define TP_READER_H

#include "lib/error.h"

struct document {
    const char *bytes; /* followed by a NUL */
    size_t len;
    const char *charset; /* as whoever sent it named it; may be NULL */
    const char *base;    /* the address that it came from; may be NULL */
};

/* The document as text, in scope. On failure: NULL, and err says why. */
typedef const char *read_fn(const struct document *document, struct error *err);

read_fn read_html, read_text;

#endif
