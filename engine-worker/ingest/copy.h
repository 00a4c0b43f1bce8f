/* copy.h - a document's bytes in a sealed file in memory, which is all that its reader is given.
 * Handed the file itself, a reader that the document had taken over could reopen it to write. */
#ifndef TP_INGEST_COPY_H
#define TP_INGEST_COPY_H

#include "engine-worker/ingest/document.h"
#include "engine-worker/tools/aside.h"

/* Starts filling a new copy from the plan's file, and sets *copy, which the caller closes unless it
 * is -1. on_done gets the file as in lib/handled.h, or {error, kind}. On failure: NULL. */
struct aside *copy_start(const struct document_plan *plan, int *copy, aside_done_fn *on_done,
                         void *context, struct error *err);

#endif
