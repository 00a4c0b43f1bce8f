#include "pulse-relay/client.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <utlist.h>

#include "lib/text.h"
#include "pulse-relay/audience.h"
#include "pulse-relay/replay.h"
#include "pulse-relay/websocket.h"

#define HEAD_END "\r\n\r\n"
#define HEAD_TIMEOUT_MS (10 * SECOND)
#define IDLE_MS (20 * SECOND)

/* With no length and no chunks, the body runs until the connection closes. */
#define EVENT_STREAM_HEAD                                                                          \
    "HTTP/1.1 200 OK\r\n"                                                                          \
    "Content-Type: text/event-stream\r\n"                                                          \
    "Cache-Control: no-store\r\n"                                                                  \
    "X-Accel-Buffering: no\r\n"                                                                    \
    "Connection: close\r\n\r\n"

struct client {
    struct wire *wire;
    struct seat *seats; /* NULL until it is admitted */
    enum mode mode;
    struct websocket *websocket; /* NULL in the other modes */
    struct talk *talk;           /* likewise */
    struct replay *replay;       /* NULL unless it has a stored topic */
    struct client *prev, *next;
};

static struct {
    struct bus *bus;
    struct client *clients;
    size_t count, most;
    bool dismissed;
} relay;

static void announce(const json_t *topics)
{
    if (json_array_size(topics) > 0)
        bus_send(relay.bus, CHANNEL_WATCH, OBJECT(KV("type", "watch"), KV("topics", topics)));
}

/* A client that lags loses what is transient. A WebSocket's text is not: no replay would bring it
 * back, so that client gets all of it or is closed. Nor is the sound of a talk. */
static void on_frame(void *context, struct frame *frame)
{
    struct client *client = context;

    switch (frame->kind) {
    case FRAME_TEXT:
        if (client->websocket)
            websocket_send(client->websocket, frame);
        else if (client->mode == MODE_EVENTS && wire_has_room(client->wire))
            wire_write(client->wire, frame->bytes, frame->len);
        break;
    case FRAME_BINARY:
        if (client->websocket && (client->talk || wire_has_room(client->wire)))
            websocket_send(client->websocket, frame);
        break;
    case FRAME_STORED:
        if (client->replay)
            replay_notice(client->replay,
                          frame->len ? text_copy(frame->bytes, frame->len) : frame->topic);
        break;
    case FRAME_FOLLOW:
        if (client->websocket)
            client->replay = replay_follow(client->replay, client->wire, client->websocket,
                                           text_copy(frame->bytes, frame->len));
        break;
    case FRAME_REPLY_TO:
        if (client->talk)
            talk_aim(client->talk, frame);
        break;
    case FRAME_CLOSE:
        wire_drop(client->wire);
        break;
    }
}

static bool is_websocket(const struct head *head)
{
    return head->mode == MODE_WEBSOCKET || head->mode == MODE_TALK;
}

static void admit(struct client *client, const struct head *head)
{
    const char *first = json_string_value(json_array_get(head->topics, 0));

    wire_lift_deadline(client->wire);
    client->mode = head->mode;
    client->seats = audience_join(head->topics, on_frame, client);

    /* Producers must hear of the listener before it can know that it is connected, or it would
     * miss the first events of a task that it posts straight away. */
    announce(head->topics);
    bus_flush(relay.bus);

    if (head->mode == MODE_TALK)
        client->talk = talk_open(relay.bus, first);
    if (is_websocket(head))
        client->websocket = websocket_open(client->wire, head, client->talk);
    else if (head->mode == MODE_EVENTS)
        wire_puts(client->wire, EVENT_STREAM_HEAD);
    if (head->stored)
        client->replay = replay_open(client->wire, client->websocket, first, head->after);
}

/* nginx answers for a slow reply that ends with nothing said, in the shape that its route speaks.
 */
