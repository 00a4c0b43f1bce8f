/* bus.h - Redis, from a thread that may block briefly. Each thread has its own link.
 *
 * The store is the truth and the keeper also looks by itself, so nothing here reports a failure:
 * while Redis is away, what is sent is dropped. */
#ifndef TP_FCGI_BUS_H
#define TP_FCGI_BUS_H

#include "lib/json.h"

/* All zeroes is a link that has yet to connect. */
struct bus_link {
    struct redisContext *redis;
    int64_t rest_until; /* after a time-out, so that a stuck Redis does not slow every request */
};

void bus_link_close(struct bus_link *link);

/* Sends a message that is only a type; see lib/messages.h. */
void bus_link_tell(struct bus_link *link, const char *channel, const char *type);

/* Sends a whole message. */
void bus_link_send(struct bus_link *link, const char *channel, const json_t *message);

/* Sends an event to the WebSocket clients. */
void bus_link_announce(struct bus_link *link, const json_t *event);

/* A key's value as JSON, in scope. NULL if it is absent or Redis is away. */
json_t *bus_link_get(struct bus_link *link, const char *key);

#endif
