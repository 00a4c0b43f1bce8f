/* question.h - tells a simple question from work, by its words alone. Pure, and English only.
 *
 * A wrong "no" costs a little time, and a wrong "yes" a poor answer, so doubt means no. */
#ifndef TP_QUESTION_H
#define TP_QUESTION_H

#include "lib/base.h"

/* One short question that needs no files, no news and no work. */
bool question_is_simple(const char *text);

/* One short question that may be about the engine: its budgets, agents or missions. */
bool question_is_about_engine(const char *text);

#endif
