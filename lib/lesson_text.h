/* lesson_text.h - finding the lessons in a debrief, however loosely a model wrote it. */
#ifndef TP_LESSON_TEXT_H
#define TP_LESSON_TEXT_H

#include "lib/json.h"

#define MOST_LESSON_BYTES 300
#define MOST_DEBRIEF_LESSONS 3

/* What agent 99 is shown in place of a lesson. Small models copy it. */
#define LESSON_PLACEHOLDER "one sentence of advice"

/* One line, with no control characters, bold type or comment marks. In scope. */
const char *lesson_tidy(const char *text);

/* The first few, tidied: what follows a label such as "Lesson 2:", the items under a heading such
 * as "Lessons learned", or the "lessons" of a JSON object. Prose alone holds none. */
json_t *lessons_in(const char *debrief);

#endif
