/* document.h - has tadpole-reader turn one file into chunks or text, in the sandbox.
 *
 * The worker never parses a document itself, and the loop never waits for the disk: the file is
 * copied on a thread, and the reader gets only that copy. */
#ifndef TP_DOCUMENT_H
#define TP_DOCUMENT_H

#include "lib/json.h"

#define MOST_DOCUMENT_MIB 64

/* The reader's name for the format that a file's name shows, in any case; NULL if it has none.
 * Safe from any thread. */
const char *document_format(const char *name);

/* "pdf", "docx" or "xlsx" if these bytes, which a NUL follows, look like one; else NULL. Safe from
 * any thread. */
const char *document_sniff(const char *bytes, size_t len);

/* The same, by a name alone. */
const char *document_packed_format(const char *name);

/* A format for an image that is too large for a model. Its text is JSON: see reader/reader.h. */
#define DOCUMENT_IMAGE "image"

/* Whether a name ends as that of such an image does. */
bool document_names_image(const char *name);

/* The path of tadpole-reader, which is installed beside this program. On failure: NULL. */
const char *document_reader(struct error *err);

struct document_job;

/* Called once, from the loop, in a scope, and never from within document_start. The job is gone by
 * then: do not cancel it. The result is
 *
 *   chunks   [{place, text}], in the document's order; none if it is empty. A text has at most
 *            about 1,000 bytes. A place reads like "page 3" or "lines 1-20"
 *   text     instead of chunks, if the plan asked for it: all of it or an excerpt, notices first
 *   next     if an excerpt is not the last: how to ask for more, such as "page 9" or "offset 24570"
 *   extent   with that: how long the document is, such as "120 pages" or "51200 bytes"
 *   file     the bytes that were read, as in lib/handled.h
 *   notices  sentences for a person, on what was left out or may be misread
 *   unread   the numbers of the pages that could not be read, which a notice also names
 *
 * On failure it is NULL, and err has the cause, as a sentence that starts "It ..." and leaves
 * naming the file to the caller. ERR_UNAVAILABLE means that the machine is at fault, not the file:
 * it lacks the sandbox or a program. */
typedef void document_done_fn(void *context, json_t *result, const struct error *err);

struct document_plan {
    const char *format;

    /* The file: these bytes; else this path in this cluster's workspace; else the descriptor. */
    const char *bytes;
    size_t len;
    const char *cluster, *path;
    int fd; /* of a regular file; read from its start. The caller may close it at once */

    bool as_text;
    const char *find;           /* the chunks are the lines that hold this; see lib/matcher.h */
    const json_t *excerpt;      /* {page, offset}, both optional: about 24 KiB of text from there */
    const char *charset, *base; /* of a download: as its server named it, and its address */
    const char *workspace;      /* the cluster whose files it may read, for "query"; or NULL */
    int64_t most_ms;            /* 0 for ten minutes. Scanned pages get three quarters of it */

    document_done_fn *on_done;
    void *context;
};

/* Copies what it needs. On failure: NULL, and err says why. */
struct document_job *document_start(const struct document_plan *plan, struct error *err);

/* Ends the job, with no callback. Accepts NULL. */
void document_cancel(struct document_job *job);

#endif
