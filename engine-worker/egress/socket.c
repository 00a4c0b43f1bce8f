#include "engine-worker/egress/socket.h"

#include <event2/event.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

#include "engine-worker/egress/line.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/encoding.h"
#include "lib/loop.h"
#include "lib/sha.h"
#include "lib/text.h"

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define HEAD_END "\r\n\r\n"
#define KEY_BYTES 16
#define HANDSHAKE_MS (20 * SECOND)
#define REFUSAL_MS 200 /* for the body of a refusal, once its head has come */
#define MOST_HANDSHAKE_BYTES (64 * KIB)
#define MOST_MESSAGE (4 * MIB)
#define MOST_BACKLOG (2 * MIB)
#define READ_BYTES (16 * KIB)
#define CLOSE_CODE_BYTES 2

struct egress_socket {
    struct egress *egress; /* NULL once it has failed to connect */
    const struct socket_events *events;
    void *context;
    struct event *readable, *writable; /* NULL until it has connected */
    struct timer *end;                 /* the handshake's deadline, and then the time to report */
    wslay_event_context_ptr framing;   /* NULL until it is open */
    struct buf request, reply;         /* of the handshake */
    size_t request_sent, reply_taken;
    char *proof, *failure, *reason;
    long status;
    bool ending, calling, freed;
};

static void destroy(struct egress_socket *socket)
{
    if (socket->framing) {
        if (wslay_event_queue_close(socket->framing, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0) == 0)
            (void)wslay_event_send(socket->framing);
        wslay_event_context_free(socket->framing);
    }
    if (socket->readable) {
        event_free(socket->readable);
        event_free(socket->writable);
    }
    if (socket->egress)
        egress_cancel(socket->egress);
    timer_free(socket->end);
    buf_free(&socket->request);
    buf_free(&socket->reply);
    free(socket->proof);
    free(socket->failure);
    free(socket->reason);
    free(socket);
}

void socket_free(struct egress_socket *socket)
{
    if (socket && socket->calling)
        socket->freed = true;
    else if (socket)
        destroy(socket);
}

/* `failure` is NULL if the server said what it had to. The first cause stands. */
static void end(struct egress_socket *socket, const char *failure)
{
    if (socket->ending)
        return;
    socket->ending = true;
    socket->failure = xstrdup(failure);
    if (socket->readable)
        (void)event_del(socket->readable);
    timer_after(socket->end, 0);
}

/* It may have come in chunks, whose sizes stand round the JSON. */
static const char *body_of_refusal(const struct egress_socket *socket)
{
    const char *body = text_repair(buf_text(&socket->reply) + socket->reply_taken,
                                   socket->reply.len - socket->reply_taken);
    const char *first = strchr(body, '{');
    const char *last = strrchr(body, '}');
    const json_t *value =
        first && last > first ? json_read(text_copy(first, (size_t)(last - first) + 1)) : NULL;

    return value ? json_text(value) : body;
}

static void on_end(void *context)
{
    struct egress_socket *socket = context;
    bool refused = socket->status && socket->status != SOCKET_OPENED;
    const char *said = refused ? body_of_refusal(socket) : text_or(socket->reason, "");
    const char *failure = socket->ending ? socket->failure : "it did not answer the handshake";

    socket->ending = true;
    if (socket->readable)
        (void)event_del(socket->readable);
    socket->events->on_close(
        socket->context,
        &(struct egress_outcome){.status = socket->status,
                                 .failure = refused || !failure ? NULL : strf("%s", failure),
                                 .sent = true,
                                 .body = strf("%s", egress_redact(socket->egress, said))});
}

/* These two return how many bytes moved: 0 if none can now, or the socket has ended. */
static size_t transmit(struct egress_socket *socket, const void *bytes, size_t len)
{
    size_t sent = 0;
    CURLcode result = curl_easy_send(egress_transfer(socket->egress), bytes, len, &sent);

    if (result != CURLE_OK && result != CURLE_AGAIN)
        end(socket, curl_easy_strerror(result));
    else if (sent < len && event_add(socket->writable, NULL) != 0)
        end(socket, "its connection cannot be watched");
    return result == CURLE_OK ? sent : 0;
}

