#include "lib/redis_address.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "lib/layout.h"
#include "lib/settings.h"
#include "lib/text.h"

#define DEFAULT_PORT 6379
#define KEEP(field, text) keep(field, sizeof(field), text)

static bool keep(char *field, size_t size, const char *text)
{
    return text && (size_t)snprintf(field, size, "%s", text) < size;
}

static bool unusable(struct error *err, const char *why)
{
    return fail(err, ERR_INVALID,
                "REDIS_URL %s. Set it like redis://user:password@host:6379 or unix:///path.", why);
}

static bool parse_login(const char *login, struct redis_address *address)
{
    size_t user_len = strcspn(login, ":");

    /* As redis-cli reads it: a lone word is the password. */
    if (!login[user_len])
        return KEEP(address->password, text_url_decode(login, user_len, false));

    const char *password = login + user_len + 1;
    return (!user_len || KEEP(address->user, text_url_decode(login, user_len, false))) &&
           KEEP(address->password, text_url_decode(password, strlen(password), false));
}

static bool parse_host(const char *place, struct redis_address *address, struct error *err)
{
    const char *database = place + strcspn(place, "/?#");
    const char *server = text_copy(place, (size_t)(database - place));
    bool bracketed = *server == '[' && strchr(server, ']');
    size_t host_len = strcspn(server + bracketed, bracketed ? "]" : ":");
    const char *after = server + host_len + (bracketed ? 2 : 0);
    int64_t port = DEFAULT_PORT;

    if (!host_len || strpbrk(server, " \t") ||
        !KEEP(address->host, text_copy(server + bracketed, host_len)))
        return unusable(err, "names no host");
    if (*after && (*after != ':' || !text_to_int(after + 1, &port) || port < 1 || port > 65535))
        return unusable(err, "has a port that is not a number from 1 to 65535");
    if (*database && !text_is(database, "/") && !text_is(database, "/0"))
        return unusable(err, "has more after the port. Redis's numbered databases share their "
                             "channels, so each engine needs a Redis of its own");
    if (!*address->password)
        return unusable(err, "has no password, and anyone who reaches Redis could command agents");
    address->port = (int)port;
    (void)KEEP(address->shown, *after ? server : strf("%s:%d", server, DEFAULT_PORT));
    return true;
}

bool redis_address_parse(const char *url, struct redis_address *address, struct error *err)
{
    *address = (struct redis_address){.own = !url, .user = "default"};
    if (!url)
        return KEEP(address->socket, LAYOUT_REDIS_SOCKET) && KEEP(address->shown, address->socket);
    if (text_starts(url, "rediss://"))
        return fail(err, ERR_INVALID,
                    "REDIS_URL asks for TLS, which takes a tunnel such as socat. Point "
                    "REDIS_URL at the tunnel, as docs/scaling.md shows.");

    bool tcp = text_starts(url, "redis://");
    if (!tcp && !text_starts(url, "unix://"))
        return unusable(err, "is not an address of Redis");

    const char *rest = strstr(url, "://") + 3;
    const char *at = *rest == '/' ? NULL : strrchr(rest, '@');
    const char *place = at ? at + 1 : rest;
    if (at && !parse_login(text_copy(rest, (size_t)(at - rest)), address))
        return unusable(err, "has a user or password that is too long, or a % that is not "
                             "written as %25");
    if (tcp)
        return parse_host(place, address, err);
    return (*place == '/' && KEEP(address->socket, place) && KEEP(address->shown, place)) ||
           unusable(err, "needs a socket's whole path, of under 108 bytes");
}

static struct redis_address configured;

static void configure(void)
{
    struct error err;

    if (!redis_address_parse(setting_text(SET_REDIS_URL), &configured, &err))
        fatal("REDIS_URL was read before it was checked");
}

const struct redis_address *redis_address(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (pthread_once(&once, configure) != 0)
        fatal("cannot read REDIS_URL");
    return &configured;
}
