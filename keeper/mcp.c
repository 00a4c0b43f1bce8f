#include "keeper/mcp.h"

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/mcp_servers.h"
#include "sql/store/privacy.h"
#include "sql/store/secrets.h"
#include "sql/store/toolbox.h"

static const char *url_of(const json_t *server)
{
    return json_str(json_get(server, "config"), "url");
}

/* On failure: NULL. */
static json_t *for_worker(struct db *db, const json_t *server, bool private, struct error *err)
{
    const json_t *config = json_get(server, "config");
    json_t *secrets = json_object();

    if (!server || json_bool(server, "disabled")) {
        fail(err, ERR_CONFLICT, "The MCP server has been removed or disabled.");
        return NULL;
    }
    EACH (name, json_get(config, "needs"))
        if (!secrets_gather(db, strf("${%s}", json_string_value(name)), secrets, err))
            return NULL;
    return OBJECT(KV("id", json_get(server, "id")), KV("revision", json_get(server, "revision")),
                  KV("config", config), KV("secrets", secrets), KV("private", private),
                  KV("protocol", json_get(server, "protocol")));
}

bool mcp_warrant(struct db *db, UNUSED const struct run *run, const struct tool *tool,
                 json_t *warrant, struct error *err)
{
    const json_t *server = mcp_server_get(db, json_str(tool->definition, "server"));
    const char *url = url_of(server);
    bool private = json_bool(warrant, "private");

    PUT(warrant, "host", url ? address_host(url) : strf("mcp:%s", json_str(server, "id")));
    PUT(warrant, "outbound", json_boolean(url || !private));
    if (private && url && !address_looks_local(url))
        return fail(err, ERR_FORBIDDEN,
                    "Privacy mode blocked %s, since its MCP server is outside your network.",
                    tool->name);
    PUT(warrant, "server", for_worker(db, server, private, err));
    PUT(warrant, "definition", tool->definition);
    return json_get(warrant, "server") != NULL;
}

static const char *server_id(const json_t *errand)
{
    return json_str(json_get(errand, "input"), "server");
}

static json_t *prepare(struct db *db, json_t *errand)
{
    const json_t *server = mcp_server_get(db, server_id(errand));
    const char *url = url_of(server);
    bool private = privacy_applies(db, NULL) || json_bool(json_get(errand, "input"), "private");
    struct error err;
    const json_t *sent = for_worker(db, server, private, &err);

    if (!sent)
        return errand_failure(FAULT_NO_KEY, err.detail);
    return OBJECT(KV("server", sent), KV("base_url", url),
                  KV("host", strf("mcp:%s", server_id(errand))),
                  KV("local", json_boolean(!url || address_looks_local(url))),
                  KV("stays_in", json_boolean(!url && private)));
}

static json_t *settle(struct db *db, const json_t *errand, json_t *outcome)
{
    struct error err;

    if (!toolbox_replace(db, TOOL_MCP, server_id(errand), json_get(outcome, "tools"), &err))
        return errand_failure(FAULT_PROTOCOL, err.detail);
    mcp_server_note_working(db, server_id(errand), json_str(outcome, "protocol"));
    return json_object();
}

static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    const char *id = server_id(errand_get(db, json_str(errand, "id")));
    const char *error = json_str(outcome, "error");

    mcp_server_end_listing(db, id, !error);
    if (error)
        mcp_server_note_failure(db, id, error);
}

const struct errand_rules mcp_tools_rules = {
    .kind = ERRAND_MCP_TOOLS,
    .purpose = "listing an MCP server's tools",
    .most_tries = 3,
    .most_at_once = 4,
    .most_ms = 30 * MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare,
    .settle = settle,
    .ended = ended,
};

void mcp_take_news(struct keeper *keeper, const json_t *message)
{
    const char *id = json_str(message, "server");
    const json_t *server = mcp_server_get(keeper->db, id);
    struct error err;

    if (!text_is(json_str(server, "revision"), json_str(message, "revision")))
        return;
    if (json_str(message, "error"))
        mcp_server_note_failure(keeper->db, id, json_str(message, "error"));
    if (json_str(message, "protocol"))
        mcp_server_note_working(keeper->db, id, json_str(message, "protocol"));

    /* They may have changed only in that worker's own process or session. */
    if (json_bool(message, "changed") &&
        !mcp_server_list_tools(keeper->db, id,
                               OBJECT(KV("worker", json_get(message, "worker")),
                                      KV("private", json_get(message, "private"))),
                               &err))
        log_warn("the tools of MCP server %s cannot be listed: %s", id, err.detail);
}
