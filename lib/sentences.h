/* sentences.h - cuts an answer into what is to be read aloud, a piece at a time. */
#ifndef TP_SENTENCES_H
#define TP_SENTENCES_H

#include "lib/json.h"

#define MOST_SENTENCE_BYTES 300

/* An array of strings, in scope. Markdown's marks and links' addresses are left out, and so is a
 * piece with no word in it. A long sentence is cut at a comma or a space. */
json_t *sentences_of(const char *text);

#endif
