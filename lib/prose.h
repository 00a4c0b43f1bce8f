/* prose.h - small questions about a model's Markdown, for finding its claims and its citations. */
#ifndef TP_LIB_PROSE_H
#define TP_LIB_PROSE_H

#include "lib/json.h"

/* Its lines, with an empty one in place of each line of fenced code. In scope. */
json_t *prose_lines(const char *text);

/* With ASCII letters in lower case; in scope. */
char *prose_lower(const char *text);

/* Whether a word is in a list that has a space on both sides of each. */
bool prose_among(const char *word, const char *list);

/* Whether a word reads as a file's name or path, by its ending. */
bool prose_is_file(const char *word);

/* A quick look, which spares most texts a closer one. */
bool prose_may_name_a_file(const char *text);

/* The length of whichever of these strings, which end with NULL, the text starts with; or 0. */
size_t prose_starts(const char *text, const char *const *strings);

/* Whether a path that a model gave can mean this one. It may leave out folders, or the words before
 * a space, or begin where the workspace does. Case does not count. */
bool prose_means_path(const char *given, const char *path);

#endif
