#include "cli/net.h"

#include <curl/curl.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"

typedef int socket_fn(int fd, const struct sockaddr *address, socklen_t len);

static const char *bind_host(void)
{
    const char *host = setting_text(SET_BIND_ADDRESS);
    return text_is(host, "localhost") ? "127.0.0.1" : host;
}

static char *with_port(const char *host)
{
    int port = (int)setting_int(SET_PORT);
    return strchr(host, ':') ? strf("[%s]:%d", host, port) : strf("%s:%d", host, port);
}

char *net_listen_address(void)
{
    /* "::" should mean every address, as it does to other servers. */
    return strf("%s%s", with_port(bind_host()), text_is(bind_host(), "::") ? " ipv6only=off" : "");
}

char *net_engine_url(void)
{
    bool everywhere = text_is(bind_host(), "0.0.0.0") || text_is(bind_host(), "::");
    return strf("http://%s", with_port(everywhere ? "127.0.0.1" : bind_host()));
}

static int try_bind(int fd, const struct sockaddr *address, socklen_t len)
{
    const int yes = 1;

    /* As nginx does: connections left over from the last run do not make a port busy. */
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0)
        return -1;
    return bind(fd, address, len);
}

static int try_connect(int fd, const struct sockaddr *address, socklen_t len)
{
    const struct timeval patience = {.tv_sec = 1};

    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0)
        return -1;
    return connect(fd, address, len);
}

/* Applies fn to a new socket for each of the host's addresses, until it works. Returns an errno. */
static int attempt(socket_fn *fn, const char *host, const char *port)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *all = NULL;
    int problem = EADDRNOTAVAIL;

    if (!host || !port || getaddrinfo(host, port, &hints, &all) != 0)
        return problem;
    for (const struct addrinfo *at = all; at && problem && problem != EADDRINUSE;
         at = at->ai_next) {
        int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        problem = fd >= 0 && fn(fd, at->ai_addr, at->ai_addrlen) == 0 ? 0 : errno;
        if (fd >= 0)
            (void)close(fd);
    }
    freeaddrinfo(all);
    return problem;
}

bool net_check_port(struct error *err)
{
    const char *port = strf("%d", (int)setting_int(SET_PORT));
    int problem = attempt(try_bind, bind_host(), port);

    switch (problem) {
    case 0:
        return true;
    case EADDRINUSE:
        return fail(err, ERR_CONFLICT,
                    "Port %s is in use. Stop what is using it, or choose another with --port or "
                    "PORT.",
                    port);
    case EACCES:
        return fail(err, ERR_FORBIDDEN,
                    "This user may not listen on port %s. Choose one above 1023 with --port or "
                    "PORT.",
                    port);
    default:
        return fail(err, ERR_INVALID,
                    "Cannot listen on %s: %s. Set BIND_ADDRESS to one of this machine's addresses.",
                    with_port(bind_host()), strerror(problem));
    }
}

static const char *port_of(const char *url)
{
    CURLU *parts = must(curl_url());
    char *port = NULL;
    const char *copy = NULL;

    if (curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK)
        copy = strf("%s", port);
    curl_free(port);
    curl_url_cleanup(parts);
    return copy;
}

bool net_is_vacant(const char *url)
{
    return attempt(try_bind, address_host(url), port_of(url)) == 0;
}

bool net_answers(const char *url)
{
    return attempt(try_connect, address_host(url), port_of(url)) == 0;
}
