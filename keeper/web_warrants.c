#include "keeper/web_warrants.h"

#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/secrets.h"

#define BRAVE_KEY "${BRAVE_API_KEY}"

bool fetch_warrant(UNUSED struct db *db, UNUSED const struct run *run,
                   UNUSED const struct tool *tool, json_t *warrant, struct error *err)
{
    PUT(warrant, "outbound", json_true());
    PUT(warrant, "allowed", setting_text(SET_FETCH_ALLOW));
    return !json_bool(warrant, "private") || setting_is_set(SET_FETCH_ALLOW) ||
           fail(err, ERR_FORBIDDEN,
                "Privacy mode allows only the local addresses in FETCH_ALLOW, which lists none.");
}

static void choose(json_t *warrant, const char *engine, enum setting_id address)
{
    PUT(warrant, "engine", engine);
    PUT(warrant, "base", setting_text(address));
    PUT(warrant, "host", address_host(setting_text(address)));
}

bool search_warrant(struct db *db, UNUSED const struct run *run, UNUSED const struct tool *tool,
                    json_t *warrant, struct error *err)
{
    json_t *secrets = json_object();
    struct error no_key = {0};

    PUT(warrant, "outbound", json_true());
    if (setting_is_set(SET_SEARXNG_URL)) {
        choose(warrant, "SearXNG", SET_SEARXNG_URL);
    } else if (secrets_gather(db, BRAVE_KEY, secrets, &no_key)) {
        choose(warrant, "Brave Search", SET_BRAVE_URL);
        PUT(warrant, "key", BRAVE_KEY);
        PUT(warrant, "secrets", secrets);
    } else {
        choose(warrant, "Wikipedia", SET_WIKIPEDIA_URL);
    }
    return !json_bool(warrant, "private") || address_looks_local(setting_text(SET_SEARXNG_URL)) ||
           fail(err, ERR_FORBIDDEN,
                "Privacy mode allows searching only with a SearXNG on your own network, named in "
                "SEARXNG_URL.");
}
