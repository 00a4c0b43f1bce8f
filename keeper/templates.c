/* templates.c - the rules for fetching a template or a registry with git. */
#include <arpa/inet.h>

#include "keeper/errands.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/text.h"

/* Git looks names up for itself, where nobody sees the address. So only a number is trusted. */
static bool is_surely_local(const char *url)
{
    const char *host = text_or(address_host(url), "");
    struct in6_addr ip;

    return text_is(host, "localhost") ||
           ((inet_pton(AF_INET, host, &ip) == 1 || inet_pton(AF_INET6, host, &ip) == 1) &&
            address_looks_local(url));
}

static json_t *prepare(UNUSED struct db *db, json_t *errand)
{
    const json_t *input = json_get(errand, "input");
    const char *url = json_str(input, "url");

    return json_get(input, "root") ? OBJECT(KV("local", json_true()), KV("stays_in", json_true()))
                                   : OBJECT(KV("base_url", url), KV("local", is_surely_local(url)));
}

const struct errand_rules git_rules = {
    .kind = ERRAND_GIT,
    .purpose = "fetching templates",
    .most_tries = 2,
    .most_at_once = 2,
    .most_ms = 5 * MINUTE,
    .keep_ms = MINUTE,
    .resumes = true,
    .prepare = prepare,
};
