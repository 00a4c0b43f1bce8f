/* http.c - Streamable HTTP: a POST for each message, answered with JSON or a stream of events.
 *
 * Messages arrive inside libcurl's callbacks, where no request may start or stop. So both wait for
 * the channel's timer. */
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/egress/egress.h"
#include "engine-worker/egress/sealed.h"
#include "engine-worker/mcp/hidden.h"
#include "engine-worker/mcp/transport.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/encoding.h"
#include "lib/lines.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_EXCHANGES 1024
#define MOST_BODY_BYTES (16 * MIB)
#define MOST_QUOTED_BYTES 300
#define LASTING_MS (MINUTE * 60 * 24)
#define FAREWELL_MS (5 * SECOND)

struct exchange {
    struct session *session;
    int64_t tag;
    char *body, *headers; /* JSON; no body for a GET */
    struct egress *egress;
    struct lines events;
    struct buf plain;
    bool lasting, in_session, is_stream, abandoned;
    struct exchange *prev, *next;
};

struct session {
    struct link *link;
    const json_t *server;
    char *id, *protocol;
    struct exchange *exchanges;
    size_t count;
    struct timer *flush;
};

static void forget(struct exchange *exchange)
{
    DL_DELETE(exchange->session->exchanges, exchange);
    exchange->session->count--;
    if (exchange->egress)
        egress_cancel(exchange->egress);
    lines_free(&exchange->events);
    buf_free(&exchange->plain);
    free(exchange->body);
    free(exchange->headers);
    free(exchange);
}

static void on_head(void *context, const struct egress_outcome *so_far)
{
    struct exchange *exchange = context;

    exchange->is_stream =
        strcasestr(text_or(egress_header(so_far, "Content-Type"), ""), "text/event-stream");
    if (!exchange->session->id && !exchange->session->protocol && so_far->status / 100 == 2)
        exchange->session->id = xstrdup(egress_header(so_far, "Mcp-Session-Id"));
}

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct exchange *exchange = context;

    if (exchange->is_stream)
        return lines_feed(&exchange->events, bytes, len);
    buf_add(&exchange->plain, bytes, len);
    return !exchange->plain.full;
}

static const char *trouble(const struct exchange *exchange, const struct egress_outcome *outcome)
{
    const char *said = json_str(json_get(json_read(outcome->body), "error"), "message");
    long status = outcome->status;

    if (outcome->failure)
        return strf("%s: %s", status ? "broke off its answer" : "cannot be reached",
                    outcome->failure);
    if (status / 100 == 2)
        return "replied without an MCP answer. Check its \"url\"";
    said = hidden_in_error(exchange->session->server, text_trim(text_or(said, outcome->body)));
    return strf("answered HTTP %ld%s%s%s", status,
                status == 401 || status == 403 ? " (check the key in its \"headers\")"
                : status == 404 || status == 405 || status / 100 == 3 ? " (check its \"url\")"
                                                                      : "",
                *said ? ": " : "", text_clip(said, MOST_QUOTED_BYTES));
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct exchange *exchange = context;
    struct link *link = exchange->session->link;

    /* The standard says 404. Servers made from the SDK's example say 400. */
    bool lost = exchange->in_session &&
                (outcome->status == 404 ||
                 (outcome->status == 400 && strcasestr(outcome->body, "session id")));

    exchange->egress = NULL;
    if (!outcome->failure && !lost) {
        lines_finish(&exchange->events);
        link_receive(link, buf_text(&exchange->plain), exchange->plain.len);
        link_receive(link, outcome->body, strlen(outcome->body));
    }
    link_delivered(link,
                   &(struct delivery){exchange->tag, outcome->status, trouble(exchange, outcome),
                                      outcome->sent, outcome->blocked, lost});
    forget(exchange);
}

/* On failure: NULL. */
static struct egress *start(const struct session *session, struct egress_request request,
                            struct error *err)
{
    const json_t *own = hidden_open(session->server, "headers", err);
    json_t *headers = json_merge(json_object(), request.headers);
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)own, name, value)
        if (strcasecmp(name, "Content-Type") != 0 && strcasecmp(name, "Accept") != 0)
            PUT(headers, name, value);
    if (session->id)
        PUT(headers, "Mcp-Session-Id", session->id);

    /* Filled here, so that a ${NAME} in a header that a model wrote is left as it is. */
    request.url = sealed_fill(json_str(json_get(session->server, "config"), "url"),
                              json_get(session->server, "secrets"), err);
    request.headers = headers;
    request.private = json_bool(session->server, "private");
    request.may_send = worker_may_act;
    return own && request.url ? egress_start(&request, err) : NULL;
}

