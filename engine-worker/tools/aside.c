#include "engine-worker/tools/aside.h"

#include <errno.h>
#include <event2/event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "lib/loop.h"

struct aside {
    aside_fn *work;
    aside_done_fn *on_done;
    void *context;
    char *input, *result;
    atomic_bool stopped;
    pthread_t thread;
    int wake_fd;
    struct event *woken;
    struct aside *prev, *next;
};

static struct aside *asides;

static void *run(void *context)
{
    struct aside *aside = context;
    SCOPE;

    aside->result = xstrdup(json_text(aside->work(json_read_own(aside->input), &aside->stopped)));
    if (eventfd_write(aside->wake_fd, 1) != 0)
        fatal("cannot wake the loop");
    return NULL;
}

static void release(struct aside *aside)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links */
    DL_DELETE(asides, aside);
    event_free(aside->woken);
    (void)close(aside->wake_fd);
    explicit_bzero(aside->input, strlen(aside->input)); /* it may hold a password */
    free(aside->input);
    free(aside->result);
    free(aside);
}

static void on_woken(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct aside *aside = context;
    SCOPE;

    (void)pthread_join(aside->thread, NULL);
    if (!aside->stopped)
        aside->on_done(aside->context, json_read_own(aside->result));
    release(aside);
}

struct aside *aside_start(aside_fn *work, const json_t *input, aside_done_fn *on_done,
                          void *context, struct error *err)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (wake_fd < 0) {
        fail_errno(err, "Cannot start a thread");
        return NULL;
    }
    struct aside *aside = xalloc(sizeof *aside);
    *aside = (struct aside){work, on_done, context, xstrdup(json_text(input)), .wake_fd = wake_fd};
    DL_APPEND(asides, aside);
    aside->woken = must(event_new(loop_base(), wake_fd, EV_READ, on_woken, aside));
    errno = event_add(aside->woken, NULL) == 0 ? pthread_create(&aside->thread, NULL, run, aside)
                                               : ENOMEM;
    if (errno == 0)
        return aside;
    fail_errno(err, "Cannot start a thread");
    release(aside);
    return NULL;
}

void aside_cancel(struct aside *aside)
{
    if (aside)
        aside->stopped = true;
}

void asides_free(void)
{
    for (struct aside *aside = asides; aside; aside = aside->next)
        aside_cancel(aside);
    while (asides) {
        (void)pthread_join(asides->thread, NULL);
        release(asides);
    }
}
