/* The target for the relay: a connection's head, then a WebSocket's frames. Its wire is two
 * buffers. */
#include <event2/buffer.h>
#include <string.h>

#include "pulse-relay/websocket.h"
#include "tests/fuzz/target.h"

struct wire {
    struct evbuffer *input;
    struct buf output;
    bool finished;
};

struct evbuffer *wire_input(struct wire *wire)
{
    return wire->input;
}

void wire_write(struct wire *wire, const void *bytes, size_t len)
{
    buf_add(&wire->output, bytes, len);
}

void wire_puts(struct wire *wire, const char *text)
{
    buf_puts(&wire->output, text);
}

void wire_finish(struct wire *wire)
{
    wire->finished = true;
}

void wire_set_deadline(UNUSED struct wire *wire, UNUSED int64_t ms)
{
}

struct talk {
    size_t room;
};

bool talk_pass(struct talk *talk, UNUSED bool binary, const char *bytes, size_t len)
{
    if (len > talk->room)
        return false;
    talk->room -= len;
    (void)text_copy(bytes, len);
    return true;
}

static void converse(struct wire *wire, const struct head *head)
{
    struct talk talk = {KIB};
    struct websocket *websocket =
        websocket_open(wire, head, head->mode == MODE_TALK ? &talk : NULL);
    const char *answer = buf_text(&wire->output);
    struct frame frame = {"topic", FRAME_BINARY, scope_alloc(KIB), KIB};

    /* Nothing that the client sent can end the answer's head early. */
    HOLDS(strstr(answer, "\r\n\r\n") == answer + wire->output.len - 4);
    websocket_read(websocket);
    if (!wire->finished)
        websocket_send(websocket, &frame);
    websocket_free(websocket);
}

void fuzz_websocket(const char *bytes, size_t len)
{
    const char *gap = memmem(bytes, len, "\r\n\r\n", 4);
    size_t head_len = gap ? (size_t)(gap + 4 - bytes) : len;
    struct error err = {0};
    struct head head;

    if (!head_parse(&head, bytes, head_len, &err)) {
        check_refusal(&err);
        return;
    }

    struct wire wire = {must(evbuffer_new()), BUF(16 * MIB)};
    HOLDS(evbuffer_add(wire.input, bytes + head_len, len - head_len) == 0);
    if (websocket_check(&wire, &head))
        converse(&wire, &head);
    else
        HOLDS(wire.finished && text_starts(buf_text(&wire.output), "HTTP/1.1 4"));
    evbuffer_free(wire.input);
    buf_free(&wire.output);
}
