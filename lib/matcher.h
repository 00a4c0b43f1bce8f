/* matcher.h - finds the lines that hold a query, in any case. A program that uses it links PCRE2.
 *
 * Models mean "C++" or "$5 (net)" literally as often as they mean a pattern, so a line matches if
 * it does either way. Queries and lines must be valid UTF-8. */
#ifndef TP_MATCHER_H
#define TP_MATCHER_H

#include <stdbool.h>

struct matcher;

/* The caller frees it. */
struct matcher *matcher_new(const char *query);
void matcher_free(struct matcher *matcher);

/* The part of the line round its first match, in scope; or NULL. */
const char *matcher_find(struct matcher *matcher, const char *line);

/* Whether a line was too hard for the pattern, or matching has gone on for too long. */
bool matcher_gave_up(struct matcher *matcher);

#endif
