/* citing.h - the citations in a model's text: each a quote, with the source that it is put down to.
 *
 *   "quote" (source)    "quote" [source]    "quote" — source    "quote" [1], with a line for [1]
 *   source says "quote"    | "quote" | source |    {"quote": ..., "source": ...}
 *   > quote
 *   > — source */
#ifndef TP_CITING_H
#define TP_CITING_H

#include "lib/json.h"

#define MOST_CITATIONS 200

/* What a task with `cite` tells its agents. */
#define CITING_NOTE                                                                                \
    "Support each key fact with words copied exactly from what you read. Put them in double "      \
    "quotes, followed by the file's path or the page's address in parentheses. Every quote is "    \
    "checked against its source."

/* [{quote, source, names}], in order and each once; in scope. `names` are the files and addresses
 * in `source`, which has none if it is a title or an author. It stops at one over the most. */
json_t *citations_in(const char *text);

#endif
