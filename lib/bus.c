#include "lib/bus.h"

#include <async.h>
#include <event2/event.h>
#include <hiredis.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* The adapter needs the headers above. */
#include <adapters/libevent.h>

#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/pack.h"
#include "lib/redis_address.h"
#include "lib/resolver.h"
#include "lib/text.h"

#define FIRST_RETRY_MS 5
#define LAST_RETRY_MS 200
#define BATCH_BYTES MIB
#define DEAD_LINE_MS 5000
#define COMPLAIN_EVERY_MS MINUTE

struct subscription {
    struct bus *bus;
    char *name;
    bus_message_fn *on_message;
    bus_bytes_fn *on_bytes;
    struct subscription *next;
};

struct batch {
    char *channel;
    struct buf bytes;
    struct batch *prev, *next;
};

struct bus {
    redisAsyncContext *speaker, *listener; /* NULL while down */
    struct subscription *subscriptions;
    int unconfirmed; /* subscriptions that Redis has yet to confirm */
    struct batch *batches;
    struct timer *reconnect, *flush;
    int64_t retry_ms;
    int64_t quiet_until; /* 0 unless the log's last word on Redis is a complaint */
    bool refused;
    void (*on_ready)(void *context);
    void *context;
};

static void retry_later(struct bus *bus)
{
    timer_after(bus->reconnect, bus->retry_ms);
    bus->retry_ms = min64(bus->retry_ms * 2, LAST_RETRY_MS);
}

/* The supervisor reports on the data folder's own Redis. */
static void complain(struct bus *bus, const char *why)
{
    SCOPE;
    bool refused = text_starts(why, "WRONGPASS") || text_starts(why, "NOAUTH") ||
                   text_starts(why, "NOPERM") || text_starts(why, "DENIED");
    bool is_news = (refused && !bus->refused) || clock_steady() >= bus->quiet_until;

    bus->refused = bus->refused || refused;
    if (!is_news || redis_address()->own)
        return;
    bus->quiet_until = clock_steady() + COMPLAIN_EVERY_MS;
    if (refused)
        log_error("Redis at %s refused the user \"%s\" (%s). Check REDIS_URL against Redis's ACL.",
                  redis_address()->shown, redis_address()->user, why);
    else
        log_warn("Redis at %s cannot be reached (%s). Trying again until it can.",
                 redis_address()->shown, why);
}

static void on_reply(redisAsyncContext *redis, void *heard, UNUSED void *context)
{
    const redisReply *reply = heard;

    if (reply && reply->type == REDIS_REPLY_ERROR && redis->data)
        complain(redis->data, reply->str);
}

/* hiredis frees the context after this. */
static void on_down(const redisAsyncContext *redis, UNUSED int status)
{
    struct bus *bus = redis->data;

    if (!bus)
        return;
    if (redis == bus->speaker)
        bus->speaker = NULL;
    if (redis == bus->listener)
        bus->listener = NULL;
    complain(bus, text_or(redis->errstr, "It hung up"));
    retry_later(bus);
}

static void on_connect(const redisAsyncContext *redis, int status)
{
    if (status != REDIS_OK)
        on_down(redis, status);
}

static void hang_up(redisAsyncContext **redis)
{
    if (*redis) {
        (*redis)->data = NULL;
        redisAsyncFree(*redis);
    }
    *redis = NULL;
}

/* A listener sends nothing, so it would never learn that the other end has gone. */
static void watch_line(int fd)
{
    const int one = 1;
    const int dead_ms = DEAD_LINE_MS;

    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &one, sizeof one);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &one, sizeof one);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &one, sizeof one);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &dead_ms, sizeof dead_ms);
}

static bool sign_in(redisAsyncContext *redis, const struct redis_address *address)
{
    return !*address->password || redisAsyncCommand(redis, on_reply, NULL, "AUTH %s %s",
                                                    address->user, address->password) == REDIS_OK;
}

