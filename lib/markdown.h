/* markdown.h - the lines of a Markdown file, each marked as a heading, code or neither. Pure.
 *
 * People leave code fences open. A reader that only toggles would then take the rest of the file
 * for code, so a fence with no believable end stops at the next heading of level 2 or 3. */
#ifndef TP_MARKDOWN_H
#define TP_MARKDOWN_H

#include "lib/base.h"

struct md_line {
    const char *text;
    int level;           /* of a heading, else 0 */
    const char *heading; /* its words */
    bool code;           /* a fence, or inside one */
    const char *closer;  /* the fence that should have followed this line, or NULL */
};

struct markdown {
    struct md_line *lines;
    size_t count;
};

/* Takes text with LF line ends, and leaves out any front matter. In scope. */
struct markdown markdown_read(const char *text);

/* The N of a heading that reads "Step N", whatever signs come before; else -1. */
int64_t markdown_step_number(const struct md_line *line);

#endif
