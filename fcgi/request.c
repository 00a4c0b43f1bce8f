#include "fcgi/request.h"

#include <ctype.h>
#include <fcgiapp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fcgi/reply.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_ID_BYTES 128

static const char *variable(const struct request *req, const char *name)
{
    return text_or(FCGX_GetParam(name, req->fcgx->envp), NULL);
}

const char *request_header(const struct request *req, const char *name)
{
    char *key = strf("HTTP_%s", name);

    for (char *c = key; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return variable(req, key);
}

json_t *request_split(const char *list)
{
    json_t *items = json_array();

    for (char *rest = strf("%s", text_or(list, "")); rest;) {
        const char *item = text_trim(strsep(&rest, ","));
        if (*item)
            PUSH(items, item);
    }
    return items;
}

bool request_check_upgrade(struct request *req)
{
    return strcasecmp(text_or(request_header(req, "Upgrade"), ""), "websocket") == 0 ||
           fail(&req->err, ERR_BAD_REQUEST, "This is a WebSocket. Send \"Upgrade: websocket\".");
}

json_t *request_protocols(const struct request *req)
{
    return request_split(request_header(req, "Sec-WebSocket-Protocol"));
}

/* The same rule as nginx applies to the errors that it makes itself. */
static bool is_request_id(const char *text)
{
    if (!text || strlen(text) > MOST_ID_BYTES)
        return false;
    for (; *text; text++)
        if (!isalnum((unsigned char)*text) && !strchr("._:-", *text))
            return false;
    return true;
}

const char *request_trace_id(const char *traceparent)
{
    char version[3], trace[33], span[17], flags[3];
    int end = 0;

    if (!traceparent || sscanf(traceparent, "%2[0-9a-f]-%32[0-9a-f]-%16[0-9a-f]-%2[0-9a-f]%n",
                               version, trace, span, flags, &end) != 4)
        return NULL;

    bool whole = end == 2 + 1 + 32 + 1 + 16 + 1 + 2 && !traceparent[end];
    bool zero = !trace[strspn(trace, "0")] || !span[strspn(span, "0")];
    return whole && !zero && !text_is(version, "ff") ? strf("%s", trace) : NULL;
}

static void identify(struct request *req)
{
    const char *id = request_header(req, "X-Request-Id");
    const char *traceparent = request_header(req, "traceparent");

    req->trace_id = request_trace_id(traceparent);
    if (!req->trace_id) {
        req->trace_id = secret_random_hex(16);
        traceparent = strf("00-%s-%s-01", req->trace_id, secret_random_hex(8));
    }
    req->id = is_request_id(id) ? id : secret_uuid();
    reply_header(req, "X-Request-Id", req->id);
    reply_header(req, "traceparent", traceparent);
}

void request_open(struct request *req)
{
    const char *uri = text_or(variable(req, "REQUEST_URI"), "/");
    size_t path_len = strcspn(uri, "?");

    req->method = text_or(variable(req, "REQUEST_METHOD"), "GET");
    req->path = text_copy(uri, path_len);
    if (text_is(req->path, "/metrics"))
        req->path = "/v1/metrics"; /* where Prometheus looks unless told */
    req->query_text = uri[path_len] ? uri + path_len + 1 : "";
    req->address = text_or(variable(req, "REMOTE_ADDR"), "");
    req->is_precheck = variable(req, "TADPOLE_PRECHECK") != NULL;
    req->resumed = variable(req, "TADPOLE_RESUMED");
    req->warnings = json_array();
    req->events = json_array();
    req->reply = (struct reply){.headers = json_object(), .file = -1};
    identify(req);
}

const char *request_param(const struct request *req, const char *name)
{
    return json_str(req->params, name);
}

int64_t request_length(const struct request *req)
{
    int64_t length = 0;

    return text_to_int(text_or(variable(req, "CONTENT_LENGTH"), "0"), &length) ? max64(length, 0)
                                                                               : 0;
}

size_t request_read(struct request *req, char *bytes, size_t most)
{
    return (size_t)max64(FCGX_GetStr(bytes, (int)most, req->fcgx->in), 0);
}

bool request_read_all(struct request *req, char *bytes)
{
    size_t length = (size_t)request_length(req);

    return request_read(req, bytes, length) == length ||
           fail(&req->err, ERR_BAD_REQUEST, "The body is shorter than its Content-Length.");
}

void request_warn(struct request *req, const char *format, ...)
{
    char warning[KIB];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(warning, sizeof warning, format, args);
    va_end(args);
    if (!json_holds(req->warnings, warning))
        PUSH(req->warnings, strf("%s", warning));
}

void request_announce(struct request *req, const char *type, const json_t *members)
{
    PUSH(req->events, json_merge(OBJECT(KV("type", type)), members));
}

bool request_blame(struct request *req, const char *pointer)
{
    (void)snprintf(req->err.field, sizeof req->err.field, "%s", pointer);
    return false;
}
