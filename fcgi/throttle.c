#include "fcgi/throttle.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "fcgi/reply.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"

#define ROWS 1024
#define ROW_LENGTH 8
#define MOST_FAILURES 5
#define FAILURE_MS (10 * MINUTE)

struct client {
    struct in6_addr address;
    int64_t requests, minute_ends;
    int64_t failures, failures_end;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct client table[ROWS][ROW_LENGTH];

/* Secret, so that nobody can choose addresses that share a row. */
static unsigned char row_key[crypto_shorthash_KEYBYTES];
static bool has_row_key;

/* False for this machine. Addresses that do not parse all count as one client. */
static bool identify(const struct request *req, struct in6_addr *address)
{
    const char *text = text_copy(req->address, strcspn(req->address, "%"));

    if (inet_pton(AF_INET6, strchr(text, ':') ? text : strf("::ffff:%s", text), address) != 1)
        *address = in6addr_any;
    if (IN6_IS_ADDR_V4MAPPED(address))
        return address->s6_addr[12] != IN_LOOPBACKNET;
    if (IN6_IS_ADDR_LOOPBACK(address))
        return false;
    memset(address->s6_addr + 8, 0, 8);
    return true;
}

static bool is_barred(const struct client *client, int64_t now)
{
    return client->failures >= MOST_FAILURES && now < client->failures_end;
}

/* The lowest in a row is forgotten first. */
static int64_t worth(const struct client *client, int64_t now)
{
    return max64(client->minute_ends, client->failures_end) +
           (is_barred(client, now) ? FAILURE_MS : 0);
}

/* Needs the mutex. */
static struct client *find(const struct in6_addr *address, int64_t now)
{
    uint64_t hash = 0;

    if (!has_row_key)
        crypto_shorthash_keygen(row_key);
    has_row_key = true;
    (void)crypto_shorthash((unsigned char *)&hash, address->s6_addr, sizeof *address, row_key);

    struct client *row = table[hash % ROWS];
    struct client *least = row;
    for (struct client *client = row; client < row + ROW_LENGTH; client++) {
        if (IN6_ARE_ADDR_EQUAL(&client->address, address))
            return client;
        if (worth(client, now) < worth(least, now))
            least = client;
    }
    *least = (struct client){.address = *address};
    return least;
}

/* The client as it was before this request. */
static struct client count(const struct in6_addr *address, int64_t requests, int64_t now)
{
    (void)pthread_mutex_lock(&mutex);
    struct client *client = find(address, now);
    if (now >= client->minute_ends) {
        client->requests = 0;
        client->minute_ends = now + MINUTE;
    }
    struct client before = *client;
    client->requests += requests;
    (void)pthread_mutex_unlock(&mutex);
    return before;
}

bool throttle_check(struct request *req)
{
    struct in6_addr address;
    if (!identify(req, &address))
        return true;

    int64_t now = clock_steady();
    int64_t limit = setting_int(SET_ENGINE_RATE_LIMIT);
    struct client client = count(&address, req->is_precheck ? 0 : 1, now);
    bool barred = is_barred(&client, now);
    int64_t wait = (barred ? client.failures_end : client.minute_ends) - now;

    reply_header(req, "X-RateLimit-Limit", strf("%" PRId64, limit));
    reply_header(req, "X-RateLimit-Remaining",
                 strf("%" PRId64, barred ? 0 : max64(limit - client.requests - 1, 0)));
    reply_header(req, "X-RateLimit-Reset", strf("%" PRId64, (wait + SECOND - 1) / SECOND));
    if (barred)
        return fail(&req->err, ERR_RATE_LIMIT,
                    "This address failed to sign in %d times. Try again in %" PRId64 " s.",
                    MOST_FAILURES, reply_retry_after(req, wait));
    return client.requests < limit ||
           fail(&req->err, ERR_RATE_LIMIT,
                "This address has made its %" PRId64 " requests for the minute. Try again in "
                "%" PRId64 " s, or raise ENGINE_RATE_LIMIT.",
                limit, reply_retry_after(req, wait));
}

void throttle_note_failed_sign_in(const struct request *req)
{
    struct in6_addr address;
    int64_t now = clock_steady();
    if (!identify(req, &address))
        return;

    (void)pthread_mutex_lock(&mutex);
    struct client *client = find(&address, now);
    client->failures = now < client->failures_end ? client->failures + 1 : 1;
    bool barred = client->failures == MOST_FAILURES;
    if (client->failures == 1 || barred)
        client->failures_end = now + FAILURE_MS;
    (void)pthread_mutex_unlock(&mutex);
    if (barred)
        log_warn("%s failed to sign in %d times, and is refused for ten minutes", req->address,
                 MOST_FAILURES);
}
