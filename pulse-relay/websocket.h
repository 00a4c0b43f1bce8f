/* websocket.h - the server's side of RFC 6455, over a wire. Pings and closes are answered. The
 * client's other messages go to its talk, or are discarded if it has none. */
#ifndef TP_WEBSOCKET_H
#define TP_WEBSOCKET_H

#include "pulse-relay/audience.h"
#include "pulse-relay/head.h"
#include "pulse-relay/talk.h"

struct websocket;

/* Whether the head is a good handshake. If not, the client has been refused. */
MUST_USE bool websocket_check(struct wire *wire, const struct head *head);

/* Answers a checked handshake. Borrows the wire, and the talk if there is one, until
 * websocket_free, which accepts NULL. */
struct websocket *websocket_open(struct wire *wire, const struct head *head, struct talk *talk);
void websocket_free(struct websocket *websocket);

/* Consumes the wire's input. Finishes the wire if the client closes or breaks the protocol. */
void websocket_read(struct websocket *websocket);

void websocket_send(struct websocket *websocket, struct frame *frame);
void websocket_ping(struct websocket *websocket);

/* Closes it normally, and finishes the wire. */
void websocket_finish(struct websocket *websocket);

/* Tells the client that the server is going away, and finishes the wire. */
void websocket_leave(struct websocket *websocket);

#endif
