/* html.h - builds a page in which other people's text can only be text. */
#ifndef TP_EVIDENCE_HTML_H
#define TP_EVIDENCE_HTML_H

#include "lib/buf.h"
#include "lib/json.h"

/* Escaped for an element or a quoted attribute, in scope. A character that would hide or reorder
 * its neighbours is spelt out. NULL is empty. */
const char *html_text(const char *text);

/* One column of a table. `cell` gives markup; without it the cell is the row's `member`, as text.
 */
struct column {
    const char *title;
    const char *member;
    const char *(*cell)(const json_t *row);
    const char *style; /* a class, or NULL */
};

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})

/* A section with a heading, a paragraph of markup if `about` is given, and a table. It says how
 * many rows it leaves out, if there are very many, and is itself left out if there are none. */
void html_table(struct buf *page, const char *title, const char *about,
                const struct column *columns, const json_t *rows);

#endif
