#include "lib/loop.h"

#include <event2/event.h>
#include <stdlib.h>
#include <utlist.h>

#include "lib/arena.h"
#include "lib/clock.h"

struct timer {
    struct event *event;
    loop_fn *fn;
    void *context;
    int64_t period, due; /* of a repeating timer */
    struct timer *next;  /* among signal handlers */
};

static struct event_base *base;
static struct timer *signal_handlers;

struct event_base *loop_base(void)
{
    if (base)
        return base;

    /* A write that succeeds at once then costs no calls to epoll. No watched descriptor is a dup.
     */
    struct event_config *config = must(event_config_new());
    (void)event_config_set_flag(config,
                                EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST | EVENT_BASE_FLAG_NOLOCK);
    base = must(event_base_new_with_config(config));
    event_config_free(config);
    return base;
}

void loop_run(void)
{
    if (event_base_dispatch(loop_base()) < 0)
        fatal("the event loop failed");
}

void loop_stop(void)
{
    (void)event_base_loopexit(loop_base(), NULL);
}

void loop_free(void)
{
    while (signal_handlers) {
        struct timer *handler = signal_handlers;
        signal_handlers = handler->next;
        timer_free(handler);
    }
    if (base)
        event_base_free(base);
    base = NULL;
}

static void arm(struct timer *timer, int64_t ms)
{
    struct timeval delay = {.tv_sec = ms / SECOND, .tv_usec = ms % SECOND * 1000};

    if (event_add(timer->event, &delay) != 0)
        fatal("cannot set a timer");
}

static void fire(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct timer *timer = context;
    SCOPE;

    /* Counting from when it was due keeps the rate exact; after a stall it does not catch up. */
    if (timer->period) {
        int64_t now = clock_steady();
        timer->due += timer->period;
        if (timer->due <= now)
            timer->due = now + timer->period;
        arm(timer, timer->due - now);
    }
    timer->fn(timer->context);
}

static struct timer *make(int fd, short what, loop_fn *fn, void *context)
{
    struct timer *timer = xalloc(sizeof *timer);

    timer->event = must(event_new(loop_base(), fd, what, fire, timer));
    timer->fn = fn;
    timer->context = context;
    return timer;
}

void loop_on_signal(int number, loop_fn *fn, void *context)
{
    struct timer *handler = make(number, EV_SIGNAL | EV_PERSIST, fn, context);

    if (event_add(handler->event, NULL) != 0)
        fatal("cannot handle signal %d", number);
    LL_PREPEND(signal_handlers, handler);
}

struct timer *timer_new(loop_fn *fn, void *context)
{
    return make(-1, 0, fn, context);
}

void timer_free(struct timer *timer)
{
    if (timer)
        event_free(timer->event);
    free(timer);
}

void timer_after(struct timer *timer, int64_t ms)
{
    timer->period = 0;
    arm(timer, max64(ms, 0));
}

void timer_every(struct timer *timer, int64_t ms)
{
    timer->period = ms;
    timer->due = clock_steady() + ms;
    arm(timer, ms);
}

void timer_cancel(struct timer *timer)
{
    (void)event_del(timer->event);
}

void timer_soon(struct timer *timer)
{
    event_active(timer->event, EV_TIMEOUT, 0);
}
