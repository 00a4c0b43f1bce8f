#include "fcgi/cors.h"

#include <string.h>

#include "fcgi/reply.h"
#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"

#define LOOPBACK(port) "http://localhost:" port ",http://127.0.0.1:" port ",http://[::1]:" port

static bool is_among(const char *origin, const char *list)
{
    EACH (item, request_split(list))
        if (strcasecmp(origin, address_join(json_string_value(item), "")) == 0)
            return true;
    return false;
}

static bool is_listed(const struct request *req, const char *origin)
{
    const char *host = text_or(request_header(req, "Host"), "");

    return strcasecmp(origin, strf("http://%s", host)) == 0 ||
           strcasecmp(origin, strf("https://%s", host)) == 0 ||
           is_among(origin, LOOPBACK("5173") "," LOOPBACK("8000")) ||
           is_among(origin, setting_text(SET_ALLOWED_ORIGINS));
}

bool cors_check_origin(struct request *req)
{
    const char *origin = request_header(req, "Origin");

    return !origin || is_listed(req, origin) ||
           fail(&req->err, ERR_FORBIDDEN,
                "The origin %s may not call this engine. Add it to ALLOWED_ORIGINS.",
                text_clip(origin, 200));
}

void cors_label(struct request *req)
{
    const char *origin = request_header(req, "Origin");

    reply_header(req, "Vary", "Origin");
    if (!origin || !is_listed(req, origin))
        return;
    reply_header(req, "Access-Control-Allow-Origin", origin);
    reply_header(req, "Access-Control-Expose-Headers", "*");
}

bool cors_check_socket(struct request *req)
{
    return !req->route || req->route->gives != GIVES_SOCKET || cors_check_origin(req);
}

bool cors_is_preflight(const struct request *req)
{
    return text_is(req->method, "OPTIONS") && request_header(req, "Origin") &&
           request_header(req, "Access-Control-Request-Method");
}

bool cors_answer_preflight(struct request *req)
{
    if (!cors_check_origin(req))
        return false;
    reply_header(req, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
    reply_header(req, "Access-Control-Allow-Headers",
                 request_header(req, "Access-Control-Request-Headers"));
    reply_header(req, "Access-Control-Max-Age", "600");
    req->reply.status = HTTP_NO_CONTENT;
    return true;
}
