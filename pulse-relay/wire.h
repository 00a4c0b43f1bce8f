/* wire.h - one socket, whose unsent output is bounded however slowly the other end reads.
 *
 * Nothing here calls back while the owner is calling in. Even a wire that has just been dropped
 * reports its end from the loop, so a fan-out never loses a listener under its feet. */
#ifndef TP_WIRE_H
#define TP_WIRE_H

#include "lib/loop.h"

struct evbuffer;
struct wire;

/* Reading pauses while this much input is waiting. */
#define WIRE_MOST_INPUT (64 * KIB)

/* Each is called in a scope of its own. */
struct wire_events {
    loop_fn *on_input;
    loop_fn *on_drained; /* everything written has gone out */
    loop_fn *on_end;     /* the owner must now call wire_free */
};

/* Takes ownership of fd. Borrows events. */
struct wire *wire_open(int fd, const struct wire_events *events, void *owner);
void wire_free(struct wire *wire);

/* What has arrived. The owner removes what it uses. */
struct evbuffer *wire_input(struct wire *wire);

/* Queues bytes, or drops the wire if its reader is too far behind. Ignored once it is closing. */
void wire_write(struct wire *wire, const void *bytes, size_t len);
void wire_puts(struct wire *wire, const char *text);

/* Whether the wire is open and keeping up. Output that can wait, or be lost, checks this first. */
bool wire_has_room(const struct wire *wire);

/* Whether all output has gone, and none was added in the last `ms`. */
bool wire_idle_for(const struct wire *wire, int64_t ms);

/* Ends the wire in `ms`, unless the deadline is lifted first. */
void wire_set_deadline(struct wire *wire, int64_t ms);
void wire_lift_deadline(struct wire *wire);

/* Ends the wire once its output has gone out, or without waiting for that. */
void wire_finish(struct wire *wire);
void wire_drop(struct wire *wire);

#endif