static size_t receive(struct egress_socket *socket, void *out, size_t most)
{
    size_t got = 0;
    CURLcode result = curl_easy_recv(egress_transfer(socket->egress), out, most, &got);

    if (result != CURLE_AGAIN && (result != CURLE_OK || got == 0))
        end(socket, result == CURLE_OK ? "it hung up" : curl_easy_strerror(result));
    return result == CURLE_OK ? got : 0;
}

static ssize_t moved(wslay_event_context_ptr framing, size_t len)
{
    if (len == 0)
        wslay_event_set_error(framing, WSLAY_ERR_WOULDBLOCK);
    return len ? (ssize_t)len : -1;
}

/* The first frames may have come with the handshake's reply. */
static ssize_t take_input(wslay_event_context_ptr framing, uint8_t *out, size_t most,
                          UNUSED int flags, void *context)
{
    struct egress_socket *socket = context;
    size_t early = (size_t)min64((int64_t)(socket->reply.len - socket->reply_taken), (int64_t)most);

    if (socket->ending || socket->freed)
        return moved(framing, 0);
    memcpy(out, buf_text(&socket->reply) + socket->reply_taken, early);
    socket->reply_taken += early;
    return moved(framing, early ? early : receive(socket, out, most));
}

static ssize_t give_output(wslay_event_context_ptr framing, const uint8_t *bytes, size_t len,
                           UNUSED int flags, void *context)
{
    return moved(framing, transmit(context, bytes, len));
}

static int make_mask(UNUSED wslay_event_context_ptr framing, uint8_t *out, size_t len,
                     UNUSED void *context)
{
    randombytes_buf(out, len);
    return 0;
}

static void on_frame(UNUSED wslay_event_context_ptr framing,
                     const struct wslay_event_on_msg_recv_arg *message, void *context)
{
    struct egress_socket *socket = context;
    const char *bytes = (const char *)message->msg;
    SCOPE;

    if (socket->ending || socket->freed)
        return;
    if (message->opcode == WSLAY_CONNECTION_CLOSE) {
        if (message->msg_length > CLOSE_CODE_BYTES)
            socket->reason = xstrdup(
                text_repair(bytes + CLOSE_CODE_BYTES, message->msg_length - CLOSE_CODE_BYTES));
        end(socket, NULL);
    } else if (!wslay_is_ctrl_frame(message->opcode) && message->msg_length > 0) {
        socket->events->on_message(
            socket->context,
            egress_redact(socket->egress, text_repair(bytes, message->msg_length)));
    }
}

static void flush(struct egress_socket *socket)
{
    size_t left = socket->request.len - socket->request_sent;

    if (left > 0)
        socket->request_sent += transmit(socket, socket->request.data + socket->request_sent, left);
    else if (socket->framing && wslay_event_send(socket->framing) != 0)
        end(socket, "it could not be written to");
}

static void start_framing(struct egress_socket *socket)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = take_input,
                                                           .send_callback = give_output,
                                                           .genmask_callback = make_mask,
                                                           .on_msg_recv_callback = on_frame};

    if (wslay_event_context_client_init(&socket->framing, &callbacks, socket) != 0)
        fatal("out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->framing, MOST_MESSAGE);
    timer_cancel(socket->end);
    socket->events->on_open(socket->context);
}

static void judge_head(struct egress_socket *socket, const char *head)
{
    const char *proof =
        egress_header(&(struct egress_outcome){.headers = head}, "sec-websocket-accept");
    long status = text_starts(head, "HTTP/1.") ? strtol(head + strcspn(head, " "), NULL, 10) : 0;

    if (status <= 0 || (status == SOCKET_OPENED && !text_is(proof, socket->proof))) {
        end(socket, "it does not speak WebSocket");
        return;
    }
    socket->status = status;
    if (status == SOCKET_OPENED)
        start_framing(socket);
    else
        timer_after(socket->end, REFUSAL_MS);
}

static void read_reply(struct egress_socket *socket)
{
    char *bytes = scope_alloc_raw(READ_BYTES);

    while (!socket->framing && !socket->ending) {
        size_t got = receive(socket, bytes, READ_BYTES);
        if (got == 0)
            return;
        buf_add(&socket->reply, bytes, got);

        const char *reply = buf_text(&socket->reply);
        const char *head_end = socket->reply_taken ? NULL : strstr(reply, HEAD_END);
        if (socket->reply.full) {
            end(socket, "its reply is too large");
        } else if (head_end) {
            socket->reply_taken = (size_t)(head_end - reply) + strlen(HEAD_END);
            judge_head(socket, text_copy(reply, socket->reply_taken));
        }
    }
}

