#include "fcgi/bus.h"

#include <hiredis.h>
#include <string.h>
#include <sys/time.h>

#include "lib/pack.h"
#include "lib/redis_address.h"
#include "lib/text.h"
#include "lib/topics.h"

#define TIMEOUT_MS 500
#define REST_MS SECOND

void bus_link_close(struct bus_link *link)
{
    if (link->redis)
        redisFree(link->redis);
    link->redis = NULL;
}

static bool sign_in(redisContext *redis, const struct redis_address *address)
{
    redisReply *reply = redisCommand(redis, "AUTH %s %s", address->user, address->password);
    bool welcome = reply && reply->type != REDIS_REPLY_ERROR;

    if (reply)
        freeReplyObject(reply);
    return welcome;
}

static bool dial(struct bus_link *link)
{
    const struct timeval timeout = {.tv_usec = TIMEOUT_MS * 1000L};
    const struct redis_address *address = redis_address();

    link->redis =
        must(*address->socket ? redisConnectUnixWithTimeout(address->socket, timeout)
                              : redisConnectWithTimeout(address->host, address->port, timeout));
    return !link->redis->err && redisSetTimeout(link->redis, timeout) == REDIS_OK &&
           (!*address->password || sign_in(link->redis, address));
}

/* `bytes` is an optional last argument. The caller frees the reply, which may be NULL. */
static redisReply *attempt(struct bus_link *link, const char *verb, const char *name,
                           const char *bytes, size_t len)
{
    const char *words[] = {verb, name, bytes};
    const size_t lengths[] = {strlen(verb), strlen(name), len};
    int64_t start = clock_steady();
    redisReply *reply = NULL;

    if (start < link->rest_until)
        return NULL;
    if (link->redis || dial(link))
        reply = redisCommandArgv(link->redis, bytes ? 3 : 2, words, lengths);
    if (reply)
        return reply;
    bus_link_close(link);
    if (clock_steady() - start >= TIMEOUT_MS / 2)
        link->rest_until = clock_steady() + REST_MS;
    return NULL;
}

/* Only using a connection shows that Redis has restarted since, so that earns a second try. */
static redisReply *command(struct bus_link *link, const char *verb, const char *name,
                           const char *bytes, size_t len)
{
    bool was_connected = link->redis != NULL;
    redisReply *reply = attempt(link, verb, name, bytes, len);

    return reply || !was_connected ? reply : attempt(link, verb, name, bytes, len);
}

static void publish(struct bus_link *link, const char *channel, const char *bytes, size_t len)
{
    redisReply *reply = command(link, "PUBLISH", channel, bytes, len);

    if (reply)
        freeReplyObject(reply);
}

void bus_link_send(struct bus_link *link, const char *channel, const json_t *message)
{
    struct buf packed = BUF(4 * MIB);

    pack_json(&packed, message);
    if (!packed.full)
        publish(link, channel, buf_text(&packed), packed.len);
    buf_free(&packed);
}

void bus_link_tell(struct bus_link *link, const char *channel, const char *type)
{
    bus_link_send(link, channel, OBJECT(KV("type", type)));
}

void bus_link_announce(struct bus_link *link, const json_t *event)
{
    const char *frame = strf("%c%s", FRAME_TEXT, json_text(event));

    publish(link, TOPIC_PREFIX TOPIC_EVENTS, frame, strlen(frame));
}

json_t *bus_link_get(struct bus_link *link, const char *key)
{
    redisReply *reply = command(link, "GET", key, NULL, 0);
    if (!reply)
        return NULL;

    json_t *value = reply->type == REDIS_REPLY_STRING ? json_read(reply->str) : NULL;
    freeReplyObject(reply);
    return value;
}
