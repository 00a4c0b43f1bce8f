#include "fcgi/input.h"

#include <string.h>

#include "fcgi/page.h"
#include "lib/text.h"

#define MOST_JSON_BYTES (2 * MIB)

static bool read_headers(struct request *req)
{
    json_t *given = json_object();

    if (!req->route->headers)
        return true;
    for (const struct field *field = req->route->headers; field->name; field++)
        PUT(given, field->name, request_header(req, field->name));
    req->headers = fields_check(req->route->headers, given, FIELDS_FROM_STRINGS, &req->err);
    return req->headers != NULL;
}

/* An empty value counts as absent, since that is what a blank form control sends. */
static json_t *parse_query(const char *text, struct error *err)
{
    json_t *given = json_object();

    for (char *rest = strf("%s", text); rest;) {
        char *raw = strsep(&rest, "&");
        const char *raw_name = strsep(&raw, "=");
        const char *name = text_url_decode(raw_name, strlen(raw_name), true);
        const char *value = raw ? text_url_decode(raw, strlen(raw), true) : "";

        if (!name || !value) {
            fail(err, ERR_BAD_REQUEST, "The query has a broken %% escape, or is not valid UTF-8.");
            return NULL;
        }
        if (*value)
            PUT(given, name, value);
    }
    return given;
}

static bool add_query(struct request *req, const struct field *fields, const json_t *given)
{
    const json_t *checked = fields_check(fields, given, FIELDS_FROM_STRINGS, &req->err);

    json_merge(req->query, checked);
    return checked != NULL;
}

static bool read_query(struct request *req)
{
    const struct route *route = req->route;
    const json_t *given = parse_query(req->query_text, &req->err);

    req->query = json_object();
    return given && (!route->query || add_query(req, route->query, given)) &&
           (route->gives != GIVES_PAGE || add_query(req, page_fields, given));
}

static bool is_json_type(const char *content_type)
{
    const char *type = text_trim(text_copy(content_type, strcspn(content_type, ";")));

    return strcasecmp(type, "application/json") == 0 ||
           (text_starts(type, "application/") && text_ends(type, "+json"));
}

bool input_json(struct request *req)
{
    size_t length = (size_t)request_length(req);

    if (length > MOST_JSON_BYTES)
        return fail(&req->err, ERR_TOO_LARGE, "The body is larger than the limit of %zu MiB.",
                    MOST_JSON_BYTES / MIB);
    if (length == 0)
        return fail(&req->err, ERR_BAD_REQUEST, "The body is empty. Send JSON.");
    if (!is_json_type(text_or(request_header(req, "Content-Type"), "")))
        return fail(&req->err, ERR_MEDIA_TYPE,
                    "The body must be JSON, sent with Content-Type: application/json.");

    char *bytes = scope_alloc(length);
    if (!request_read_all(req, bytes))
        return false;
    req->body = json_parse_shallow(bytes, length, &req->err);
    return req->body != NULL;
}

static bool read_body(struct request *req)
{
    if (req->route->takes == TAKES_ANY_JSON)
        return input_json(req);
    if (!req->route->body)
        return true;
    if (req->route->body_optional && request_length(req) == 0)
        req->body = json_object();
    else if (!input_json(req))
        return false;
    req->body = fields_check(req->route->body, req->body, FIELDS_IGNORE_UNKNOWN, &req->err);
    return req->body != NULL;
}

bool input_read(struct request *req)
{
    return read_headers(req) && read_query(req) && read_body(req);
}
