/* contents.h - what a document says, whatever its format: parts of Markdown, each with its place.
 * Everything is in scope. */
#ifndef TP_CONTENTS_H
#define TP_CONTENTS_H

#include <stdio.h>

#include "lib/buf.h"
#include "lib/json.h"

#define MOST_CONTENTS_MIB 32

/* A page, a sheet, or the whole document. */
struct part {
    const char *name; /* such as "page 3"; NULL for a whole document */
    const char *text;
    const json_t *numbers; /* each line's number in its file, or 0; NULL to count from 1 */
    const char *remark;    /* such as "blank"; may be NULL */
    struct part *next;
};

/* What a place counts within a part. */
enum counting { COUNT_NOTHING, COUNT_LINES, COUNT_ROWS, COUNT_PARAGRAPHS };

struct contents {
    struct part *first, *last;
    size_t bytes;
    enum counting counting;
    bool headings; /* whether a line that looks like a heading is one */
    json_t *notices, *unread;
    size_t pages, next_page; /* of a PDF: how many it has, and the first left for later, or 0 */
};

struct contents contents_new(void);

/* Borrows the part's members. False once there is too much text. */
MUST_USE bool contents_add(struct contents *contents, struct part part, struct error *err);

MUST_USE bool contents_too_large(struct error *err);

/* Adds text on one line, with its bars escaped. */
void contents_cell(struct buf *out, const char *text);

/* Adds a line of a Markdown table: `width` cells, from an array of strings that may be shorter. */
void contents_row(struct buf *out, const json_t *cells, size_t width);

/* Adds the line that follows a table's header. */
void contents_rule(struct buf *out, size_t width);

/* The notices, in brackets; each part, under a mark such as "[Page 3]"; and both together. */
const char *contents_notices(const struct contents *contents);
const char *contents_text(const struct contents *contents);
void contents_print(const struct contents *contents, FILE *out);

#endif
