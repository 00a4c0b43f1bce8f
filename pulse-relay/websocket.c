#include "pulse-relay/websocket.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

#include "lib/encoding.h"
#include "lib/sha.h"
#include "lib/text.h"
#include "pulse-relay/deflate.h"

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
#define KEY_DIGITS 22 /* 16 bytes, before the padding */
#define MOST_CLIENT_MESSAGE (64 * KIB)
#define CLOSE_PATIENCE_MS (10 * SECOND)

struct websocket {
    struct wire *wire;
    wslay_event_context_ptr framing;
    struct talk *talk; /* or NULL */
    bool deflates;
    bool awaits_close;
};

static bool is_key(const char *key)
{
    return strspn(key, BASE64_DIGITS) == KEY_DIGITS && text_is(key + KEY_DIGITS, "==");
}

bool websocket_check(struct wire *wire, const struct head *head)
{
    if (strcasecmp(head_get(head, "upgrade"), "websocket") != 0 ||
        !text_is(head_get(head, "sec-websocket-version"), "13")) {
        head_refuse(wire, HTTP_STATUS_UPGRADE_REQUIRED,
                    "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n",
                    "This address is a WebSocket. Connect with a client that speaks version 13.");
        return false;
    }
    if (!head->is_get || !is_key(head_get(head, "sec-websocket-key"))) {
        head_refuse(wire, HTTP_STATUS_BAD_REQUEST, "",
                    "A WebSocket opens with a GET whose Sec-WebSocket-Key is 16 bytes in base64.");
        return false;
    }
    return true;
}

/* The Sec-WebSocket-Accept for a key, in scope. */
static char *proof_of(const char *key)
{
    const char *salted = strf("%s" HANDSHAKE_GUID, key);
    unsigned char digest[SHA1_BYTES];

    sha1(digest, salted, strlen(salted));
    return base64_encode(digest, sizeof digest);
}

static ssize_t take_input(wslay_event_context_ptr framing, uint8_t *out, size_t most,
                          UNUSED int flags, void *context)
{
    struct websocket *websocket = context;
    int len = evbuffer_remove(wire_input(websocket->wire), out, most);

    if (len > 0)
        return len;
    wslay_event_set_error(framing, len ? WSLAY_ERR_CALLBACK_FAILURE : WSLAY_ERR_WOULDBLOCK);
    return -1;
}

/* Takes everything, so that the only backlog is the wire's, which is bounded. */
static ssize_t give_output(UNUSED wslay_event_context_ptr framing, const uint8_t *bytes, size_t len,
                           UNUSED int flags, void *context)
{
    struct websocket *websocket = context;

    wire_write(websocket->wire, bytes, len);
    return (ssize_t)len;
}

static void on_message(wslay_event_context_ptr framing,
                       const struct wslay_event_on_msg_recv_arg *message, void *context)
{
    struct websocket *websocket = context;
    SCOPE;

    if (!websocket->talk || websocket->awaits_close || wslay_is_ctrl_frame(message->opcode) ||
        talk_pass(websocket->talk, message->opcode == WSLAY_BINARY_FRAME,
                  (const char *)message->msg, message->msg_length))
        return;
    wslay_event_shutdown_read(framing);
    if (wslay_event_queue_close(framing, WSLAY_CODE_POLICY_VIOLATION,
                                (const uint8_t *)TALK_TOO_FAST, strlen(TALK_TOO_FAST)) != 0)
        wire_finish(websocket->wire);
}

struct websocket *websocket_open(struct wire *wire, const struct head *head, struct talk *talk)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = take_input,
                                                           .send_callback = give_output,
                                                           .on_msg_recv_callback = on_message};
    const char *extension =
        talk ? NULL : deflate_answer(head_get(head, "sec-websocket-extensions"));
    struct websocket *websocket = xalloc(sizeof *websocket);

    websocket->wire = wire;
    websocket->talk = talk;
    if (wslay_event_context_server_init(&websocket->framing, &callbacks, websocket) != 0)
        fatal("out of memory");
    wslay_event_config_set_max_recv_msg_length(websocket->framing, MOST_CLIENT_MESSAGE);

    wire_puts(wire, strf("HTTP/1.1 101 Switching Protocols\r\n"
                         "Upgrade: websocket\r\n"
                         "Connection: Upgrade\r\n"
                         "Sec-WebSocket-Accept: %s\r\n",
                         proof_of(head_get(head, "sec-websocket-key"))));
    if (extension) {
        /* This client's messages are ignored, so they need no inflating. */
        websocket->deflates = true;
        wslay_event_config_set_allowed_rsv_bits(websocket->framing, WSLAY_RSV1_BIT);
        wire_puts(wire, strf("Sec-WebSocket-Extensions: %s\r\n", extension));
    }
    if (head->protocol)
        wire_puts(wire, strf("Sec-WebSocket-Protocol: %s\r\n", head->protocol));
    wire_puts(wire, "\r\n");
    return websocket;
}

void websocket_free(struct websocket *websocket)
{
    if (websocket)
        wslay_event_context_free(websocket->framing);
    free(websocket);
}

/* Follows every call that may have queued a frame, given that call's result. wslay queues a close
 * by itself, in answer to one or to a broken frame, so there may be output even after a failure. */
static void flush(struct websocket *websocket, int result)
{
    bool failed = wslay_event_send(websocket->framing) != 0 || result != 0;

    if (websocket->awaits_close ? !wslay_event_want_read(websocket->framing)
                                : failed || wslay_event_get_close_sent(websocket->framing))
        wire_finish(websocket->wire);
}

void websocket_read(struct websocket *websocket)
{
    flush(websocket, wslay_event_recv(websocket->framing));
}

void websocket_send(struct websocket *websocket, struct frame *frame)
{
    bool binary = frame->kind == FRAME_BINARY;
    bool deflated = binary && websocket->deflates && deflate_frame(frame);
    struct wslay_event_msg message = {binary ? WSLAY_BINARY_FRAME : WSLAY_TEXT_FRAME,
                                      (const uint8_t *)(deflated ? frame->deflated : frame->bytes),
                                      deflated ? frame->deflated_len : frame->len};

    flush(websocket, wslay_event_queue_msg_ex(websocket->framing, &message,
                                              deflated ? WSLAY_RSV1_BIT : WSLAY_RSV_NONE));
}

void websocket_ping(struct websocket *websocket)
{
    struct wslay_event_msg message = {WSLAY_PING, (const uint8_t *)"", 0};

    flush(websocket, wslay_event_queue_msg(websocket->framing, &message));
}

/* A talk's client is still sending. Were the socket closed under it, the reset could take with it
 * the last frames, which say why the talk ended. */
void websocket_finish(struct websocket *websocket)
{
    if (websocket->talk && !websocket->awaits_close) {
        websocket->awaits_close = true;
        wire_set_deadline(websocket->wire, CLOSE_PATIENCE_MS);
    }
    flush(websocket,
          wslay_event_queue_close(websocket->framing, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0));
}

void websocket_leave(struct websocket *websocket)
{
    websocket->awaits_close = false;
    flush(websocket, wslay_event_queue_close(websocket->framing, WSLAY_CODE_GOING_AWAY, NULL, 0));
}
