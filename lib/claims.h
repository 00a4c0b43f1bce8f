/* claims.h - the files that a text in English says were saved.
 *
 * It goes by the words round each name. What is denied, planned, offered or asked is no claim, nor
 * is a file that something was made from, nor anything in fenced code or a block quote. */
#ifndef TP_CLAIMS_H
#define TP_CLAIMS_H

#include "lib/json.h"

#define MOST_CLAIMS 100

/* [{path, unsure?, changed?}], each path once; in scope. With `unsure` the words would also fit a
 * file that was only there, as in "the summary is in notes.md". With `changed` they speak of an
 * edit, which no earlier write would bear out. */
json_t *claims_of_saving(const char *text);

#endif
