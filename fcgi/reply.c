#include "fcgi/reply.h"

#include <ctype.h>
#include <fcgiapp.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "fcgi/access.h"
#include "fcgi/match.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/problem.h"
#include "lib/text.h"
#include "lib/topics.h"

#define COPY_BYTES (64 * KIB)
#define NOT_IMPLEMENTED 501 /* which no kind of error has; see errand_problem */

const struct field problem_fields[] = {
    {"type", FIELD_LINE, .required = true},
    {"title", FIELD_LINE, .required = true},
    {"status", FIELD_INT, .required = true},
    {"detail", FIELD_TEXT, "The cause, for a person.", .required = true},
    {"field", FIELD_LINE, "A JSON pointer to the field at fault.", .nullable = true},
    {"instance", FIELD_LINE, "The path that was asked for.", .nullable = true},
    {"error_code", FIELD_LINE},
    {"help_link", FIELD_LINE, .nullable = true},
    {"severity", FIELD_LINE, .choices = CHOICES("ERROR", "CRITICAL")},
    {NULL},
};

static const struct field openai_error_members[] = {
    {"message", FIELD_TEXT, "The cause, for a person.", .required = true},
    {"type", FIELD_LINE, .required = true},
    {"param", FIELD_LINE, "The field at fault.", .nullable = true},
    {"code", FIELD_LINE, .required = true},
    {NULL},
};

const struct field openai_error_fields[] = {
    {"error", FIELD_OBJECT, .fields = openai_error_members, .required = true},
    {NULL},
};

void reply_header(struct request *req, const char *name, const char *value)
{
    /* Some values come from the client, and a line break would start a header of its choosing. */
    if (value && !strpbrk(value, "\r\n"))
        PUT(req->reply.headers, name, value);
}

int64_t reply_retry_after(struct request *req, int64_t ms)
{
    int64_t seconds = (ms + SECOND - 1) / SECOND;

    reply_header(req, "Retry-After", strf("%" PRId64, seconds));
    return seconds;
}

bool reply_json(struct request *req, const json_t *body)
{
    reply_header(req, "Content-Type", "application/json");
    req->reply.text = json_text(body);
    return true;
}

bool reply_ok(struct request *req, const json_t *more)
{
    return reply_json(req, json_merge(OBJECT(KV("status", "ok")), more));
}

/* For clients that do not read the encoded form of the name. */
static const char *plain_name(const char *name)
{
    char *plain = strf("%s", name);

    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-_. ", *c))
            *c = '_';
    return plain;
}

/* Agents write these files, so a browser must never render one with the engine's origin. */
bool reply_file(struct request *req, int fd, int64_t size, const char *name)
{
    reply_header(req, "Content-Type", "application/octet-stream");
    reply_header(req, "Content-Disposition",
                 strf("attachment; filename=\"%s\"; filename*=UTF-8''%s", plain_name(name),
                      text_url_encode(name, "")));
    req->reply.file = fd;
    req->reply.file_size = size;
    return true;
}

static bool hand_to_relay(struct request *req, const char *mode, const char *topics)
{
    const char *pass = access_pass(req);

    /* HEAD only asks whether the stream would open. */
    if (!text_is(req->method, "HEAD")) {
        reply_header(req, "X-Accel-Redirect", "@relay");
        reply_header(req, "X-Tadpole-Mode", mode);
        reply_header(req, "X-Tadpole-Topics",
                     pass ? strf("%s," TOPIC_PASS "%s", topics, pass) : topics);
    }
    req->reply.status = HTTP_OK;
    return true;
}

bool reply_socket(struct request *req, const char *topics, const char *protocol)
{
    reply_header(req, "X-Tadpole-Protocol", protocol);
    return hand_to_relay(req, "ws", topics);
}

bool reply_talk(struct request *req, const char *topic, const char *protocol)
{
    reply_header(req, "X-Tadpole-Protocol", protocol);
    reply_header(req, "X-Tadpole-After", "0");
    return hand_to_relay(req, "talk", topic);
}