static void on_ready(UNUSED evutil_socket_t fd, short what, void *context)
{
    struct egress_socket *socket = context;
    SCOPE;

    socket->calling = true;
    if (what & EV_READ)
        read_reply(socket);
    if ((what & EV_READ) && socket->framing &&
        (wslay_event_recv(socket->framing) != 0 || !wslay_event_want_read(socket->framing)))
        end(socket, "it sent a broken or oversized message");
    socket->calling = false;
    if (socket->freed)
        destroy(socket);
    else
        flush(socket);
}

static void write_request(struct egress_socket *socket, const char *url)
{
    const char *host = url + strcspn(url, "/") + strlen("//");
    const char *target = host + strcspn(host, "/");
    unsigned char nonce[KEY_BYTES];
    unsigned char digest[SHA1_BYTES];

    randombytes_buf(nonce, sizeof nonce);

    const char *key = base64_encode(nonce, sizeof nonce);
    const char *salted = strf("%s" HANDSHAKE_GUID, key);
    sha1(digest, salted, strlen(salted));
    socket->proof = xstrdup(base64_encode(digest, sizeof digest));
    buf_printf(&socket->request,
               "GET %s HTTP/1.1\r\nHost: %.*s\r\nUser-Agent: tadpole-os/" TADPOLE_VERSION "\r\n"
               "Upgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n",
               target, (int)(target - host), host, key);
    for (const struct curl_slist *header = egress_headers(socket->egress); header;
         header = header->next)
        buf_printf(&socket->request, "%s\r\n", header->data);
    buf_puts(&socket->request, "\r\n");
}

static void on_connected(void *context)
{
    struct egress_socket *socket = context;
    CURL *transfer = egress_transfer(socket->egress);
    curl_socket_t fd = CURL_SOCKET_BAD;
    char *url = NULL;

    if (curl_easy_getinfo(transfer, CURLINFO_ACTIVESOCKET, &fd) != CURLE_OK ||
        curl_easy_getinfo(transfer, CURLINFO_EFFECTIVE_URL, &url) != CURLE_OK ||
        fd == CURL_SOCKET_BAD || !strstr(url, "://")) {
        end(socket, "it hung up");
        return;
    }
    write_request(socket, url);
    socket->readable = must(event_new(loop_base(), fd, EV_READ | EV_PERSIST, on_ready, socket));
    socket->writable = must(event_new(loop_base(), fd, EV_WRITE, on_ready, socket));
    timer_after(socket->end, HANDSHAKE_MS);
    if (socket->request.full)
        end(socket, "the provider's headers are too large");
    else if (event_add(socket->readable, NULL) != 0)
        end(socket, "its connection cannot be watched");
    else
        flush(socket);
}

static void on_unconnected(void *context, const struct egress_outcome *outcome)
{
    struct egress_socket *socket = context;

    socket->egress = NULL;
    socket->ending = true;
    socket->events->on_close(socket->context, outcome);
}

struct egress_socket *socket_open(const json_t *route, const char *path, bool (*may_send)(void),
                                  const struct socket_events *events, void *context,
                                  struct error *err)
{
    struct egress_socket *socket = xalloc(sizeof *socket);

    *socket = (struct egress_socket){.events = events,
                                     .context = context,
                                     .end = timer_new(on_end, socket),
                                     .request = BUF(MOST_HANDSHAKE_BYTES),
                                     .reply = BUF(MOST_HANDSHAKE_BYTES)};
    socket->egress = egress_start(&(struct egress_request){.route = route,
                                                           .path = path,
                                                           .silence_ms = HANDSHAKE_MS,
                                                           .may_send = may_send,
                                                           .on_connected = on_connected,
                                                           .on_done = on_unconnected,
                                                           .context = socket},
                                  err);
    if (socket->egress)
        return socket;
    destroy(socket);
    return NULL;
}

void socket_send(struct egress_socket *socket, const char *text)
{
    struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)text, strlen(text)};

    if (!socket->framing || socket->ending)
        return;
    if (wslay_event_get_queued_msg_length(socket->framing) > MOST_BACKLOG ||
        wslay_event_queue_msg(socket->framing, &message) != 0)
        end(socket, "it stopped reading");
    else if (!socket->calling)
        flush(socket);
}