static void begin(struct exchange *exchange)
{
    struct session *session = exchange->session;
    int64_t patience = setting_int(SET_MCP_SECS) * SECOND + MINUTE; /* the link's limit is first */
    struct error err;

    exchange->in_session = session->id != NULL;
    exchange->egress =
        start(session,
              (struct egress_request){.headers = json_read(exchange->headers),
                                      .text = exchange->body,
                                      .silence_ms = exchange->lasting ? LASTING_MS : patience,
                                      .on_head = on_head,
                                      .on_data = on_data,
                                      .on_done = on_done,
                                      .context = exchange},
              &err);
    if (exchange->egress)
        return;
    link_delivered(session->link, &(struct delivery){.tag = exchange->tag,
                                                     .why = strf("was not asked: %s", err.detail)});
    forget(exchange);
}

static void flush(void *context)
{
    struct session *session = context;
    struct exchange *exchange;
    struct exchange *next;

    DL_FOREACH_SAFE (session->exchanges, exchange, next)
        if (exchange->abandoned)
            forget(exchange);
        else if (!exchange->egress)
            begin(exchange);
}

static struct exchange *queue(struct session *session, const char *protocol, json_t *headers)
{
    struct exchange *exchange = xalloc(sizeof *exchange);

    if (protocol)
        PUT(headers, "MCP-Protocol-Version", protocol);
    free(session->protocol);
    session->protocol = xstrdup(protocol);
    exchange->session = session;
    exchange->headers = xstrdup(json_text(headers));
    exchange->plain = BUF(MOST_BODY_BYTES);
    lines_init(&exchange->events, true, link_receive, session->link);
    DL_APPEND(session->exchanges, exchange);
    session->count++;
    timer_soon(session->flush);
    return exchange;
}

static const char *as_header(const char *text)
{
    size_t len = strlen(text);
    bool plain = len > 0 && *text != ' ' && text[len - 1] != ' ' && !text_starts(text, "=?base64?");

    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        plain = plain && *at >= ' ' && *at <= '~';
    return plain ? text : strf("=?base64?%s?=", base64_encode(text, len));
}

static void add_routing(json_t *headers, const struct mcp_message *message)
{
    const char *tool = json_str(json_get(message->body, "params"), "name");
    const char *name;
    json_t *value;

    PUT(headers, "Mcp-Method", json_get(message->body, "method"));
    if (tool)
        PUT(headers, "Mcp-Name", as_header(tool));
    json_object_foreach ((json_t *)message->mirrored, name, value)
        PUT(headers, strf("Mcp-Param-%s", name), as_header(json_string_value(value)));
}

static bool post(void *channel, const struct mcp_message *message)
{
    struct session *session = channel;
    json_t *headers = OBJECT(KV("Content-Type", "application/json"),
                             KV("Accept", "application/json, text/event-stream"));

    if (session->count >= MOST_EXCHANGES)
        return false;
    if (text_is(message->protocol, MCP_CURRENT))
        add_routing(headers, message);

    struct exchange *exchange = queue(session, message->protocol, headers);
    exchange->body = xstrdup(json_text(message->body));
    exchange->tag = message->tag;
    exchange->lasting = message->lasting;
    return true;
}

static void listen_for_news(void *channel, const char *protocol)
{
    queue(channel, protocol, OBJECT(KV("Accept", "text/event-stream")))->lasting = true;
}

static void abandon(void *channel, int64_t tag)
{
    struct session *session = channel;

    for (struct exchange *exchange = session->exchanges; exchange; exchange = exchange->next)
        exchange->abandoned = exchange->abandoned || exchange->tag == tag;
    timer_soon(session->flush);
}

static void *open_session(struct link *link, const json_t *server, UNUSED struct error *err)
{
    struct session *session = xalloc(sizeof *session);

    *session = (struct session){link, server, .flush = timer_new(flush, session)};
    return session;
}

static void ignore(UNUSED void *context, UNUSED const struct egress_outcome *outcome)
{
}

static void close_session(void *channel, bool politely)
{
    struct session *session = channel;
    struct error err;

    while (session->exchanges)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow utlist's links */
        forget(session->exchanges);
    if (politely && session->id && session->protocol)
        (void)start(session,
                    (struct egress_request){
                        .method = "DELETE",
                        .headers = OBJECT(KV("MCP-Protocol-Version", session->protocol)),
                        .silence_ms = FAREWELL_MS,
                        .on_done = ignore},
                    &err);
    timer_free(session->flush);
    free(session->id);
    free(session->protocol);
    free(session);
}

const struct transport http_transport = {open_session, close_session, post, abandon,
                                         listen_for_news};
