/* words.h - the words of a text that are worth searching for. */
#ifndef TP_WORDS_H
#define TP_WORDS_H

#include "lib/json.h"

/* The first `most` different ones, in scope. They hold no ASCII but lower-case letters and digits.
 * The commonest English words are left out, unless there is nothing else. */
json_t *words_to_search(const char *text, size_t most);

#endif
