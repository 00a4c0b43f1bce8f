/* media.h - which of tadpole-reader's formats a download is in. */
#ifndef TP_MEDIA_H
#define TP_MEDIA_H

#include "lib/base.h"

/* Of a Content-Type header, which may be NULL; in lower case and in scope, or "" if absent. They
 * hold only the characters that such names have, whatever the server sent. */
const char *media_type(const char *header);
const char *media_charset(const char *header);

/* Whether a download that starts with these bytes may turn out to be a PDF, DOCX or XLSX file. */
bool media_may_be_packed(const char *type, const char *bytes);

/* NULL if the reader has no format for it. Servers often mistype documents, so their bytes decide;
 * as do any, when the type says nothing. */
const char *media_format(const char *type, const char *bytes, size_t len);

#endif
