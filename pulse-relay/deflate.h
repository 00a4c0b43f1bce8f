/* deflate.h - WebSocket's permessage-deflate (RFC 7692), for what the relay sends.
 *
 * Each message is compressed on its own, so one copy serves every client. */
#ifndef TP_DEFLATE_H
#define TP_DEFLATE_H

#include "pulse-relay/audience.h"

/* The answer to a Sec-WebSocket-Extensions header, or NULL if it offers nothing of use. */
const char *deflate_answer(const char *offers);

/* Fills in frame->deflated, unless that is done. False if the frame is better sent as it is. */
bool deflate_frame(struct frame *frame);

#endif
