/* docx.h - a Word document, for the docx*.c files. Everything is in scope.
 *
 * docx.c finds the parts of the zip file, docx_styles.c reads those that say what a paragraph is,
 * and docx_story.c writes those that hold text. */
#ifndef TP_DOCX_H
#define TP_DOCX_H

#include "reader/archive.h"

struct docx {
    struct archive *archive;
    json_t *styles;          /* by id: the `val` of each element within, by the element's name */
    json_t *lists, *schemes; /* likewise, with an object for each depth. Lists share schemes */
    size_t unread;           /* pictures, charts and embedded files */
};

/* Takes in styles.xml or numbering.xml. */
MUST_USE bool docx_read_styles(struct docx *docx, const char *part, struct error *err);

/* These take a paragraph's own properties, in the shape of a style. */

/* From 1 to 6; or 0 if it is no heading. */
int docx_heading_level(const struct docx *docx, const json_t *properties);

/* Counts it as its list's next item, and returns its number or bullet as Word shows it, indented
 * and with a space after. "" if it is in no list. */
const char *docx_next_marker(struct docx *docx, const json_t *properties);

/* The body, a header or the footnotes, as Markdown. `links` has addresses by id. On failure: NULL.
 */
const char *docx_story(struct docx *docx, const char *part, const json_t *links, struct error *err);

#endif
