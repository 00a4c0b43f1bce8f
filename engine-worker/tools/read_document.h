/* read_document.h - the rest of a read_file call, once its action has found that the file needs
 * tadpole-reader. */
#ifndef TP_READ_DOCUMENT_H
#define TP_READ_DOCUMENT_H

#include "engine-worker/tools/act.h"

/* Its warrant is {performer, format}. */
#define READ_DOCUMENT "document"

extern const struct performer read_document_performer;

#endif
