/* talk.h - copies a client's messages to the channel that its topic's producer has named.
 *
 * The channel is bounded: a client that sends more than a steady rate, beyond a short burst, is
 * refused. What it sends before the producer has named a channel is discarded. */
#ifndef TP_TALK_H
#define TP_TALK_H

#include "pulse-relay/audience.h"

#define TALK_TOO_FAST "More than 128 KiB or 128 messages a second were sent."

struct talk;

/* Borrows the bus until talk_end. */
struct talk *talk_open(struct bus *bus, const char *topic);

/* Takes in a FRAME_REPLY_TO. */
void talk_aim(struct talk *talk, const struct frame *frame);

/* False if the client has sent too much. */
MUST_USE bool talk_pass(struct talk *talk, bool binary, const char *bytes, size_t len);

/* Tells the producer that the client has gone, and frees it. Accepts NULL. */
void talk_end(struct talk *talk);

#endif
