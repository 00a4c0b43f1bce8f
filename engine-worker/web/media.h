/* media.h - which of tadpole-reader's formats a download is in. */
#ifndef TP_MEDIA_H
#define TP_MEDIA_H

#include "lib/base.h"

/* Of a Content-Type header, which may be NULL; in lower case and in scope, or "" if absent. They
 * hold only the characters that such names have, whatever the server sent. */
const char *media_type(const char *header);
const char *media_charset(const char *header);

/* "html" or "text"; NULL if it is binary. The bytes so far decide when the type says nothing. */
const char *media_format(const char *type, const char *bytes);

#endif
