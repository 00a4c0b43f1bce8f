/* lines.h - splits a byte stream into lines or server-sent events, wherever its reads were cut. */
#ifndef TP_LINES_H
#define TP_LINES_H

#include "lib/buf.h"

/* Gets one line, or one event's data, borrowed for the call. Empty ones are skipped.
 * A server may break off its events to send plain JSON or HTML. That comes as if it were data. */
typedef void lines_fn(void *context, const char *bytes, size_t len);

struct lines {
    bool events; /* server-sent events; otherwise plain lines */
    lines_fn *fn;
    void *context;
    struct buf line, data;
    struct buf event; /* during a call to fn, the event's name if it has one */
    bool after_cr, plain;
};

void lines_init(struct lines *lines, bool events, lines_fn *fn, void *context);
void lines_free(struct lines *lines);

/* False once a line or event has passed the size limit; nothing more is delivered. */
MUST_USE bool lines_feed(struct lines *lines, const char *bytes, size_t len);

/* At a clean end of the stream: delivers what lacks only its final line ends. */
void lines_finish(struct lines *lines);

#endif
