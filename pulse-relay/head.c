#include "pulse-relay/head.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/problem.h"
#include "lib/text.h"

#define MOST_TOPICS 16

/* Tells http-parser that no more HTTP follows. nginx sends no body, whatever the head says. */
#define STOP_AFTER_HEAD 2

struct reading {
    json_t *headers;
    const char *name; /* of the header whose value comes next */
    bool complete;
};

static char *lower_case(const char *bytes, size_t len)
{
    char *text = text_copy(bytes, len);

    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

/* The parser gets the head in one piece, so it never splits a name or a value. */
static int on_name(http_parser *parser, const char *bytes, size_t len)
{
    struct reading *reading = parser->data;

    reading->name = lower_case(bytes, len);
    return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t len)
{
    struct reading *reading = parser->data;

    PUT(reading->headers, reading->name, text_trim(text_copy(bytes, len)));
    return 0;
}

static int on_complete(http_parser *parser)
{
    struct reading *reading = parser->data;

    reading->complete = true;
    return STOP_AFTER_HEAD;
}

static bool read_topics(struct head *head, struct error *err)
{
    char *rest = strf("%s", head_get(head, "x-tadpole-topics"));

    head->topics = json_array();
    while (rest) {
        const char *topic = text_trim(strsep(&rest, ","));
        if (!*topic || json_holds(head->topics, topic))
            continue;
        if (!field_is_line(topic) || json_array_size(head->topics) == MOST_TOPICS)
            return fail(err, ERR_BAD_REQUEST, "X-Tadpole-Topics must be at most %d short names.",
                        MOST_TOPICS);
        PUSH(head->topics, topic);
    }
    return json_array_size(head->topics) > 0 ||
           fail(err, ERR_BAD_REQUEST, "X-Tadpole-Topics names no topic.");
}

static bool read_mode(struct head *head, struct error *err)
{
    static const char *const names[] = {
        [MODE_WEBSOCKET] = "ws", [MODE_EVENTS] = "sse", [MODE_HTTP] = "http", [MODE_TALK] = "talk"};

    for (size_t i = 0; i < COUNT(names); i++) {
        if (text_is(head_get(head, "x-tadpole-mode"), names[i])) {
            head->mode = (enum mode)i;
            return true;
        }
    }
    return fail(err, ERR_BAD_REQUEST, "X-Tadpole-Mode must be ws, sse, http or talk.");
}

static bool read_grant(struct head *head, struct error *err)
{
    const char *after = head_get(head, "x-tadpole-after");

    head->protocol = text_or(head_get(head, "x-tadpole-protocol"), NULL);
    head->stored = *after != '\0';
    if (!head->stored && (head->mode == MODE_HTTP || head->mode == MODE_TALK))
        return fail(err, ERR_BAD_REQUEST, "A slow reply needs X-Tadpole-After.");
    if (head->stored && (!text_to_int(after, &head->after) || head->after < 0))
        return fail(err, ERR_BAD_REQUEST, "X-Tadpole-After must be a whole number of 0 or more.");
    return read_topics(head, err);
}

bool head_parse(struct head *head, const char *bytes, size_t len, struct error *err)
{
    static const http_parser_settings callbacks = {
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_complete,
    };
    struct reading reading = {.headers = json_object(), .name = ""};
    http_parser parser = {.data = &reading};

    http_parser_init(&parser, HTTP_REQUEST);
    (void)http_parser_execute(&parser, &callbacks, bytes, len);
    if (HTTP_PARSER_ERRNO(&parser) != HPE_OK || !reading.complete)
        return fail(err, ERR_BAD_REQUEST, "The request is not HTTP.");

    *head = (struct head){.headers = reading.headers, .is_get = parser.method == HTTP_GET};
    return read_mode(head, err) && read_grant(head, err);
}

const char *head_get(const struct head *head, const char *name)
{
    return text_or(json_str(head->headers, name), "");
}

/* "Bad Request" becomes "bad-request". */
static char *slug_of(const char *title)
{
    char *slug = lower_case(title, strlen(title));

    for (char *space = strchr(slug, ' '); space; space = strchr(space, ' '))
        *space = '-';
    return slug;
}

/* Two statuses are the relay's alone, and take the error_code of the nearest kind. */
static json_t *problem_of(enum http_status status, const char *detail)
{
    const char *title = http_status_str(status);
    struct error err;

    fail(&err,
         status == HTTP_STATUS_UPGRADE_REQUIRED                  ? ERR_BAD_REQUEST
         : status == HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE ? ERR_TOO_LARGE
                                                                 : problem_kind(status),
         "%s", detail);
    return json_merge(problem_details(&err, NULL),
                      OBJECT(KV("type", strf("https://tadpole.os/errors/%s", slug_of(title))),
                             KV("title", title), KV("status", (int)status)));
}

void head_refuse(struct wire *wire, enum http_status status, const char *headers,
                 const char *detail)
{
    const char *title = http_status_str(status);
    const char *body = json_text(problem_of(status, detail));

    wire_puts(wire, strf("HTTP/1.1 %d %s\r\n"
                         "Content-Type: " PROBLEM_MEDIA_TYPE "\r\n"
                         "Content-Length: %zu\r\n"
                         "Connection: close\r\n"
                         "%s\r\n%s",
                         (int)status, title, strlen(body), headers, body));
    wire_finish(wire);
}