static void turn_away(struct client *client, const struct head *head)
{
    if (head->mode == MODE_HTTP)
        wire_finish(client->wire);
    else
        head_refuse(client->wire, HTTP_STATUS_SERVICE_UNAVAILABLE, "Retry-After: 5\r\n",
                    "Too many clients are listening. Try again shortly, or raise MAX_SOCKETS.");
}

/* Even a full relay waits for the head: closing while nginx writes it would show as a 502. */
static void answer_head(struct client *client, const char *bytes, size_t len)
{
    struct head head;
    struct error err;

    if (!head_parse(&head, bytes, len, &err))
        head_refuse(client->wire, HTTP_STATUS_BAD_REQUEST, "", err.detail);
    else if (relay.count > relay.most)
        turn_away(client, &head);
    else if (!is_websocket(&head) || websocket_check(client->wire, &head))
        admit(client, &head);
}

static void read_head(struct client *client)
{
    struct evbuffer *input = wire_input(client->wire);
    ev_ssize_t end = evbuffer_search(input, HEAD_END, sizeof HEAD_END - 1, NULL).pos;

    if (end >= 0) {
        size_t len = (size_t)end + sizeof HEAD_END - 1;
        answer_head(client, must(evbuffer_pullup(input, (ev_ssize_t)len)), len);
        (void)evbuffer_drain(input, len);
    } else if (evbuffer_get_length(input) >= WIRE_MOST_INPUT) {
        head_refuse(client->wire, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, "",
                    "The request's headers are too large.");
    }
}

static void on_input(void *context)
{
    struct client *client = context;

    if (!client->seats)
        read_head(client);
    if (client->websocket)
        websocket_read(client->websocket);
    else if (client->seats)
        (void)evbuffer_drain(wire_input(client->wire), WIRE_MOST_INPUT);
}

static void on_drained(void *context)
{
    struct client *client = context;

    if (client->replay)
        replay_resume(client->replay);
}

static void client_free(struct client *client)
{
    DL_DELETE(relay.clients, client);
    relay.count--;
    audience_leave(client->seats);
    if (client->mode == MODE_HTTP || (client->mode == MODE_WEBSOCKET && client->replay))
        replay_desert(client->replay);
    replay_free(client->replay);
    websocket_free(client->websocket);
    talk_end(client->talk);
    wire_free(client->wire);
    free(client);
}

static void stop_if_done(void)
{
    if (relay.dismissed && !relay.clients)
        loop_stop();
}

static void on_end(void *context)
{
    client_free(context);
    stop_if_done();
}

void clients_start(struct bus *bus, size_t most)
{
    relay.bus = bus;
    relay.most = most;
}

void client_accept(int fd)
{
    static const struct wire_events events = {on_input, on_drained, on_end};
    struct client *client = xalloc(sizeof *client);

    client->wire = wire_open(fd, &events, client);
    wire_set_deadline(client->wire, HEAD_TIMEOUT_MS);
    DL_APPEND(relay.clients, client);
    relay.count++;
}

/* Proxies close a connection that says nothing. */
static void keep_alive(struct client *client)
{
    if (!client->seats || !wire_idle_for(client->wire, IDLE_MS))
        return;
    if (client->websocket)
        websocket_ping(client->websocket);
    else if (client->mode == MODE_EVENTS)
        wire_puts(client->wire, ": keep-alive\n\n");
}

void clients_renew(void)
{
    struct client *client;

    announce(audience_topics());
    replays_renew();
    DL_FOREACH (relay.clients, client)
        keep_alive(client);
}

void clients_dismiss(void)
{
    struct client *client;

    relay.dismissed = true;
    DL_FOREACH (relay.clients, client) {
        if (client->websocket)
            websocket_leave(client->websocket);
        else
            wire_finish(client->wire);
    }
    stop_if_done();
}

void clients_free(void)
{
    struct client *client;
    struct client *next;

    DL_FOREACH_SAFE (relay.clients, client, next)
        client_free(client);
}
