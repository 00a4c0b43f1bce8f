/* tadpole-keeper: see keeper.h. */
#include <signal.h>
#include <stdlib.h>

#include "keeper/admission.h"
#include "keeper/benchmarks.h"
#include "keeper/discovery.h"
#include "keeper/events.h"
#include "keeper/export.h"
#include "keeper/keeper.h"
#include "keeper/listeners.h"
#include "keeper/pulse.h"
#include "keeper/searches.h"
#include "keeper/signer.h"
#include "keeper/workers.h"
#include "lib/loop.h"
#include "lib/server.h"
#include "lib/settings.h"
#include "lib/topics.h"

static void on_bus_ready(void *context)
{
    struct keeper *keeper = context;

    workers_poll(keeper);
    workers_tick(keeper);
}

static void on_tick(void *context)
{
    workers_tick(context);
}

static void on_watch(void *context, json_t *message)
{
    if (!topics_any_watched())
        events_skip_past(context);
    topics_note(message);
    listeners_note(context, message);
    pulse_wake();
}

static void on_stop(UNUSED void *context)
{
    loop_stop();
}

int main(int argc, char **argv)
{
    struct keeper keeper = {.started_at = clock_steady()};
    struct error err;

    server_start("keeper", argc, argv);
    server_keep_free(2 * MIB);
    SCOPE;
    keeper.db = db_open(false, &err);
    if (!keeper.db)
        server_give_up(&err);

    admission_start();
    export_start(keeper.db);
    keeper.bus = bus_open(on_bus_ready, &keeper);
    bus_listen(keeper.bus, CHANNEL_WATCH, on_watch);
    turns_start(&keeper);
    pulse_start(&keeper);
    if (!signer_start(keeper.db, &err))
        server_give_up(&err);

    struct timer *tick = timer_new(on_tick, &keeper);
    timer_every(tick, heartbeat_ms());
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);
    loop_run();

    timer_free(tick);
    searches_stop();
    signer_stop();
    pulse_stop();
    turns_stop();
    benchmarks_free();
    events_free();
    listeners_free();
    workers_free(&keeper);
    topics_free();
    bus_close(keeper.bus);
    db_close(keeper.db);
    loop_free();
    return EXIT_SUCCESS;
}
