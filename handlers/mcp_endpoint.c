/* mcp_endpoint.c - POST /v1/mcp: this engine as an MCP server, over Streamable HTTP.
 *
 * It keeps no session, and answers every request with plain JSON. In the legacy era a client begins
 * with `initialize`. In the current one each request names its version, in _meta and in a header.
 * The tools are in mcp_offer.c. */
#include <string.h>

#include "fcgi/cors.h"
#include "fcgi/input.h"
#include "fcgi/router.h"
#include "handlers/mcp_offer.h"
#include "handlers/resources.h"
#include "lib/encoding.h"
#include "lib/text.h"

#define META "io.modelcontextprotocol/"
#define VERSION_HEADER "MCP-Protocol-Version"
#define CURRENT "2026-07-28"
#define LAST_LEGACY "2025-11-25"
#define WITH_BATCHES "2025-03-26"
#define MOST_BATCH 32
#define CACHE_MS 3600000

enum rpc_code {
    RPC_PARSE = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
};

struct call {
    struct request *req;
    const json_t *id, *params;
    const char *method;
    bool current;
};

static json_t *versions(void)
{
    json_t *all = json_array();

    for (const char *const *version =
             NAMES(CURRENT, LAST_LEGACY, "2025-06-18", WITH_BATCHES, "2024-11-05");
         *version; version++)
        PUSH(all, *version);
    return all;
}

static bool is_legacy(const char *version)
{
    return json_holds(versions(), version) && !text_is(version, CURRENT);
}

static json_t *server_info(void)
{
    return OBJECT(KV("name", "tadpole-os"), KV("title", "Tadpole OS"),
                  KV("version", TADPOLE_VERSION));
}

static json_t *succeed(const struct call *call, json_t *result)
{
    if (call->current) {
        PUT(result, "resultType", "complete");
        PUT(result, "_meta", OBJECT(KV(META "serverInfo", server_info())));
    }
    return OBJECT(KV("jsonrpc", "2.0"), KV("id", call->id), KV("result", result));
}

static json_t *error(const struct call *call, enum rpc_code code, const char *message)
{
    return OBJECT(KV("jsonrpc", "2.0"), KV("id", call->id),
                  KV("error", OBJECT(KV("code", code), KV("message", message))));
}

/* An error that HTTP's status tells of too. */
static json_t *reject(const struct call *call, enum rpc_code code, const char *message)
{
    call->req->reply.status = error_status(code == RPC_NO_METHOD ? ERR_NOT_FOUND : ERR_BAD_REQUEST);
    return error(call, code, message);
}

static json_t *cacheable(const struct call *call, json_t *result)
{
    return call->current
               ? json_merge(result, OBJECT(KV("ttlMs", CACHE_MS), KV("cacheScope", "private")))
               : result;
}

static json_t *introduction(void)
{
    return OBJECT(KV("capabilities", OBJECT(KV("tools", json_object()))),
                  KV("instructions", MCP_INSTRUCTIONS));
}

static json_t *initialize(const struct call *call)
{
    const char *wanted = json_str(call->params, "protocolVersion");
    json_t *result = introduction();

    if (!wanted)
        return error(call, RPC_INVALID_PARAMS, "\"protocolVersion\" is missing.");
    PUT(result, "protocolVersion", is_legacy(wanted) ? wanted : LAST_LEGACY);
    PUT(result, "serverInfo", server_info());
    return succeed(call, result);
}

static json_t *discover(const struct call *call)
{
    return succeed(call, json_merge(cacheable(call, introduction()),
                                    OBJECT(KV("supportedVersions", versions()))));
}

static json_t *ping(const struct call *call)
{
    return succeed(call, json_object());
}

static json_t *list_tools(const struct call *call)
{
    json_t *all = json_array();

    if (json_get(call->params, "cursor"))
        return error(call, RPC_INVALID_PARAMS, "The list has one page. Leave out \"cursor\".");
    for (const struct route *tool = mcp_offer; tool->name; tool++)
        PUSH(all,
             OBJECT(KV("name", tool->name), KV("description", tool->summary),
                    KV("inputSchema", fields_schema(tool->body)),
                    KV("annotations", OBJECT(KV("readOnlyHint", text_is(tool->method, "GET"))))));
    return succeed(call, cacheable(call, OBJECT(KV("tools", all))));
}

/* What goes wrong here is for the calling model to read, so it is a result and not an error. */
static json_t *perform(const struct request *req, const struct route *tool, const json_t *arguments)
{
    struct request inner = *req;
    json_t *content = json_array();

    inner.route = tool;
    inner.reply.headers = json_object();
    inner.warnings = json_array();
    inner.events = json_array();
    inner.body = fields_check(tool->body, arguments, FIELDS_REFUSE_UNKNOWN, &inner.err);

    bool ok = inner.body && router_perform(&inner);
    json_t *result = OBJECT(KV("content", content), KV("isError", json_boolean(!ok)));
    PUSH(content, OBJECT(KV("type", "text"), KV("text", ok ? inner.reply.text : inner.err.detail)));
    if (ok)
        PUT(result, "structuredContent", json_read_own(inner.reply.text));
    return result;
}

static json_t *call_tool(const struct call *call)
{
    const char *name = json_str(call->params, "name");
    const json_t *arguments = json_get(call->params, "arguments");

    if (arguments && !json_is_object(arguments))
        return error(call, RPC_INVALID_PARAMS, "\"arguments\" must be an object.");
    for (const struct route *tool = mcp_offer; tool->name; tool++)
        if (text_is(name, tool->name))
            return succeed(call, perform(call->req, tool, arguments ? arguments : json_object()));
    return error(
        call, RPC_INVALID_PARAMS,
        strf("There is no tool \"%s\". See tools/list.", text_clip(text_or(name, ""), 100)));
}

