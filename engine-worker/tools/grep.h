/* grep.h - grep_search. Its action searches the text files. If it meets documents, an act goes on
 * to have tadpole-reader search those, one at a time.
 *
 * What is known so far is a `search`, which is also the act's warrant: {hits, bytes, more, notes,
 * files, documents: [{path, format}]}. The notes name the files that were not searched whole, and
 * `files` are those with hits, as in lib/handled.h. */
#ifndef TP_GREP_H
#define TP_GREP_H

#include "engine-worker/tools/act.h"

#define GREP_DOCUMENTS "grep"

/* Call these in the search's own scope. A hit that does not fit sets `more`. */
void grep_add_hit(json_t *search, const char *hit);
void grep_add_note(json_t *search, const char *path, const char *note);

/* The tool's result, in scope. */
const char *grep_report(const json_t *search);

extern const struct performer grep_performer;

#endif
