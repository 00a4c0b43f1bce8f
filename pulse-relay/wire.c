#include "pulse-relay/wire.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/log.h"

#define SMALL_BACKLOG (64 * KIB)
#define MOST_BACKLOG MIB
#define WRITE_TIMEOUT_SECS 30

struct wire {
    struct bufferevent *socket;
    struct timer *end;
    const struct wire_events *events;
    void *owner;
    size_t largest; /* write since the output was last empty */
    int64_t written_at;
    bool closing;
};

static size_t backlog(const struct wire *wire)
{
    return evbuffer_get_length(bufferevent_get_output(wire->socket));
}

static void on_readable(UNUSED struct bufferevent *socket, void *context)
{
    struct wire *wire = context;
    SCOPE;

    if (wire->closing)
        (void)evbuffer_drain(wire_input(wire), WIRE_MOST_INPUT);
    else
        wire->events->on_input(wire->owner);
}

static void on_written(UNUSED struct bufferevent *socket, void *context)
{
    struct wire *wire = context;
    SCOPE;

    wire->largest = 0;
    if (wire->closing)
        wire_drop(wire);
    else
        wire->events->on_drained(wire->owner);
}

/* The other end closed, failed, or took nothing for the whole write time-out. */
static void on_trouble(UNUSED struct bufferevent *socket, UNUSED short what, void *context)
{
    wire_drop(context);
}

struct wire *wire_open(int fd, const struct wire_events *events, void *owner)
{
    const struct timeval write_timeout = {.tv_sec = WRITE_TIMEOUT_SECS};
    struct wire *wire = xalloc(sizeof *wire);

    *wire = (struct wire){
        .socket = must(bufferevent_socket_new(loop_base(), fd, BEV_OPT_CLOSE_ON_FREE)),
        .end = timer_new(events->on_end, owner),
        .events = events,
        .owner = owner,
        .written_at = clock_steady(),
    };
    bufferevent_setcb(wire->socket, on_readable, on_written, on_trouble, wire);
    bufferevent_setwatermark(wire->socket, EV_READ, 0, WIRE_MOST_INPUT);

    /* By default a pass of the loop writes no more than it reads from Redis, so a reader that had
     * fallen behind in a burst could not catch up. */
    if (bufferevent_set_max_single_write(wire->socket, MOST_BACKLOG) != 0 ||
        bufferevent_set_timeouts(wire->socket, NULL, &write_timeout) != 0 ||
        bufferevent_enable(wire->socket, EV_READ) != 0)
        wire_drop(wire);
    return wire;
}

void wire_free(struct wire *wire)
{
    bufferevent_free(wire->socket);
    timer_free(wire->end);
    free(wire);
}

struct evbuffer *wire_input(struct wire *wire)
{
    return bufferevent_get_input(wire->socket);
}

void wire_write(struct wire *wire, const void *bytes, size_t len)
{
    if (wire->closing || len == 0)
        return;

    /* One large write, such as a replayed page, says nothing about the reader. */
    wire->largest = len > wire->largest ? len : wire->largest;
    wire->written_at = clock_steady();
    if (backlog(wire) + len > MOST_BACKLOG + wire->largest) {
        log_warn("closed a client that was %zu bytes behind", backlog(wire));
        wire_drop(wire);
    } else if (bufferevent_write(wire->socket, bytes, len) != 0) {
        wire_drop(wire);
    }
}

void wire_puts(struct wire *wire, const char *text)
{
    wire_write(wire, text, strlen(text));
}

bool wire_has_room(const struct wire *wire)
{
    return !wire->closing && backlog(wire) <= SMALL_BACKLOG;
}

bool wire_idle_for(const struct wire *wire, int64_t ms)
{
    return backlog(wire) == 0 && clock_steady() - wire->written_at >= ms;
}

void wire_set_deadline(struct wire *wire, int64_t ms)
{
    if (!wire->closing)
        timer_after(wire->end, ms);
}

void wire_lift_deadline(struct wire *wire)
{
    if (!wire->closing)
        timer_cancel(wire->end);
}

void wire_finish(struct wire *wire)
{
    wire->closing = true;
    if (backlog(wire) == 0)
        wire_drop(wire);
}

void wire_drop(struct wire *wire)
{
    wire->closing = true;
    timer_soon(wire->end);
}
