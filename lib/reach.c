#include "lib/reach.h"

#include <arpa/inet.h>
#include <string.h>

#include "lib/address.h"
#include "lib/arena.h"
#include "lib/text.h"

#define BETWEEN ", \t"
#define PRIVATE "a private address"
#define LOOPBACK "a loopback address"
#define LINK_LOCAL "a link-local address"
#define MULTICAST "a multicast address"
#define RESERVED "a reserved address"

/* IPv4 is held in its mapped form, ::ffff:a.b.c.d, so that both spellings meet the same rows. */
struct range {
    struct in6_addr start;
    int64_t bits;
};

/* From IANA's registries of special-purpose addresses. The first row that fits decides. */
static const struct {
    const char *range, *kind; /* no kind: public */
} kinds[] = {
    {"127.0.0.0/8", LOOPBACK},
    {"10.0.0.0/8", PRIVATE},
    {"172.16.0.0/12", PRIVATE},
    {"192.168.0.0/16", PRIVATE},
    {"100.64.0.0/10", PRIVATE},
    {"169.254.0.0/16", LINK_LOCAL},
    {"224.0.0.0/4", MULTICAST},
    {"0.0.0.0/8", RESERVED},
    {"192.0.0.0/24", RESERVED},
    {"192.0.2.0/24", RESERVED},
    {"192.88.99.0/24", RESERVED},
    {"198.18.0.0/15", RESERVED},
    {"198.51.100.0/24", RESERVED},
    {"203.0.113.0/24", RESERVED},
    {"240.0.0.0/4", RESERVED},
    {"168.63.129.16", RESERVED}, /* looks public, but is the host of an Azure machine */
    {"0.0.0.0/0", NULL},
    {"::1", LOOPBACK},
    {"fc00::/7", PRIVATE},
    {"fe80::/10", LINK_LOCAL},
    {"ff00::/8", MULTICAST},
    {"2001::/23", RESERVED}, /* Teredo is in here */
    {"2001:db8::/32", RESERVED},
    {"3fff::/20", RESERVED},
    {"2000::/3", NULL},
};

static struct in6_addr mapped(const void *ipv4)
{
    struct in6_addr ip = {.s6_addr = {[10] = 0xFF, [11] = 0xFF}};

    memcpy(ip.s6_addr + 12, ipv4, 4);
    return ip;
}

static bool parse_range(const char *text, struct range *range)
{
    const char *slash = strchr(text, '/');
    const char *start = text_copy(text, strcspn(text, "/"));
    struct in_addr ipv4;
    int64_t width = 128;

    if (inet_pton(AF_INET, start, &ipv4) == 1) {
        range->start = mapped(&ipv4);
        width = 32;
    } else if (inet_pton(AF_INET6, start, &range->start) != 1) {
        return false;
    }
    int64_t bits = width;
    if (slash && (!text_to_int(slash + 1, &bits) || bits < 0 || bits > width))
        return false;
    range->bits = 128 - width + bits;
    return true;
}

static bool is_within(const struct in6_addr *ip, const char *text)
{
    struct range range;

    if (!parse_range(text, &range) ||
        IN6_IS_ADDR_V4MAPPED(ip) != IN6_IS_ADDR_V4MAPPED(&range.start))
        return false;
    for (int64_t bit = 0; bit < range.bits; bit++)
        if ((ip->s6_addr[bit / 8] ^ range.start.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static const char *kind_of(struct in6_addr ip)
{
    /* NAT64 and 6to4 deliver to the IPv4 address inside. */
    if (is_within(&ip, "64:ff9b::/96"))
        ip = mapped(ip.s6_addr + 12);
    else if (is_within(&ip, "2002::/16"))
        ip = mapped(ip.s6_addr + 2);
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (is_within(&ip, kinds[i].range))
            return kinds[i].kind;
    return RESERVED;
}

/* Takes the next entry off a list. NULL at its end. */
static const char *next_entry(const char **list)
{
    const char *start = *list ? *list + strspn(*list, BETWEEN) : "";
    size_t len = strcspn(start, BETWEEN);

    *list = start + len;
    return len ? text_copy(start, len) : NULL;
}

bool reach_list_is_valid(const char *list)
{
    struct range range;
    SCOPE;

    for (const char *entry; (entry = next_entry(&list));)
        if (!parse_range(entry, &range))
            return false;
    return true;
}

const char *reach_refusal(const struct sockaddr *address, const char *list, bool private)
{
    SCOPE;

    if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
        return RESERVED;

    struct in6_addr ip = address->sa_family == AF_INET
                             ? mapped(&((const struct sockaddr_in *)address)->sin_addr)
                             : ((const struct sockaddr_in6 *)address)->sin6_addr;
    const char *kind = kind_of(ip);

    if (private && !address_is_local(address))
        return text_or(kind, "a public address");
    for (const char *entry; (entry = next_entry(&list));)
        if (is_within(&ip, entry))
            return NULL;
    return kind;
}
