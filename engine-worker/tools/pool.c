#include "engine-worker/tools/pool.h"

#include <event2/event.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "engine-worker/tools/cache.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/records.h"
#include "lib/workspace.h"

#define THREADS 4
#define THREADS_FOR_ONE_OWNER 2

/* Most actions take less time than waking a thread does. So one thread works through all that are
 * waiting and reports once, and others are woken only if there are still some after this long. */
#define PATIENCE_MS 2

/* Large results are slow to take in, and the loop has heartbeats to send. */
#define HAND_BACK_MS 20

struct task {
    void *owner; /* NULL once disowned */
    int64_t call;
    const struct tool *tool;
    char *cluster, *arguments;
    char *result;                  /* NULL if it was held back */
    char *image, *files, *warrant; /* JSON, or NULL */
    bool failed, cached, held_back;
    struct task *prev, *next;
};

/* The lock guards the three lists, `closing`, and every task's owner. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t more;
    struct task *waiting, *running, *done;
    bool closing;
    pthread_t threads[THREADS];
    int wake_fd;
    struct event *woken;
    struct timer *kick;
    bool (*may_act)(void);
    pool_done_fn *on_done;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void lock(void)
{
    if (pthread_mutex_lock(&pool.lock) != 0)
        fatal("cannot lock the tool pool");
}

static void unlock(void)
{
    (void)pthread_mutex_unlock(&pool.lock);
}

static void task_free(struct task *task)
{
    free(task->cluster);
    free(task->arguments);
    free(task->result);
    free(task->image);
    free(task->files);
    free(task->warrant);
    free(task);
}

static _Thread_local struct task *current;

static bool may_go_on(void)
{
    lock();
    current->held_back = !current->owner || !pool.may_act();
    unlock();
    return !current->held_back;
}

static void perform(struct task *task)
{
    struct error err = {0};
    SCOPE;
    struct output output =
        cache_perform(task->tool, task->cluster, json_read_own(task->arguments), &err);

    task->failed = !output.text;
    task->cached = output.cached;
    task->warrant = output.warrant ? xstrdup(json_text(output.warrant)) : NULL;
    task->result = task->held_back ? NULL : xstrdup(output.text ? output.text : err.detail);
    task->image = output.image ? xstrdup(json_text(output.image)) : NULL;
    if (!task->failed && json_array_size(output.files) > 0)
        task->files = xstrdup(json_text(output.files));
}

/* With the lock held. One run's slow searches must leave threads for the others. */
static struct task *next_task(void)
{
    for (struct task *task = pool.waiting; task; task = task->next) {
        int running = 0;
        for (const struct task *other = pool.running; other; other = other->next)
            running += other->owner == task->owner;
        if (running < THREADS_FOR_ONE_OWNER)
            return task;
    }
    return NULL;
}

static void *work(UNUSED void *context)
{
    lock();
    while (!pool.closing) {
        struct task *task = next_task();
        if (!task) {
            (void)pthread_cond_wait(&pool.more, &pool.lock);
            continue;
        }
        DL_DELETE(pool.waiting, task);
        DL_APPEND(pool.running, task);
        unlock();
        current = task;
        if (may_go_on())
            perform(task);
        lock();
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links */
        DL_DELETE(pool.running, task);
        DL_APPEND(pool.done, task);
        if (!next_task())
            (void)eventfd_write(pool.wake_fd,
                                1); /* fails only if the loop is already due to wake */
    }
    unlock();
    return NULL;
}

static struct task *take(struct task **list)
{
    lock();
    struct task *task = *list;
    if (task)
        DL_DELETE(*list, task);
    unlock();
    return task;
}

static json_t *record_of(const struct task *task)
{
    json_t *record = record_tool_result(task->call, task->tool->name, task->result, task->failed);

    if (task->image)
        PUT(record, "image", json_read(task->image));
    if (task->files)
        PUT(record, "files", json_read(task->files));
    if (task->cached)
        PUT(record, "cached", task->cached);
    if (task->warrant)
        PUT(record, "warrant", json_read(task->warrant));
    return record;
}

static void hand_back(void)
{
    int64_t until = clock_steady() + HAND_BACK_MS;

    for (struct task *task; (task = take(&pool.done));) {
        SCOPE;
        if (task->owner)
            pool.on_done(task->owner, task->call, task->result ? record_of(task) : NULL);
        task_free(task);
        if (clock_steady() > until) {
            (void)eventfd_write(pool.wake_fd, 1); /* the rest wait for its next round */
            return;
        }
    }
}

static void on_woken(evutil_socket_t fd, UNUSED short what, UNUSED void *context)
{
    eventfd_t count = 0;

    (void)eventfd_read(fd, &count);
    hand_back();
}

/* Goes on while any task waits, so a result is never held up by a slow action after it. */
static void kick(UNUSED void *context)
{
    lock();
    bool any_waits = pool.waiting != NULL;
    unlock();

    if (any_waits) {
        (void)pthread_cond_signal(&pool.more);
        timer_after(pool.kick, PATIENCE_MS);
    }
    hand_back();
}

bool pool_init(bool (*may_act)(void), pool_done_fn *on_done, struct error *err)
{
    pool.may_act = may_act;
    pool.on_done = on_done;
    workspace_guard(may_go_on);
    pool.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (pool.wake_fd < 0)
        return fail_errno(err, "Cannot start the tool threads");
    pool.woken = must(event_new(loop_base(), pool.wake_fd, EV_READ | EV_PERSIST, on_woken, NULL));
    pool.kick = timer_new(kick, NULL);

    bool ok = event_add(pool.woken, NULL) == 0;
    for (size_t i = 0; ok && i < THREADS; i++)
        ok = pthread_create(&pool.threads[i], NULL, work, NULL) == 0;
    return ok || fail(err, ERR_INTERNAL, "Cannot start the tool threads.");
}

void pool_free(void)
{
    lock();
    pool.closing = true;
    (void)pthread_cond_broadcast(&pool.more);
    unlock();
    for (size_t i = 0; i < THREADS; i++)
        (void)pthread_join(pool.threads[i], NULL);
    for (struct task *task; (task = take(pool.waiting ? &pool.waiting : &pool.done));)
        task_free(task);
    cache_free();
    event_free(pool.woken);
    timer_free(pool.kick);
    (void)close(pool.wake_fd);
}

void pool_submit(void *owner, int64_t call, const struct tool *tool, const char *cluster,
                 const json_t *arguments)
{
    struct task *task = xalloc(sizeof *task);

    *task = (struct task){owner, call, tool, xstrdup(cluster), xstrdup(json_text(arguments))};
    lock();
    DL_APPEND(pool.waiting, task);
    unlock();
    timer_soon(pool.kick);
}

void pool_disown(const void *owner)
{
    lock();
    struct task *const lists[] = {pool.waiting, pool.running, pool.done};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (struct task *task = lists[i]; task; task = task->next)
            if (task->owner == owner)
                task->owner = NULL;
    unlock();
}
