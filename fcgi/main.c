/* main.c - tadpole-fcgi: a few threads that each accept a request from nginx, answer it from the
 * store, and accept the next. None ever waits on a model or the network. */
#include <fcgiapp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fcgi/bus.h"
#include "fcgi/hardware.h"
#include "fcgi/reply.h"
#include "fcgi/router.h"
#include "fcgi/stores.h"
#include "handlers/agent_file.h"
#include "handlers/templates/change.h"
#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/server.h"
#include "lib/settings.h"
#include "lib/snapshot.h"
#include "sql/store/scratch.h"

#define ACCEPT_PAUSE_US 100000
#define LARGE_REQUEST_BYTES (2 * MIB)
#define TRIM_EVERY (2 * SECOND)

struct thread {
    pthread_t id;
    FCGX_Request fcgx;
    struct bus_link bus;
};

static atomic_bool stopping;

static void serve_one(struct thread *thread)
{
    SCOPE;
    struct request req = {.fcgx = &thread->fcgx, .db = stores_borrow(), .bus = &thread->bus};

    request_open(&req);
    router_serve(&req);
    stores_give_back(req.db); /* before the client can send its next request */
    req.db = NULL;
    reply_send(&req);
    FCGX_Finish_r(&thread->fcgx);
    if (req.afterwards)
        req.afterwards();
}

/* Each thread has a heap of its own, which free() shrinks only from the end. One block that lives
 * on there, such as a page of SQLite's cache, would keep all that the thread's largest request
 * used. Small requests leave such holes too, a little at a time. */
static void give_memory_back(void)
{
    static _Atomic int64_t trimmed_at;
    int64_t now = clock_steady();

    if (arena_take_freed() < LARGE_REQUEST_BYTES && now - trimmed_at < TRIM_EVERY)
        return;
    trimmed_at = now;
    (void)malloc_trim(0);
}

static void *serve(void *context)
{
    struct thread *thread = context;

    for (;;) {
        int status = FCGX_Accept_r(&thread->fcgx);
        if (status == 0) {
            serve_one(thread);
            give_memory_back();
        } else if (stopping) {
            return NULL;
        } else {
            log_warn("cannot accept a request (error %d)", -status);
            (void)usleep(ACCEPT_PAUSE_US);
        }
    }
}

static void give_up(const char *reason)
{
    struct error err;

    fail(&err, ERR_INTERNAL, "%s", reason);
    server_give_up(&err);
}

/* Only this program makes copies of workspaces, so before it serves, none is half made. */
static json_t *stray_copies(void)
{
    struct db *db = stores_borrow();
    json_t *strays = scratch_strays(db, snapshot_folders());

    stores_give_back(db);
    return strays;
}

/* The socket comes last, since the supervisor takes it to mean that the server is ready. */
static int start(struct thread *threads)
{
    struct error err;

    if (!setting_token())
        give_up("There is no access token. Set NEURAL_TOKEN, or start with \"tadpole up\".");
    if (FCGX_Init() != 0)
        give_up("libfcgi cannot start.");
    if (!stores_open(&err))
        server_give_up(&err);

    SCOPE;
    const json_t *strays = stray_copies();
    struct db *db = stores_borrow();
    change_recover(db);
    agent_file_load(db, &threads->bus);
    stores_give_back(db);

    int listener = server_listen(LAYOUT_FCGI_SOCKET, true);
    for (size_t i = 0; i < FCGI_THREADS; i++)
        if (FCGX_InitRequest(&threads[i].fcgx, listener, 0) != 0 ||
            pthread_create(&threads[i].id, NULL, serve, &threads[i]) != 0)
            give_up("Cannot start a thread. Check the limit on processes (ulimit -u).");
    EACH (id, strays)
        snapshot_discard(json_string_value(id));
    return listener;
}

/* Shutting the socket down wakes each accept, once those already queued have been answered. */
static void stop(struct thread *threads, int listener)
{
    stopping = true;
    (void)shutdown(listener, SHUT_RDWR);
    for (size_t i = 0; i < FCGI_THREADS; i++) {
        (void)pthread_join(threads[i].id, NULL);
        FCGX_Free(&threads[i].fcgx, true);
        bus_link_close(&threads[i].bus);
    }
    stores_close();
    (void)close(listener);
}

int main(int argc, char **argv)
{
    struct thread threads[FCGI_THREADS] = {0};
    sigset_t stop_signals;
    int received = 0;

    server_start("fcgi", argc, argv);
    (void)sigemptyset(&stop_signals);
    (void)sigaddset(&stop_signals, SIGTERM);
    (void)sigaddset(&stop_signals, SIGINT);
    (void)pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);

    /* jansson would otherwise seed its hash on first use, from whichever threads came first. */
    json_object_seed(0);
    hardware_start();
    server_keep_free(MIB);

    int listener = start(threads);
    (void)sigwait(&stop_signals, &received);
    stop(threads, listener);
    return EXIT_SUCCESS;
}
