/* mcp_servers.c - /v1/mcp-servers: the MCP servers whose tools agents can be given. */
#include "sql/store/mcp_servers.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "handlers/mcp_config.h"
#include "handlers/resources.h"
#include "lib/address.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/secrets.h"

#define SERVERS_PATH "/v1/mcp-servers"
#define MOST_FILE_BYTES (2 * MIB)

static const char *state_of(const json_t *server)
{
    return json_bool(server, "disabled")  ? "disabled"
           : json_get(server, "listing")  ? "connecting"
           : json_bool(server, "failing") ? "failed"
                                          : "ready";
}

static json_t *view(struct db *db, const json_t *server)
{
    const json_t *config = json_get(server, "config");
    const char *id = json_str(server, "id");
    json_t *shown =
        OBJECT(KV("transport", json_get(config, "url") ? "http" : "stdio"),
               KV("env", json_keys(json_get(config, "env"))),
               KV("headers", json_keys(json_get(config, "headers"))),
               KV("secrets", json_get(config, "needs")), KV("state", state_of(server)),
               KV("protocol_version", json_get(server, "protocol")),
               KV("skill", strf("mcp_%s_*", id)), KV("tools", mcp_server_tools(db, id)));

    members_copy(shown, config, NAMES("command", "args", "cwd", "url"));
    return members_copy(shown, server,
                        NAMES("id", "name", "disabled", "last_error", "failed_at", "listed_at"));
}

static json_t *find(struct request *req)
{
    return resource_found(req, "MCP server", mcp_server_get(req->db, request_param(req, "id")));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (server, mcp_servers_list(req->db))
        PUSH(views, view(req->db, server));
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    const json_t *server = find(req);

    return server && reply_json(req, view(req->db, server));
}

/* People put keys in arguments and addresses too, and an audit entry cannot be taken back. */
static json_t *for_audit(const json_t *shown)
{
    return members_copy(OBJECT(KV("host", address_host(json_str(shown, "url")))), shown,
                        NAMES("id", "command", "env", "headers", "secrets", "disabled"));
}

static json_t *read_servers(struct request *req)
{
    size_t len = (size_t)min64(request_length(req), MOST_FILE_BYTES);
    char *bytes = scope_alloc(len + 1);

    return mcp_config_read(req->db, bytes, request_read(req, bytes, len), &req->err);
}

/* Its program would only say that there is no such folder. */
static bool names_the_data_folder(const json_t *shown)
{
    char data[PATH_MAX];
    const char *words =
        strf("%s/\n%s/\n%s/", text_or(json_str(shown, "command"), ""),
             text_or(json_str(shown, "cwd"), ""), json_join(json_get(shown, "args"), "/\n"));

    return getcwd(data, sizeof data) && strstr(words, strf("%s/", data));
}

static void warn_of(struct request *req, const json_t *shown)
{
    const char *server = json_str(shown, "name");

    EACH (name, json_get(shown, "secrets"))
        if (!secret_sealed(req->db, json_string_value(name)))
            request_warn(req, "\"%s\" needs the secret %s. Add it to the vault.", server,
                         json_string_value(name));
    if (names_the_data_folder(shown))
        request_warn(req,
                     "\"%s\" names the engine's data folder, which is hidden from MCP servers, "
                     "workspaces included. Give it a folder elsewhere.",
                     server);
}

static bool add(struct request *req)
{
    const json_t *servers = read_servers(req);
    json_t *views = json_array();
    json_t *audited = json_array();

    if (!servers)
        return false;
    EACH (server, servers) {
        if (!mcp_server_put(req->db, server, &req->err))
            return false;

        const json_t *shown = view(req->db, mcp_server_get(req->db, json_str(server, "id")));
        warn_of(req, shown);
        PUSH(views, shown);
        PUSH(audited, for_audit(shown));
    }
    audit_change(req->db, "POST " SERVERS_PATH, OBJECT(KV("servers", audited)));
    return reply_ok(req, OBJECT(KV("servers", views), KV("warnings", req->warnings)));
}

static bool update(struct request *req)
{
    return find(req) &&
           mcp_server_disable(req->db, request_param(req, "id"), json_bool(req->body, "disabled"),
                              &req->err) &&
           get(req);
}

static bool refresh(struct request *req)
{
    const json_t *server = find(req);

    if (json_bool(server, "disabled"))
        return fail(&req->err, ERR_CONFLICT, "This server is disabled. Enable it first.");
    return server && mcp_server_restart(req->db, json_str(server, "id"), &req->err) && get(req);
}

static bool destroy(struct request *req)
{
    return find(req) && mcp_server_remove(req->db, request_param(req, "id"), &req->err) &&
           reply_ok(req, NULL);
}

static const struct field tool_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"description", FIELD_TEXT},
    {NULL},
};

static const struct field server_fields[] = {
    {"id", FIELD_ID, "Made from its name.", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"transport", FIELD_LINE, .choices = CHOICES("stdio", "http"), .required = true},
    {"command", FIELD_TEXT},
    {"args", FIELD_ANY, "A list of strings."},
    {"cwd", FIELD_TEXT},
    {"url", FIELD_URL},
    {"env", FIELD_LINES, "Names only."},
    {"headers", FIELD_LINES, "Names only."},
    {"secrets", FIELD_LINES, "The vault's secrets that it refers to."},
    {"disabled", FIELD_BOOL, .required = true},
    {"state", FIELD_LINE, "As last seen.", .required = true,
     .choices = CHOICES("connecting", "ready", "failed", "disabled")},
    {"last_error", FIELD_TEXT, "With the end of its standard error.", .nullable = true},
    {"failed_at", FIELD_LINE, .nullable = true},
    {"listed_at", FIELD_LINE, "When its tools were last listed.", .nullable = true},
    {"protocol_version", FIELD_LINE, .nullable = true},
    {"skill", FIELD_LINE, "Gives an agent all of its tools.", .required = true},
    {"tools", FIELD_OBJECTS, .fields = tool_fields, .required = true},
    {NULL},
};

static const struct field added_fields[] = {
    STATUS_FIELD,
    WARNINGS_FIELD,
    {"servers", FIELD_OBJECTS, .fields = server_fields, .required = true},
    {NULL},
};

static const struct field update_fields[] = {
    {"disabled", FIELD_BOOL, .required = true},
    {NULL},
};

const struct route mcp_server_routes[] = {
    {"GET", SERVERS_PATH, "list_mcp_servers", "The MCP servers, with their health and tools.",
     .gives = GIVES_LIST, .reply = server_fields, .handle = list},
    {"POST", SERVERS_PATH, "add_mcp_servers",
     "Add the servers in an mcpServers file, replacing those of the same names.",
     .audits_itself = true, .takes = TAKES_BYTES, .reply = added_fields, .handle = add},
    {"GET", SERVERS_PATH "/{id}", "get_mcp_server", "One MCP server.", .reply = server_fields,
     .handle = get},
    {"PUT", SERVERS_PATH "/{id}", "update_mcp_server", "Disable or enable it.",
     .body = update_fields, .reply = server_fields, .handle = update},
    {"DELETE", SERVERS_PATH "/{id}", "delete_mcp_server", "Remove it and its tools.",
     .reply = outcome_fields, .handle = destroy},
    {"POST", SERVERS_PATH "/{id}/refresh", "refresh_mcp_server",
     "Start it afresh, and list its tools again.", .status = HTTP_ACCEPTED, .reply = server_fields,
     .handle = refresh},
    {NULL},
};