static const struct method {
    const char *name;
    json_t *(*answer)(const struct call *call);
    bool in_legacy, in_current;
} methods[] = {
    {"initialize", initialize, .in_legacy = true},
    {"ping", ping, .in_legacy = true},
    {"server/discover", discover, .in_current = true},
    {"tools/list", list_tools, .in_legacy = true, .in_current = true},
    {"tools/call", call_tool, .in_legacy = true, .in_current = true},
};

static bool header_says(const struct call *call, const char *header, const char *value)
{
    const char *given = request_header(call->req, header);

    return text_is(given, value) ||
           text_is(given, strf("=?base64?%s?=", base64_encode(value, strlen(value))));
}

static json_t *reject_version(const struct call *call, const char *version)
{
    json_t *reply = reject(call, RPC_UNSUPPORTED_VERSION, "Unsupported protocol version.");

    PUT(json_get(reply, "error"), "data",
        OBJECT(KV("supported", versions()), KV("requested", version)));
    return reply;
}

/* The refusal of a request of the current era; NULL if it is in order. */
static json_t *envelope_fault(const struct call *call)
{
    const json_t *meta = json_get(call->params, "_meta");
    const char *version = json_str(meta, META "protocolVersion");
    const char *header = request_header(call->req, VERSION_HEADER);
    const char *name = text_is(call->method, "tools/call") ? json_str(call->params, "name") : NULL;

    if (!version && header && !json_holds(versions(), header))
        return reject_version(call, header);
    if (!version || !json_is_object(json_get(meta, META "clientCapabilities")))
        return reject(call, RPC_INVALID_PARAMS,
                      "params._meta needs " META "protocolVersion and " META "clientCapabilities.");

    const char *wrong = !text_is(header, version)                        ? VERSION_HEADER
                        : !header_says(call, "Mcp-Method", call->method) ? "Mcp-Method"
                        : name && !header_says(call, "Mcp-Name", name)   ? "Mcp-Name"
                                                                         : NULL;
    if (wrong)
        return reject(call, RPC_HEADER_MISMATCH,
                      strf("The %s header is missing, or differs from the body.", wrong));
    return text_is(version, CURRENT) ? NULL : reject_version(call, version);
}

static json_t *dispatch(struct call *call)
{
    const char *header = request_header(call->req, VERSION_HEADER);
    const char *claimed = json_str(json_get(call->params, "_meta"), META "protocolVersion");

    call->current = !text_is(call->method, "initialize") &&
                    ((header && !is_legacy(header)) || (claimed && !is_legacy(claimed)));

    json_t *fault = call->current ? envelope_fault(call) : NULL;
    if (fault)
        return fault;
    for (const struct method *method = methods; method < methods + COUNT(methods); method++)
        if (text_is(call->method, method->name) &&
            (call->current ? method->in_current : method->in_legacy))
            return method->answer(call);
    return (call->current ? reject : error)(
        call, RPC_NO_METHOD, strf("There is no method \"%s\".", text_clip(call->method, 100)));
}

/* NULL for a notification or a response, which get no answer and do nothing. */
static json_t *answer(struct request *req, const json_t *message)
{
    const json_t *id = json_object_get(message, "id");
    struct call call = {req, json_is_string(id) || json_is_integer(id) ? id : NULL,
                        json_get(message, "params"), json_str(message, "method")};
    bool is_response = !call.method && (json_get(message, "result") || json_get(message, "error"));

    if (!text_is(json_str(message, "jsonrpc"), "2.0") || (!call.method && !is_response))
        return reject(&call, RPC_INVALID_REQUEST,
                      "Send an object with \"jsonrpc\": \"2.0\" and a \"method\".");
    if (is_response || !id)
        return NULL;
    if (!call.id || (call.params && !json_is_object(call.params)))
        return reject(&call, RPC_INVALID_REQUEST,
                      "\"id\" must be a string or an integer, and \"params\" an object.");
    return dispatch(&call);
}

static json_t *answer_batch(struct request *req)
{
    size_t count = json_array_size(req->body);
    json_t *answers = json_array();

    if (count == 0 || count > MOST_BATCH ||
        !text_is(text_or(request_header(req, VERSION_HEADER), WITH_BATCHES), WITH_BATCHES))
        return reject(
            &(struct call){req}, RPC_INVALID_REQUEST,
            strf("A batch has 1 to %d messages, and needs version " WITH_BATCHES ".", MOST_BATCH));
    EACH (message, req->body) {
        const json_t *one = answer(req, message);
        if (one)
            PUSH(answers, one);
    }
    req->reply.status = HTTP_OK;
    return json_array_size(answers) > 0 ? answers : NULL;
}

static bool serve(struct request *req)
{
    if (!cors_check_origin(req))
        return false;
    if (!input_json(req))
        return req->err.kind == ERR_BAD_REQUEST &&
               reply_json(req, reject(&(struct call){req}, RPC_PARSE, req->err.detail));

    const json_t *reply = json_is_array(req->body) ? answer_batch(req) : answer(req, req->body);
    if (reply)
        return reply_json(req, reply);
    req->reply.status = HTTP_ACCEPTED;
    return true;
}

const struct route mcp_endpoint_routes[] = {
    {"POST", "/v1/mcp", "serve_mcp", "This engine as an MCP server, over Streamable HTTP.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .no_transaction = true, .takes = TAKES_JSON_RPC,
     .handle = serve},
    {NULL},
};
