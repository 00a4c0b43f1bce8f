#include "lib/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "lib/text.h"

char *address_host(const char *url)
{
    if (!url || (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0))
        return NULL;

    const char *start = strstr(url, "//") + 2;
    char *host = text_copy(start, strcspn(start, "/?#"));
    if (strpbrk(host, "@\\") || strpbrk(url, " \t\r\n"))
        return NULL;

    char *port = strchr(host, host[0] == '[' ? ']' : ':');
    if (host[0] == '[') {
        if (!port || (port[1] && port[1] != ':'))
            return NULL;
        host++;
        *port++ = '\0';
        port = *port ? port : NULL;
    }
    if (port) {
        int64_t number = 0;
        if (!text_to_int(port + 1, &number) || number < 1 || number > 65535)
            return NULL;
        *port = '\0';
    }
    for (char *c = host; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return *host ? host : NULL;
}

char *address_origin(const char *url)
{
    if (!address_host(url))
        return NULL;

    size_t scheme = strcspn(url, "/") + 2;
    return text_copy(url, scheme + strcspn(url + scheme, "/?#"));
}

static bool ipv4_is_local(const unsigned char *b)
{
    return b[0] == 127 || b[0] == 10 || (b[0] == 172 && (b[1] & 0xF0) == 16) ||
           (b[0] == 192 && b[1] == 168) || (b[0] == 169 && b[1] == 254) ||
           (b[0] == 100 && (b[1] & 0xC0) == 64);
}

bool address_is_local(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ipv4_is_local((const void *)&((const struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family != AF_INET6)
        return false;

    const struct in6_addr *ip = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(ip))
        return ipv4_is_local(ip->s6_addr + 12);
    return IN6_IS_ADDR_LOOPBACK(ip) || IN6_IS_ADDR_LINKLOCAL(ip) || (ip->s6_addr[0] & 0xFE) == 0xFC;
}

bool address_looks_local(const char *url)
{
    static const char *const suffixes[] = {".localhost", ".local", ".lan", ".internal",
                                           ".home.arpa"};
    struct sockaddr_in v4 = {.sin_family = AF_INET};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    const char *host = address_host(url);

    if (!host)
        return false;
    if (inet_aton(host, &v4.sin_addr))
        return address_is_local((struct sockaddr *)&v4);
    if (inet_pton(AF_INET6, host, &v6.sin6_addr) == 1)
        return address_is_local((struct sockaddr *)&v6);
    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (text_ends(host, suffixes[i]))
            return true;
    return !strchr(host, '.');
}

char *address_of_ollama(const char *setting)
{
    const char *scheme_end = strstr(setting, "://");
    const char *scheme = scheme_end ? text_copy(setting, (size_t)(scheme_end - setting)) : "http";
    const char *rest = scheme_end ? scheme_end + 3 : setting;

    /* The setting also tells the server where to listen; "everywhere" includes here. */
    if (text_starts(rest, "0.0.0.0"))
        rest = strf("127.0.0.1%s", rest + strlen("0.0.0.0"));
    else if (*rest == ':')
        rest = strf("127.0.0.1%s", rest);

    const char *after_host = *rest == '[' ? text_or(strchr(rest, ']'), rest) : rest;
    const char *tail = after_host + strcspn(after_host, ":/");
    const char *port = scheme_end || *tail == ':' ? "" : ":11434";
    return address_join(strf("%s://%.*s%s%s", scheme, (int)(tail - rest), rest, port, tail), "");
}

char *address_join(const char *base, const char *path)
{
    const char *query = base + strcspn(base, "?");
    int len = (int)(query - base);

    while (len > 0 && base[len - 1] == '/')
        len--;
    return strf("%.*s%s%s", len, base, path, query);
}
