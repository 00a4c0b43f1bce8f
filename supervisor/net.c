#include "supervisor/net.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"

typedef int socket_fn(int fd, const struct sockaddr *address, socklen_t len);

/* With TLS, what is not encrypted stays on this machine. */
static const char *bind_host(bool tls)
{
    const char *host = setting_text(SET_BIND_ADDRESS);
    bool stays_here = !tls && setting_is_set(SET_TLS_CERT);

    return stays_here || text_is(host, "localhost") ? "127.0.0.1" : host;
}

static const char *bind_port(bool tls)
{
    return strf("%d", (int)setting_int(tls ? SET_TLS_PORT : SET_PORT));
}

static char *with_port(const char *host, bool tls)
{
    return strf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, bind_port(tls));
}

char *net_listen_address(bool tls)
{
    /* "::" should mean every address, as it does to other servers. */
    return strf("%s%s", with_port(bind_host(tls), tls),
                text_is(bind_host(tls), "::") ? " ipv6only=off" : "");
}

static char *local_url(bool tls)
{
    bool everywhere = text_is(bind_host(tls), "0.0.0.0") || text_is(bind_host(tls), "::");

    return strf("%s://%s", tls ? "https" : "http",
                with_port(everywhere ? "127.0.0.1" : bind_host(tls), tls));
}

char *net_engine_url(void)
{
    return local_url(false);
}

char *net_tls_url(void)
{
    return setting_is_set(SET_TLS_CERT) ? local_url(true) : NULL;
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

static bool check_port(bool tls, struct error *err)
{
    const char *port = bind_port(tls);
    const char *knob = tls ? "TLS_PORT" : "--port or PORT";
    int problem = attempt(try_bind, bind_host(tls), port);

    switch (problem) {
    case 0:
        return true;
    case EADDRINUSE:
        return fail(err, ERR_CONFLICT,
                    "Port %s is in use. Stop what is using it, or choose another with %s.", port,
                    knob);
    case EACCES:
        return fail(err, ERR_FORBIDDEN,
                    "This user may not listen on port %s. Choose one above 1023 with %s.", port,
                    knob);
    default:
        return fail(err, ERR_INVALID,
                    "Cannot listen on %s: %s. Set BIND_ADDRESS to one of this machine's addresses.",
                    with_port(bind_host(tls), tls), strerror(problem));
    }
}

bool net_check_port(struct error *err)
{
    return check_port(false, err) && (!setting_is_set(SET_TLS_CERT) || check_port(true, err));
}

static bool is_https(const char *url)
{
    return strncasecmp(url, "https:", strlen("https:")) == 0;
}

static const char *port_of(const char *url)
{
    const char *origin = address_origin(url);
    const char *colon = origin ? strrchr(origin, ':') : NULL;

    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        return colon + 1;
    return is_https(url) ? "443" : "80";
}

bool net_is_vacant(const char *url)
{
    return attempt(try_bind, address_host(url), port_of(url)) == 0;
}

bool net_answers(const char *url)
{
    return attempt(try_connect, address_host(url), port_of(url)) == 0;
}

static bool is_an_address_here(const char *host)
{
    char name[NI_MAXHOST] = "";
    struct ifaddrs *all = NULL;
    bool found = false;

    if (getifaddrs(&all) != 0)
        return false;
    for (const struct ifaddrs *at = all; at && !found; at = at->ifa_next) {
        int family = at->ifa_addr ? at->ifa_addr->sa_family : AF_UNSPEC;
        socklen_t len =
            family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);

        found = (family == AF_INET || family == AF_INET6) &&
                getnameinfo(at->ifa_addr, len, name, sizeof name, NULL, 0, NI_NUMERICHOST) == 0 &&
                strcasecmp(host, name) == 0;
    }
    freeifaddrs(all);
    return found;
}

static bool same_scheme_and_port(const char *url, const char *other)
{
    return address_host(url) && address_host(other) && is_https(url) == is_https(other) &&
           text_is(port_of(url), port_of(other));
}

bool net_means_engine(const char *url, const char *engine_url)
{
    if (!same_scheme_and_port(url, engine_url))
        return false;

    const char *host = address_host(url), *engine = address_host(engine_url);
    const char *bound = bind_host(is_https(url));
    char name[NI_MAXHOST] = "";

    if (text_is(host, engine) ||
        (gethostname(name, sizeof name - 1) == 0 && strcasecmp(host, name) == 0))
        return true;
    if (text_is(host, "localhost") || text_is(host, "0.0.0.0"))
        return text_is(engine, "127.0.0.1") || text_is(engine, "::1");
    return text_is(engine, "127.0.0.1") && is_an_address_here(host) &&
           (text_is(bound, "::") || (text_is(bound, "0.0.0.0") && !strchr(host, ':')));
}

static const char *path_of(const char *url)
{
    return address_join(url + strlen(address_origin(url)), "");
}

bool net_is_under(const char *url, const char *base)
{
    if (!same_scheme_and_port(url, base) || !text_is(address_host(url), address_host(base)) ||
        !text_starts(path_of(url), path_of(base)))
        return false;

    /* Dots, plain or encoded, could lead back out. */
    const char *rest = path_of(url) + strlen(path_of(base));
    return !*rest || (*rest == '/' && !strstr(rest, "..") && !strchr(rest, '%'));
}
