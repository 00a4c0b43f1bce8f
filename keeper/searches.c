#include "keeper/searches.h"

#include <errno.h>
#include <event2/event.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "lib/clock.h"
#include "lib/loop.h"

#define MOST_WAITING 4096
#define REST_AFTER_SECS 3600

struct asked {
    struct arena memory; /* holds what the next three point to */
    struct search search;
    const char *ticket, *outcome;
    int64_t until;
    searched_fn *on_done;
    void *context;
    struct asked *prev, *next;
};

/* The lock guards the two lists and `closing`. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t more;
    struct asked *waiting, *done;
    bool closing;
    pthread_t thread;
    int wake_fd;
    struct event *woken; /* NULL until the thread is started */
    size_t unanswered;
} searches = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void lock(void)
{
    if (pthread_mutex_lock(&searches.lock) != 0)
        fatal("cannot lock the searches");
}

static void unlock(void)
{
    (void)pthread_mutex_unlock(&searches.lock);
}

static struct asked *pop(struct asked **list)
{
    struct asked *first = *list;

    if (first)
        DL_DELETE(*list, first);
    return first;
}

static void asked_free(struct asked *asked)
{
    arena_free(&asked->memory);
    free(asked);
}

static void answer(struct searcher **searcher, struct asked *asked)
{
    struct error err;
    SCOPE;
    json_t *hits = NULL;

    if (clock_now() >= asked->until)
        fail(&err, ERR_UNAVAILABLE, SEARCH_TOO_SLOW);
    else if (*searcher || (*searcher = searcher_open(&err)))
        hits = searcher_find(*searcher, &asked->search, &err);
    asked->outcome =
        arena_strdup(&asked->memory,
                     json_text(hits ? OBJECT(KV("hits", hits)) : OBJECT(KV("error", err.detail))));
}

static void *work(UNUSED void *context)
{
    struct searcher *searcher = NULL;

    for (lock(); !searches.closing;) {
        struct asked *asked = pop(&searches.waiting);
        struct timespec until = {time(NULL) + REST_AFTER_SECS};

        if (asked) {
            unlock();
            answer(&searcher, asked);
            lock();
            DL_APPEND(searches.done, asked);
            (void)eventfd_write(searches.wake_fd, 1); /* fails only if the loop is due to wake */
        } else if (pthread_cond_timedwait(&searches.more, &searches.lock, &until) == ETIMEDOUT) {
            unlock();
            searcher_close(searcher);
            searcher = NULL;
            (void)malloc_trim(0);
            lock();
        }
    }
    unlock();
    searcher_close(searcher);
    return NULL;
}

static void on_woken(evutil_socket_t fd, UNUSED short what, UNUSED void *context)
{
    eventfd_t count = 0;

    (void)eventfd_read(fd, &count);
    for (;;) {
        SCOPE;
        lock();
        struct asked *asked = pop(&searches.done);
        unlock();
        if (!asked)
            return;
        searches.unanswered--;
        asked->on_done(asked->context, json_read(asked->ticket), json_read(asked->outcome));
        asked_free(asked);
    }
}

static bool start(struct error *err)
{
    searches.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (searches.wake_fd < 0)
        return fail_errno(err, "Cannot start searching");

    struct event *woken =
        must(event_new(loop_base(), searches.wake_fd, EV_READ | EV_PERSIST, on_woken, NULL));
    if (event_add(woken, NULL) == 0 && pthread_create(&searches.thread, NULL, work, NULL) == 0) {
        searches.woken = woken;
        return true;
    }
    event_free(woken);
    (void)close(searches.wake_fd);
    return fail(err, ERR_UNAVAILABLE, "Cannot start the thread that searches memory.");
}

static struct search copy_of(const struct search *search, struct arena *memory)
{
    struct search copy = *search;
    const char **texts[] = {&copy.words,          &copy.reach.agent,         &copy.reach.cluster,
                            &copy.reach.mission,  &copy.reach.only_kind,     &copy.reach.only_owner,
                            &copy.reach.clusters, &copy.reach.hidden_mission};
    size_t bytes = search->dimensions * sizeof *search->vector;

    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = arena_strdup(memory, *texts[i]);
    if (search->vector)
        copy.vector = memcpy(arena_alloc(memory, bytes), search->vector, bytes);
    return copy;
}

bool searches_ask(const struct search *search, int64_t until, const json_t *ticket,
                  searched_fn *on_done, void *context, struct error *err)
{
    if (searches.unanswered >= MOST_WAITING)
        return fail(err, ERR_UNAVAILABLE, "Too many searches are waiting. Try again in a moment.");
    if (!searches.woken && !start(err))
        return false;

    struct asked *asked = xalloc(sizeof *asked);
    asked->search = copy_of(search, &asked->memory);
    asked->ticket = arena_strdup(&asked->memory, json_text(ticket));
    asked->until = until;
    asked->on_done = on_done;
    asked->context = context;
    searches.unanswered++;
    lock();
    DL_APPEND(searches.waiting, asked);
    unlock();
    (void)pthread_cond_signal(&searches.more);
    return true;
}

void searches_stop(void)
{
    if (!searches.woken)
        return;
    lock();
    searches.closing = true;
    unlock();
    (void)pthread_cond_signal(&searches.more);
    (void)pthread_join(searches.thread, NULL);
    for (struct asked *asked; (asked = pop(searches.waiting ? &searches.waiting : &searches.done));)
        asked_free(asked);
    event_free(searches.woken);
    (void)close(searches.wake_fd);
}
