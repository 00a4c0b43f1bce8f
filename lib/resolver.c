#include "lib/resolver.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>

#include "lib/text.h"

/* Static, so that a thread stuck on a name server need not be waited for at exit. */
static struct {
    const char *host;
    bool asked;
    atomic_bool answered; /* hands the rest back from the thread */
    size_t lookups;
    int failure;
    char address[NI_MAXHOST];
} lookup;

static void *look_up(UNUSED void *context)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *all = NULL;

    lookup.failure = getaddrinfo(lookup.host, NULL, &wanted, &all);
    if (!lookup.failure) {
        size_t count = 1;
        const struct addrinfo *chosen = all;

        for (const struct addrinfo *one = all->ai_next; one; one = one->ai_next)
            count++;
        for (size_t skip = lookup.lookups++ % count; skip > 0 && chosen->ai_next; skip--)
            chosen = chosen->ai_next;
        lookup.failure = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, lookup.address,
                                     sizeof lookup.address, NULL, 0, NI_NUMERICHOST);
        freeaddrinfo(all);
    }
    lookup.answered = true;
    return NULL;
}

enum resolution resolver_ask(const char *host, const char **address, struct error *err)
{
    struct in6_addr ip;
    pthread_t thread;

    *address = host;
    if (inet_pton(AF_INET, host, &ip) == 1 || inet_pton(AF_INET6, host, &ip) == 1)
        return RESOLVED;
    if (!lookup.asked) {
        lookup.host = host;
        if (pthread_create(&thread, NULL, look_up, NULL) != 0) {
            fail(err, ERR_UNAVAILABLE, "No thread could be started to look up its name");
            return UNRESOLVED;
        }
        (void)pthread_detach(thread);
        lookup.asked = true;
    }
    if (!lookup.answered)
        return RESOLVING;
    lookup.asked = false;
    lookup.answered = false;
    if (lookup.failure) {
        fail(err, ERR_UNAVAILABLE, "%s", gai_strerror(lookup.failure));
        return UNRESOLVED;
    }
    *address = strf("%s", lookup.address);
    return RESOLVED;
}
