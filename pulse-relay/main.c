/* tadpole-relay - copies topics from Redis to sockets. It never knows what they are about.
 *
 *   listener ── client ── head, websocket ── wire ── nginx
 *                 ├────── audience ◄── frames on TOPIC_PREFIX*
 *                 └────── replay   ◄─► the keeper's stored topics */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/layout.h"
#include "lib/server.h"
#include "lib/settings.h"
#include "pulse-relay/audience.h"
#include "pulse-relay/client.h"
#include "pulse-relay/listener.h"
#include "pulse-relay/replay.h"

#define SPARE_DESCRIPTORS 64 /* for Redis, the loop, and clients on their way to a 503 */
#define REDIS_WAIT_MS (2 * SECOND)
#define GOODBYE_MS SECOND

static struct listener *listener; /* NULL once stopping */
static struct timer *goodbye;

/* Raises the limit on descriptors if it can, and returns how many clients fit under it. */
static size_t room_for_clients(void)
{
    const size_t most = (size_t)setting_int(SET_MAX_SOCKETS);
    const rlim_t wanted = most + SPARE_DESCRIPTORS;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return most;

    struct rlimit raised = {limit.rlim_max < wanted ? limit.rlim_max : wanted, limit.rlim_max};
    int64_t have = (int64_t)(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised : limit).rlim_cur;
    return (size_t)max64(have - SPARE_DESCRIPTORS, have / 2);
}

static void on_published(UNUSED void *context, const char *channel, const char *bytes, size_t len)
{
    if (len > 0)
        audience_deliver(&(struct frame){.topic = channel + strlen(TOPIC_PREFIX),
                                         .kind = (unsigned char)bytes[0],
                                         .bytes = bytes + 1,
                                         .len = len - 1});
}

static void on_bus_ready(UNUSED void *context)
{
    clients_renew();
    if (listener)
        listener_resume(listener);
}

static void on_tick(UNUSED void *context)
{
    clients_renew();
}

static void on_goodbye_over(UNUSED void *context)
{
    loop_stop();
}

static void on_stop(UNUSED void *context)
{
    if (!listener)
        return;
    listener_free(listener);
    listener = NULL;
    clients_dismiss();
    timer_after(goodbye, GOODBYE_MS);
}

int main(int argc, char **argv)
{
    server_start("relay", argc, argv);
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);

    struct bus *bus = bus_open(on_bus_ready, NULL);
    bus_listen_prefix(bus, TOPIC_PREFIX, on_published);
    replays_start(bus);
    clients_start(bus, room_for_clients());

    /* A client admitted before Redis is there would miss events, so the first ones wait for it. */
    listener = listener_open(LAYOUT_RELAY_SOCKET, REDIS_WAIT_MS, client_accept);
    goodbye = timer_new(on_goodbye_over, NULL);
    struct timer *tick = timer_new(on_tick, NULL);
    timer_every(tick, WATCH_RENEW_MS);
    loop_run();

    clients_free();
    timer_free(tick);
    timer_free(goodbye);
    bus_close(bus);
    loop_free();
    return EXIT_SUCCESS;
}