/* `ip` is NULL for a socket. */
static redisAsyncContext *dial(struct bus *bus, const char *ip)
{
    const struct redis_address *address = redis_address();
    redisAsyncContext *redis =
        must(ip ? redisAsyncConnect(ip, address->port) : redisAsyncConnectUnix(address->socket));

    if (redis->err)
        complain(bus, redis->errstr);
    else if (ip)
        watch_line(redis->c.fd);

    if (redis->err || redisLibeventAttach(redis, loop_base()) != REDIS_OK ||
        redisAsyncSetConnectCallback(redis, on_connect) != REDIS_OK ||
        redisAsyncSetDisconnectCallback(redis, on_down) != REDIS_OK || !sign_in(redis, address))
        hang_up(&redis);
    else
        redis->data = bus;
    return redis;
}

static void deliver(const struct subscription *to, const char *channel, const redisReply *payload)
{
    if (to->on_bytes) {
        to->on_bytes(to->bus->context, channel, payload->str, payload->len);
        return;
    }
    json_t *messages = unpack_json(payload->str, payload->len);
    if (!messages)
        log_warn("ignored a broken message on %s", channel);
    EACH (message, messages) {
        SCOPE;
        to->on_message(to->bus->context, message);
    }
}

/* Replies are [subscribe, name, count], [message, channel, payload] or
 * [pmessage, pattern, channel, payload]. */
static void on_heard(redisAsyncContext *redis, void *heard, void *context)
{
    const redisReply *reply = heard;
    const struct subscription *subscription = context;
    SCOPE;

    on_reply(redis, heard, NULL);
    if (!reply || reply->type != REDIS_REPLY_ARRAY || reply->elements < 3)
        return;

    struct bus *bus = subscription->bus;
    const redisReply *last = reply->element[reply->elements - 1];
    if (last->type == REDIS_REPLY_STRING) {
        deliver(subscription, reply->element[reply->elements - 2]->str, last);
    } else if (--bus->unconfirmed == 0) {
        if (bus->quiet_until)
            log_info("Connected to Redis at %s.", redis_address()->shown);
        bus->quiet_until = 0;
        bus->refused = false;
        bus->retry_ms = FIRST_RETRY_MS;
        bus->on_ready(bus->context);
    }
}

/* False if it is too soon to dial, and then the timer is set. */
static bool find_redis(struct bus *bus, const char **ip)
{
    struct error err;

    if (*redis_address()->socket)
        return true;

    enum resolution result = resolver_ask(redis_address()->host, ip, &err);
    if (result == RESOLVING) {
        timer_after(bus->reconnect, FIRST_RETRY_MS);
    } else if (result == UNRESOLVED) {
        complain(bus, err.detail);
        timer_after(bus->reconnect, SECOND);
    }
    return result == RESOLVED;
}

/* Both connections are remade together, so that on_ready means both work. */
static void reconnect(void *context)
{
    struct bus *bus = context;
    struct subscription *subscription;
    const char *ip = NULL;

    hang_up(&bus->speaker);
    hang_up(&bus->listener);
    if (!find_redis(bus, &ip))
        return;
    bus->speaker = dial(bus, ip);
    bus->listener = bus->speaker ? dial(bus, ip) : NULL;
    bus->unconfirmed = 0;

    bool ok = bus->listener != NULL;
    LL_FOREACH (bus->subscriptions, subscription) {
        ok = ok && redisAsyncCommand(bus->listener, on_heard, subscription,
                                     subscription->on_bytes ? "PSUBSCRIBE %s*" : "SUBSCRIBE %s",
                                     subscription->name) == REDIS_OK;
        bus->unconfirmed++;
    }
    if (!ok)
        retry_later(bus);
}

void bus_redial(struct bus *bus)
{
    timer_soon(bus->reconnect);
}

bool bus_is_refused(const struct bus *bus)
{
    return bus->refused;
}

static void on_flush(void *context)
{
    bus_flush(context);
}

struct bus *bus_open(void (*on_ready)(void *context), void *context)
{
    struct bus *bus = xalloc(sizeof *bus);

