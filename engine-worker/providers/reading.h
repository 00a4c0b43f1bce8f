/* reading.h - turns what a provider sends back for one request into a record. It does no I/O. */
#ifndef TP_READING_H
#define TP_READING_H

#include "engine-worker/egress/egress.h"
#include "engine-worker/providers/prose.h"
#include "engine-worker/providers/protocol.h"
#include "lib/lines.h"

typedef void reading_text_fn(void *context, const char *delta);

/* It must not move between reading_init and reading_free. Others may only read `reply`. */
struct reading {
    const struct protocol *protocol;
    struct lines lines;
    struct reply reply;
    struct prose prose;
    reading_text_fn *on_text;
    void *context;
    bool constrained;
    bool has_renamed; /* some tool is declared under another name than its own */
    int64_t failures, input_bound, max_output; /* the ask's */
    char *who, *host;
    char *tools, *sent; /* JSON */
    char *results;      /* see written.h */
};

/* Copies what it needs of the request. on_text gets the answer as it comes. */
void reading_init(struct reading *reading, const struct ask *ask, const json_t *route,
                  const json_t *body, reading_text_fn *on_text, void *context);
void reading_free(struct reading *reading);

/* Takes in more of a 2xx reply. False once there is no point in reading on. */
MUST_USE bool reading_feed(struct reading *reading, const char *bytes, size_t len);

/* The model_reply or model_error, once the request has ended. */
json_t *reading_record(struct reading *reading, const struct egress_outcome *outcome);

/* The model_error for a call that was given up before it was sent: because of how another request
 * ended, or for a reason. */
json_t *reading_prevented(const struct reading *reading, const struct egress_outcome *other);
json_t *reading_unsent(const struct reading *reading, const char *reason, bool blocked);

#endif
