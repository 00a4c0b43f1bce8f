/* markdown.h - writes part of a page as Markdown. */
#ifndef TP_MARKDOWN_H
#define TP_MARKDOWN_H

#include "reader/tree.h"

struct style {
    const char *base;    /* for links; may be NULL */
    bool with_furniture; /* see tree.h */
    bool one_line;       /* as in a heading, a link or a cell */
    int depth;
};

#define MOST_MARKDOWN_BYTES (16 * MIB)

/* What is inside a node, in scope. What passes MOST_MARKDOWN_BYTES is cut, with a notice. */
const char *markdown_of(const GumboNode *node, struct style style);

/* In table.c. NULL if the table only lays the page out, or is too wide to be read as one. */
const char *markdown_table(const GumboNode *table, struct style style);

#endif