    *bus = (struct bus){.on_ready = on_ready, .context = context, .retry_ms = FIRST_RETRY_MS};
    bus->reconnect = timer_new(reconnect, bus);
    bus->flush = timer_new(on_flush, bus);
    timer_soon(bus->reconnect);
    return bus;
}

void bus_close(struct bus *bus)
{
    bus_flush(bus);
    hang_up(&bus->speaker);
    hang_up(&bus->listener);
    while (bus->subscriptions) {
        struct subscription *subscription = bus->subscriptions;
        bus->subscriptions = subscription->next;
        free(subscription->name);
        free(subscription);
    }
    timer_free(bus->reconnect);
    timer_free(bus->flush);
    free(bus);
}

static struct subscription *subscribe(struct bus *bus, const char *name)
{
    struct subscription *subscription = xalloc(sizeof *subscription);

    subscription->bus = bus;
    subscription->name = xstrdup(name);
    LL_PREPEND(bus->subscriptions, subscription);
    return subscription;
}

void bus_listen(struct bus *bus, const char *channel, bus_message_fn *fn)
{
    subscribe(bus, channel)->on_message = fn;
}

void bus_listen_prefix(struct bus *bus, const char *prefix, bus_bytes_fn *fn)
{
    subscribe(bus, prefix)->on_bytes = fn;
}

/* A frozen Redis takes nothing. Dropping is allowed; growing without end is not. */
static bool can_speak(const struct bus *bus)
{
    return bus->speaker && sdslen(bus->speaker->c.obuf) < MOST_MESSAGE_BYTES;
}

void bus_publish(struct bus *bus, const char *channel, const void *bytes, size_t len)
{
    if (can_speak(bus))
        (void)redisAsyncCommand(bus->speaker, on_reply, NULL, "PUBLISH %s %b", channel, bytes, len);
}

void bus_set(struct bus *bus, const char *key, const char *value, int seconds)
{
    if (can_speak(bus))
        (void)redisAsyncCommand(bus->speaker, on_reply, NULL, "SET %s %s EX %d", key, value,
                                seconds);
}

static void publish_batch(struct bus *bus, struct batch *batch)
{
    if (batch->bytes.full)
        log_error("dropped a message of over %zu bytes for %s", MOST_MESSAGE_BYTES, batch->channel);
    else
        bus_publish(bus, batch->channel, batch->bytes.data, batch->bytes.len);
    DL_DELETE(bus->batches, batch);
    buf_free(&batch->bytes);
    free(batch->channel);
    free(batch);
}

static struct batch *batch_for(struct bus *bus, const char *channel)
{
    struct batch *batch = bus->batches;

    while (batch && !text_is(batch->channel, channel))
        batch = batch->next;
    if (!batch) {
        batch = xalloc(sizeof *batch);
        batch->channel = xstrdup(channel);
        batch->bytes = BUF(MOST_MESSAGE_BYTES);
        DL_APPEND(bus->batches, batch);
        timer_soon(bus->flush);
    }
    return batch;
}

static void publish_if_full(struct bus *bus, struct batch *batch)
{
    if (batch->bytes.len >= BATCH_BYTES || batch->bytes.full)
        publish_batch(bus, batch);
}

void bus_send(struct bus *bus, const char *channel, const json_t *message)
{
    struct batch *batch = batch_for(bus, channel);

    pack_json(&batch->bytes, message);
    publish_if_full(bus, batch);
}

void bus_send_packed(struct bus *bus, const char *channel, const struct buf *message)
{
    struct batch *batch = batch_for(bus, channel);

    buf_add(&batch->bytes, message->data, message->len);
    batch->bytes.full = batch->bytes.full || message->full;
    publish_if_full(bus, batch);
}

void bus_flush(struct bus *bus)
{
    while (bus->batches)
        publish_batch(bus, bus->batches);
    if (bus->speaker && (bus->speaker->c.flags & REDIS_CONNECTED))
        redisAsyncHandleWrite(bus->speaker);
}
