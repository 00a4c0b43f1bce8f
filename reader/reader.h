/* reader.h - the formats that tadpole-reader knows. Each is one function, and a row in main.c. */
#ifndef TP_READER_H
#define TP_READER_H

#include "reader/contents.h"

struct document {
    const char *bytes; /* followed by a NUL */
    size_t len;
    const char *charset; /* as whoever sent it named it; may be NULL */
    const char *base;    /* the address that it came from; may be NULL */
    int64_t ocr_secs;    /* how long to spend on scanned pages */
    int64_t first_page;  /* of a PDF: those before it are left out */
    size_t most_bytes;   /* if not 0, a PDF ends with the last page that fits */
};

/* The document as text, in scope. On failure: NULL, and err says why. */
typedef const char *read_fn(const struct document *document, struct error *err);

read_fn read_html, read_text;

/* Its text is JSON, {width, height, data}: a JPEG that a model can be shown, in base64. */
read_fn read_image;

/* Adds the document's parts and notices to the contents. On failure, err says why; ERR_UNAVAILABLE
 * if the machine lacks a program. */
typedef bool parse_fn(const struct document *document, struct contents *contents,
                      struct error *err);

parse_fn parse_csv, parse_docx, parse_pdf, parse_xlsx;

#endif
