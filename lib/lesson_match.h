/* lesson_match.h - whether two lessons say the same thing, judged by their words.
 *
 * A wrong merge loses a lesson, and a missed one only costs a line, so doubt keeps two apart. They
 * are the same if they share most of their words, once endings and common synonyms are levelled,
 * and none of these holds:
 *
 *   1. One forbids what the other asks for.
 *   2. They put things in opposite orders: "A before B" and "A after B", or "A to B" and "B to A".
 *   3. One has a number, a file's or tool's name, or a word such as "only" that the other lacks.
 *   4. Each has a word of its own in the same place, as in "metric units" and "imperial units". */
#ifndef TP_LESSON_MATCH_H
#define TP_LESSON_MATCH_H

#include "lib/base.h"

struct gist;

/* In scope. */
const struct gist *gist_of(const char *text);

bool gists_agree(const struct gist *one, const struct gist *other);

#endif
