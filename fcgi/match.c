#include "fcgi/match.h"

#include <string.h>

#include "fcgi/reply.h"
#include "lib/text.h"

/* Whether a raw path fits a pattern. If so, and params is not NULL, it gains the variable parts. */
static bool fits(const char *pattern, const char *path, json_t *params)
{
    while (*pattern == '/' && *path == '/') {
        size_t wanted = strcspn(++pattern, "/");
        bool variable = *pattern == '{';
        bool takes_rest = variable && pattern[wanted - 2] == '*';
        size_t len = strcspn(++path, takes_rest ? "" : "/");
        const char *segment =
            memchr(path, '%', len) || variable ? text_url_decode(path, len, false) : path;
        size_t decoded = segment && segment != path ? strlen(segment) : len;

        if (!segment || len == 0)
            return false;
        if (!variable && (decoded != wanted || memcmp(segment, pattern, wanted) != 0))
            return false;
        if (variable && params)
            PUT(params, text_copy(pattern + 1, strcspn(pattern + 1, "*}")), segment);
        pattern += wanted;
        path += len;
    }
    return !*pattern && !*path;
}

void match_route(struct request *req)
{
    const char *method = text_is(req->method, "HEAD") ? "GET" : req->method;

    for (const struct resource *resource = resources; resource->name; resource++) {
        for (const struct route *route = resource->routes; route->path; route++) {
            if (text_is(route->method, method) && fits(route->path, req->path, NULL)) {
                req->route = route;
                req->params = json_object();
                (void)fits(route->path, req->path, req->params);
                return;
            }
        }
    }
}

static json_t *methods_at(const char *path)
{
    json_t *methods = json_array();

    for (const struct resource *resource = resources; resource->name; resource++)
        for (const struct route *route = resource->routes; route->path; route++)
            if (fits(route->path, path, NULL) && !json_holds(methods, route->method))
                PUSH(methods, route->method);
    if (json_holds(methods, "GET"))
        PUSH(methods, "HEAD");
    return methods;
}

bool match_speaks_openai(const struct request *req)
{
    if (req->route)
        return req->route->speaks_openai;
    for (const struct resource *resource = resources; resource->name; resource++)
        for (const struct route *route = resource->routes; route->path; route++)
            if (fits(route->path, req->path, NULL))
                return route->speaks_openai;
    return false;
}

bool match_check(struct request *req)
{
    if (req->route)
        return true;
    if (!text_url_decode(req->path, strlen(req->path), false))
        return fail(&req->err, ERR_BAD_REQUEST,
                    "The path has a broken %% escape, or is not valid UTF-8.");

    const char *path = text_clip(req->path, 200);
    const char *allowed = json_join(methods_at(req->path), ", ");
    if (!*allowed)
        return fail(&req->err, ERR_NOT_FOUND, "There is no route %s. /v1/openapi.json lists them.",
                    path);
    reply_header(req, "Allow", allowed);
    return fail(&req->err, ERR_METHOD, "%s does not take %s. Use: %s.", path,
                text_clip(req->method, 20), allowed);
}
