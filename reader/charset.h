/* charset.h - bytes in any charset, as text. */
#ifndef TP_CHARSET_H
#define TP_CHARSET_H

#include "reader/reader.h"

/* Goes by a byte order mark, else the sender's word, else the name that the document gives
 * `inside` itself (may be NULL), else a guess. Returns text with LF line ends, in scope; or NULL,
 * with err set, if it is binary. */
const char *charset_decode(const struct document *document, const char *inside, struct error *err);

/* The value that follows `key` and "=" in text, without quotes, in scope; or NULL. */
const char *charset_named(const char *text, const char *key);

/* The name in an XML declaration, in scope; or NULL. */
const char *charset_of_xml(const struct document *document);

#endif
