/* procedure.h - finds the steps in a procedure written in Markdown. Pure.
 *
 * The steps are the first of these that the text has:
 *
 *   1. Headings that read "Step N", each with its own subheadings.
 *   2. A numbered list: if it is under a heading such as "Steps", or there is at most one section.
 *   3. Headings of level 2 and 3. One with nothing under it but more headings only names them.
 *   4. The whole text.
 *
 * Whatever is in no step is context for all of them. A guess comes with a warning. */
#ifndef TP_PROCEDURE_H
#define TP_PROCEDURE_H

#include "lib/json.h"

#define MOST_PROCEDURE_STEPS 200

/* {steps: [{title, text}], context, warnings[]} from decoded text. On failure: NULL. */
json_t *procedure_parse(const char *text, struct error *err);

#endif
