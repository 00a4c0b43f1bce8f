/* term.h - printing for people.
 *
 * Text from an agent or the engine passes through term_text or term_line first, so that it cannot
 * move the cursor, retitle the window or write to the clipboard. Strings returned are in scope. */
#ifndef TP_TERM_H
#define TP_TERM_H

#include <stdio.h>

#include "lib/json.h"

/* One line, flushed: an answer on standard output, or a remark on standard error. */
void say(const char *format, ...) PRINTF(1, 2);
void note(const char *format, ...) PRINTF(1, 2);

/* Without escape sequences and control characters, apart from line feeds and tabs. NULL is "". */
char *term_text(const char *text);

/* As term_text, on one line. */
char *term_line(const char *text);

/* As term_line, cut to at most `columns` with an ellipsis. */
const char *term_fit(const char *text, size_t columns);

/* Whether two names differ only in case, in any alphabet. NULL is like nothing. */
bool term_same_name(const char *name, const char *other);

/* JSON text with an escape for each character that could hide or reorder what a person reads. */
char *term_escape(const char *json);

/* Indented JSON on standard output, through term_escape. */
void term_json(const json_t *value);

/* The width of the terminal behind a stream, or 0 if there is none that can move its cursor. */
size_t term_columns(FILE *stream);

enum colour { PLAIN = 0, BOLD = 1, DIM = 2, RED = 31, GREEN = 32, YELLOW = 33, CYAN = 36 };

/* Coloured if the stream is a terminal and NO_COLOR is not set. */
const char *term_paint(FILE *stream, enum colour colour, const char *text);

/* Prints rows of strings in aligned columns on standard output. The first row is the heading. */
void term_table(const json_t *rows);

#define ROW(...) term_row((const char *const[]){__VA_ARGS__, NULL})
json_t *term_row(const char *const *cells);

#endif
