/* bus.h - Redis, from an event loop. One connection to speak and one to listen; both come back by
 * themselves (see redis_address.h). What is sent while Redis is away is dropped: see messages.h. */
#ifndef TP_BUS_H
#define TP_BUS_H

#include "lib/buf.h"
#include "lib/json.h"
#include "lib/messages.h"

struct bus;

/* Called in a scope of their own, which owns their arguments. */
typedef void bus_message_fn(void *context, json_t *message);
typedef void bus_bytes_fn(void *context, const char *channel, const char *bytes, size_t len);

/* on_ready runs each time the bus becomes able to both send and hear. */
struct bus *bus_open(void (*on_ready)(void *context), void *context);
void bus_close(struct bus *bus);

/* Connects afresh: for a caller whose answers have stopped, as a tunnel can hide a broken line. */
void bus_redial(struct bus *bus);

/* Whether Redis has turned down the password or a command since the bus was last ready. That is
 * in the log, with why. */
bool bus_is_refused(const struct bus *bus);

/* Call these before the loop runs. They copy the name. */
void bus_listen(struct bus *bus, const char *channel, bus_message_fn *fn);
void bus_listen_prefix(struct bus *bus, const char *prefix, bus_bytes_fn *fn);

/* Queues a message. All that is queued for a channel in one pass of the loop goes out together. */
void bus_send(struct bus *bus, const char *channel, const json_t *message);

/* The same for one that pack_json has written, for a sender that keeps it to send again. */
#define MOST_MESSAGE_BYTES (64 * MIB)
void bus_send_packed(struct bus *bus, const char *channel, const struct buf *message);

/* Publishes bytes as they are, ahead of queued messages. */
void bus_publish(struct bus *bus, const char *channel, const void *bytes, size_t len);

/* Sets a key that expires. */
void bus_set(struct bus *bus, const char *key, const char *value, int seconds);

/* Writes what is queued now, as far as the socket takes it. */
void bus_flush(struct bus *bus);

#endif
