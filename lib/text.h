/* text.h - strings. "Text" is valid UTF-8 with no NUL inside.
 *
 * Every char * returned here is in scope (see arena.h). */
#ifndef TP_TEXT_H
#define TP_TEXT_H

#include "lib/base.h"

char *strf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
char *text_copy(const char *bytes, size_t len) __attribute__((returns_nonnull));

/* These accept NULL, which equals nothing and is blank. */
bool text_is(const char *text, const char *other);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_blank(const char *text);

/* text, unless it is NULL or empty. */
const char *text_or(const char *text, const char *otherwise);

char *text_trim(const char *text);

/* Parses all of text as a decimal integer. */
MUST_USE bool text_to_int(const char *text, int64_t *out);

/* How many leading bytes are text. */
size_t text_valid_prefix(const char *bytes, size_t len);

/* Replaces whatever is not text with U+FFFD. */
char *text_repair(const char *bytes, size_t len);

/* The longest length up to `most` that does not split a character. */
size_t text_boundary(const char *text, size_t most);

/* The same, but it ends after a line if there is one in its second half. */
size_t text_page(const char *text, size_t most);

/* At most `most` bytes of text, then an ellipsis if that is not all of it. */
const char *text_clip(const char *text, size_t most);

/* Reads a file as people save them: UTF-8 with or without a byte order mark, UTF-16 or
 * Windows-1252, with any line ends. Returns text with LF line ends, or NULL if it is binary. */
char *text_decode(const char *bytes, size_t len);

/* Percent-encoding. Encoding leaves alone the unreserved characters and those in `keep`.
 * Decoding returns NULL for a broken escape or a result that is not text. */
char *text_url_encode(const char *text, const char *keep);
char *text_url_decode(const char *bytes, size_t len, bool plus_is_space);

#endif
