/* socket.h - a WebSocket to a provider, through the one door.
 *
 * egress.c makes the connection, so privacy, proxies, TLS and keys are as for any request. Debian's
 * libcurl speaks no WebSocket, so wslay does the framing. Every callback comes from the loop, in a
 * scope, and none while the owner is calling in. */
#ifndef TP_EGRESS_SOCKET_H
#define TP_EGRESS_SOCKET_H

#include "engine-worker/egress/egress.h"

struct egress_socket;

#define SOCKET_OPENED 101

struct socket_events {
    void (*on_open)(void *context);

    /* Text or binary, with the route's secrets blanked out. */
    void (*on_message)(void *context, const char *text);

    /* The last call; the owner still frees the socket. With the status SOCKET_OPENED, the outcome's
     * body is the reason that the server gave, and its failure is set if it did not say goodbye. */
    void (*on_close)(void *context, const struct egress_outcome *outcome);
};

/* Borrows events. On failure: NULL, as for egress_start. */
struct egress_socket *socket_open(const json_t *route, const char *path, bool (*may_send)(void),
                                  const struct socket_events *events, void *context,
                                  struct error *err);

/* Queues a text message. The socket closes if the server falls far behind. */
void socket_send(struct egress_socket *socket, const char *text);

/* Hangs up, and calls nothing more. Accepts NULL, and may be called from a callback. */
void socket_free(struct egress_socket *socket);

#endif
