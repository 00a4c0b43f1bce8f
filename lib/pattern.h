/* pattern.h - regular expressions as JSON Schema has them: JavaScript's, with Unicode, found
 * anywhere in the text. The work on each is bounded. */
#ifndef TP_PATTERN_H
#define TP_PATTERN_H

#include "lib/error.h"

enum pattern_match { PATTERN_ABSENT, PATTERN_FOUND, PATTERN_GAVE_UP };

/* On failure err says what is wrong with it. */
MUST_USE bool pattern_check(const char *pattern, struct error *err);

enum pattern_match pattern_find(const char *pattern, const char *text);

/* Whether the text holds these very words, in any case and any alphabet. */
bool pattern_holds_words(const char *words, const char *text);

#endif
