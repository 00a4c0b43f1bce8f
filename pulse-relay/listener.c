#include "pulse-relay/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/server.h"

#define REST_MS 100

struct listener {
    struct evconnlistener *socket;
    struct timer *resume;
    listener_fn *fn;
    int64_t quiet_until; /* a shortage that lasts must not fill the log */
};

static void on_accept(UNUSED struct evconnlistener *socket, evutil_socket_t fd,
                      UNUSED struct sockaddr *peer, UNUSED int peer_len, void *context)
{
    struct listener *listener = context;

    listener->fn(fd);
}

/* Out of descriptors, the connection stays queued and the socket stays readable. */
static void on_failure(struct evconnlistener *socket, void *context)
{
    struct listener *listener = context;
    const char *cause = strerror(errno);

    if (clock_steady() >= listener->quiet_until) {
        log_warn("cannot accept connections for now: %s", cause);
        listener->quiet_until = clock_steady() + MINUTE;
    }
    (void)evconnlistener_disable(socket);
    timer_after(listener->resume, REST_MS);
}

static void on_rested(void *context)
{
    listener_resume(context);
}

struct listener *listener_open(const char *path, int64_t wait_ms, listener_fn *fn)
{
    const unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED;
    int fd = server_listen(path, false);
    struct listener *listener = xalloc(sizeof *listener);

    listener->fn = fn;
    listener->socket = must(evconnlistener_new(loop_base(), on_accept, listener, flags, 0, fd));
    evconnlistener_set_error_cb(listener->socket, on_failure);
    listener->resume = timer_new(on_rested, listener);
    timer_after(listener->resume, wait_ms);
    return listener;
}

void listener_resume(struct listener *listener)
{
    if (evconnlistener_enable(listener->socket) != 0)
        timer_after(listener->resume, REST_MS);
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    evconnlistener_free(listener->socket);
    timer_free(listener->resume);
    free(listener);
}