bool reply_events(struct request *req, const char *topic, int64_t after)
{
    reply_header(req, "Content-Type", "text/event-stream");
    reply_header(req, "X-Tadpole-After", strf("%" PRId64, after));
    return hand_to_relay(req, "sse", topic);
}

bool reply_later(struct request *req, const char *topic)
{
    reply_header(req, "X-Tadpole-After", "0");
    return hand_to_relay(req, "http", topic);
}

json_t *reply_link(const char *method, const char *href)
{
    return OBJECT(KV("href", href), KV("method", method));
}

static void close_file(struct reply *reply)
{
    if (reply->file >= 0)
        (void)close(reply->file);
    reply->file = -1;
}

/* OpenAI answers a wrong field with 400, and its clients would repeat a request that got 409. */
static void reply_openai_error(struct request *req)
{
    struct error *err = &req->err;

    reply_json(req, problem_openai(err->kind, NULL, err->detail, err->field));
    if (err->kind == ERR_INVALID)
        err->kind = ERR_BAD_REQUEST;
    if (err->kind == ERR_CONFLICT)
        reply_header(req, "X-Should-Retry", "false");
}

void reply_problem(struct request *req)
{
    static const char *const of_success[] = {"Location", "Content-Disposition", "X-Accel-Redirect",
                                             "X-Mission-Id", "X-Should-Retry"};
    const struct error *err = &req->err;

    if (error_status(err->kind) >= 500)
        log_error("request %s, %s: %s", req->id, req->route ? req->route->name : "-", err->detail);
    for (size_t i = 0; i < COUNT(of_success); i++)
        (void)json_object_del(req->reply.headers, of_success[i]);
    close_file(&req->reply);
    if (match_speaks_openai(req)) {
        reply_openai_error(req);
    } else {
        reply_json(req, problem_details(err, req->path));
        reply_header(req, "Content-Type", PROBLEM_MEDIA_TYPE);
    }
    req->reply.status = error_status(err->kind);
}

static const char *reason_phrase(int status)
{
    switch (status) {
    case HTTP_OK:
        return "OK";
    case HTTP_CREATED:
        return "Created";
    case HTTP_ACCEPTED:
        return "Accepted";
    case HTTP_NO_CONTENT:
        return "No Content";
    case NOT_IMPLEMENTED:
        return "NOT IMPLEMENTED";
    default:
        return problem_title(problem_kind(status));
    }
}

/* A client that has gone is no fault of ours, so a failed write only ends the copying. */
static bool put(struct request *req, const char *bytes, size_t len)
{
    return FCGX_PutStr(bytes, (int)len, req->fcgx->out) >= 0;
}

static void put_text(struct request *req, const char *text)
{
    (void)put(req, text, strlen(text));
}

static void put_file(struct request *req)
{
    char *bytes = scope_alloc(COPY_BYTES);

    for (int64_t left = req->reply.file_size; left > 0;) {
        ssize_t got = read(req->reply.file, bytes, (size_t)min64(left, COPY_BYTES));
        if (got <= 0 || !put(req, bytes, (size_t)got))
            return;
        left -= got;
    }
}

static void put_head(struct request *req)
{
    const struct reply *reply = &req->reply;
    const char *name;
    json_t *value;

    reply_header(req, "Cache-Control", "no-store");
    if (reply->text || reply->file >= 0)
        reply_header(
            req, "Content-Length",
            strf("%" PRId64, reply->text ? (int64_t)strlen(reply->text) : reply->file_size));
    put_text(req, strf("Status: %d %s\r\n", reply->status, reason_phrase(reply->status)));
    json_object_foreach (reply->headers, name, value)
        put_text(req, strf("%s: %s\r\n", name, json_string_value(value)));
    put_text(req, "\r\n");
}

void reply_send(struct request *req)
{
    put_head(req);
    if (!text_is(req->method, "HEAD")) {
        if (req->reply.text)
            put_text(req, req->reply.text);
        else if (req->reply.file >= 0)
            put_file(req);
    }
    close_file(&req->reply);
}
