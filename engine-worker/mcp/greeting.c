#include "engine-worker/mcp/greeting.h"

#include "engine-worker/mcp/transport.h"
#include "lib/text.h"

#define META "io.modelcontextprotocol/"
#define NO_SUCH_METHOD (-32601)
#define HEADER_MISMATCH (-32020)
#define MISSING_CAPABILITY (-32021)

static const char *const legacy_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                              "2024-11-05"};

static json_t *client_info(void)
{
    return OBJECT(KV("name", "tadpole-os"), KV("version", TADPOLE_VERSION));
}

json_t *mcp_compose(const char *protocol, int64_t id, const char *method, const json_t *params)
{
    json_t *all = json_merge(json_object(), params);
    json_t *message = OBJECT(KV("jsonrpc", "2.0"), KV("method", method), KV("params", all));

    if (id)
        PUT(message, "id", id);
    if (id && text_is(protocol, MCP_CURRENT))
        PUT(all, "_meta",
            OBJECT(KV(META "protocolVersion", protocol),
                   KV(META "clientCapabilities", json_object()),
                   KV(META "clientInfo", client_info())));
    return message;
}

json_t *greeting_initialize(int64_t id)
{
    return mcp_compose(NULL, id, "initialize",
                       OBJECT(KV("protocolVersion", legacy_versions[0]),
                              KV("capabilities", json_object()), KV("clientInfo", client_info())));
}

bool greeting_finds_current(const json_t *answer)
{
    int64_t code = json_int(json_get(answer, "error"), "code");

    return json_holds(json_get(json_get(answer, "result"), "supportedVersions"), MCP_CURRENT) ||
           code == HEADER_MISMATCH || code == MISSING_CAPABILITY;
}

const char *greeting_legacy_version(const char *chosen)
{
    for (size_t i = 0; i < COUNT(legacy_versions); i++)
        if (text_is(chosen, legacy_versions[i]))
            return legacy_versions[i];
    return NULL;
}

json_t *mcp_reply_to(const json_t *request)
{
    json_t *reply = OBJECT(KV("jsonrpc", "2.0"), KV("id", json_get(request, "id")));

    if (text_is(json_str(request, "method"), "ping"))
        PUT(reply, "result", json_object());
    else
        PUT(reply, "error",
            OBJECT(KV("code", NO_SUCH_METHOD), KV("message", "This client only calls tools.")));
    return reply;
}
