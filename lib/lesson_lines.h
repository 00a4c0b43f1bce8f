/* lesson_lines.h - lessons as lines of LONG_TERM_MEMORY.md, among whatever a person has written.
 *
 *     - Check the totals before you report them. <!-- lesson 5f3a09c2 -->
 *
 * A line with no mark, or the mark of an unknown lesson, is the person's and is never changed.
 * Text has LF line ends. All results are in scope. */
#ifndef TP_LESSON_LINES_H
#define TP_LESSON_LINES_H

#include "lib/json.h"

#define LESSON_ID_BYTES 4

/* The ids in a text's marks. */
json_t *lesson_lines_ids(const char *text);

/* Brings a file's text and some lessons into step, and returns the new text.
 *
 * A lesson is {id, text, active, filed, reverted}, where `filed` is what its line said when the two
 * were last in step. So a line that differs from that was changed by a person, and the lesson
 * follows it: its `text` and `active` are updated, and `by_hand` is set to "reworded", "removed" or
 * "restored". Otherwise the line follows the lesson. Doing this again changes nothing. */
const char *lesson_lines_merge(const char *text, json_t *lessons);

/* The text as a model is shown it. */
const char *lesson_lines_unmarked(const char *text);

/* The lines that have words and are none of these lessons', without bullets or marks. */
json_t *lesson_lines_others(const char *text, const json_t *ids);

#endif
