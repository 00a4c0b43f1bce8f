/* read_document.h - the rest of a read_file call, once its action has found that the file needs
 * tadpole-reader. The worker makes the warrant itself, since the call was already let through. */
#ifndef TP_READ_DOCUMENT_H
#define TP_READ_DOCUMENT_H

#include "engine-worker/tools/act.h"

extern const struct performer read_document_performer;

/* In scope. */
json_t *read_document_warrant(const char *format);

#endif
