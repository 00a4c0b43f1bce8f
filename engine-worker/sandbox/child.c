#include "engine-worker/sandbox/child.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "engine-worker/sandbox/output.h"
#include "lib/loop.h"
#include "lib/own_folder.h"
#include "lib/text.h"

#define MOST_WAITING_INPUT (16 * MIB)
#define USUAL_OUTPUT (64 * KIB)
#define CHUNK (64 * KIB)
#define SIGNALLED 128

/* The warden's descriptors, by number. */
enum channel { INPUT, OUTPUT, ERRORS, PLAN = WARDEN_PLAN_FD, LINE = WARDEN_LINE_FD, CHANNELS };

/* A freed child lives on, with no callbacks, until its warden has been waited for. */
struct child {
    pid_t warden; /* 0 once it has been waited for */
    int status;
    struct event *exit;
    struct event *ends[CHANNELS]; /* ours; NULL once closed */
    struct evbuffer *waiting;
    bool keep_input_open;
    struct output kept[CHANNELS];
    struct timer *ending;

    void (*on_output)(void *context, const char *bytes, size_t len);
    void (*on_end)(void *context, const struct child_end *end);
    void *context;
    bool freed;
    struct child *prev, *next;
};

static struct child *children;

static void close_event(struct event **event)
{
    if (!*event)
        return;

    int fd = event_get_fd(*event);
    event_free(*event);
    (void)close(fd);
    *event = NULL;
}

static struct event *watch(int fd, short what, event_callback_fn fn, struct child *child)
{
    struct event *event = must(event_new(loop_base(), fd, (short)(what | EV_PERSIST), fn, child));

    if (fcntl(fd, F_SETFL, O_NONBLOCK) != 0 || event_add(event, NULL) != 0)
        fatal("cannot watch a child process");
    return event;
}

static void destroy(struct child *child)
{
    for (int i = 0; i < CHANNELS; i++)
        output_free(&child->kept[i]);
    DL_DELETE(children, child);
    evbuffer_free(child->waiting);
    timer_free(child->ending);
    free(child);
}

static void report_end(void *context)
{
    struct child *child = context;
    const char *why = output_text(&child->kept[LINE]);
    struct child_end end = {.status = child->status,
                            .stopped = *why ? why : NULL,
                            .never_ran = *why && child->status == WARDEN_NEVER_RAN,
                            .out = child->on_output ? NULL : output_text(&child->kept[OUTPUT]),
                            .errs = output_text(&child->kept[ERRORS])};

    child->on_end(child->context, &end);
}

/* With the warden gone, all that was written is in the pipes: each is read until it is empty. */
static void end_if_drained(struct child *child)
{
    for (int i = OUTPUT; i < CHANNELS && !child->warden; i++)
        if (child->ends[i]) {
            event_active(child->ends[i], EV_READ, 0);
            return;
        }
    if (!child->warden)
        timer_soon(child->ending);
}

static void on_readable(evutil_socket_t fd, UNUSED short what, void *context)
{
    static char chunk[CHUNK];
    struct child *child = context;
    enum channel channel = OUTPUT;
    ssize_t len = read(fd, chunk, sizeof chunk);
    SCOPE;

    while (channel < LINE && !(child->ends[channel] && event_get_fd(child->ends[channel]) == fd))
        channel++;
    if (len == 0 || (len < 0 && (errno != EAGAIN || !child->warden)))
        close_event(&child->ends[channel]);
    end_if_drained(child);
    if (len > 0 && channel == OUTPUT && child->on_output)
        child->on_output(child->context, chunk, (size_t)len);
    else if (len > 0)
        output_add(&child->kept[channel], chunk, (size_t)len);
}

static void on_writable(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct child *child = context;
    bool broken = evbuffer_get_length(child->waiting) && evbuffer_write(child->waiting, fd) < 0 &&
                  errno != EAGAIN;

    if (!broken && evbuffer_get_length(child->waiting))
        return;
    if (broken || !child->keep_input_open)
        close_event(&child->ends[INPUT]);
    else
        (void)event_del(child->ends[INPUT]);
}

static void on_warden_exit(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct child *child = context;
    int status = 0;

    if (waitpid(child->warden, &status, WNOHANG) == 0)
        return;
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    child->warden = 0;
    close_event(&child->exit);
    if (child->freed)
        destroy(child);
    else
        end_if_drained(child);
}

static const char *plan_text(const struct child_plan *plan)
{
    static const char *const names[] = {[CONFINE_SANDBOX] = WARDEN_SANDBOX,
                                        [CONFINE_HIDE] = WARDEN_HIDE,
                                        [CONFINE_HOST] = WARDEN_HOST};

    return json_text(OBJECT(
        KV("argv", plan->argv), KV("env", plan->env), KV("confinement", names[plan->confinement]),
        KV("network", plan->network), KV("cluster", plan->cluster),
        KV("read_only", plan->read_only), KV("folder", plan->folder), KV("files", plan->files),
        KV("visible", plan->visible), KV("most_ms", plan->most_ms)));
}

static bool open_channels(const char *plan, int *ours, int *theirs)
{
    int pair[2];

    ours[PLAN] = memfd_create("plan", MFD_CLOEXEC);
    if (pwrite(ours[PLAN], plan, strlen(plan), 0) != (ssize_t)strlen(plan) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    ours[LINE] = pair[0];
    theirs[LINE] = pair[1];
    for (int i = INPUT; i <= ERRORS; i++) {
        if (pipe2(pair, O_CLOEXEC) != 0)
            return false;
        ours[i] = pair[i == INPUT];
        theirs[i] = pair[i != INPUT];
    }
    theirs[PLAN] = fcntl(ours[PLAN], F_DUPFD_CLOEXEC, CHANNELS);
    return theirs[PLAN] >= 0;
}

/* In a session of its own, so that it outlives a killed worker long enough to clear up. */
static bool spawn_warden(const char *folder, const int *theirs, pid_t *pid)
{
    char *argv[] = {strf("%s/" WARDEN_PROGRAM, folder), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;

    bool failed = posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes);
    for (int i = 0; i < CHANNELS; i++)
        failed = failed || posix_spawn_file_actions_adddup2(&actions, theirs[i], i);
    if (failed || posix_spawn_file_actions_addclosefrom_np(&actions, CHANNELS) ||
        sigfillset(&all) || sigemptyset(&none) ||
        posix_spawnattr_setsigdefault(&attributes, &all) ||
        posix_spawnattr_setsigmask(&attributes, &none) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
                                                  POSIX_SPAWN_SETSIGMASK))
        fatal("cannot prepare a child process");

    int fault = posix_spawn(pid, argv[0], &actions, &attributes, argv, environ);
    (void)posix_spawn_file_actions_destroy(&actions);
    (void)posix_spawnattr_destroy(&attributes);
    errno = fault;
    return fault == 0;
}

static bool use_input_file(const int *file, const int *theirs)
{
    return !file || dup3(*file, theirs[INPUT], O_CLOEXEC) >= 0;
}

static void close_all(const int *fds)
{
    for (int i = 0; i < CHANNELS; i++)
        if (fds[i] >= 0)
            (void)close(fds[i]);
}

static struct child *adopt(const struct child_plan *plan, pid_t warden, int pidfd, const int *ours)
{
    struct child *child = xalloc(sizeof *child);

    *child = (struct child){.warden = warden,
                            .exit = watch(pidfd, EV_READ, on_warden_exit, child),
                            .waiting = must(evbuffer_new()),
                            .keep_input_open = plan->keep_input_open,
                            .ending = timer_new(report_end, child),
                            .on_output = plan->on_output,
                            .on_end = plan->on_end,
                            .context = plan->context};
    DL_APPEND(children, child);
    (void)close(ours[PLAN]);
    child->ends[INPUT] = watch(ours[INPUT], EV_WRITE, on_writable, child);
    for (int i = OUTPUT; i < CHANNELS; i++) {
        if (i == PLAN)
            continue;
        child->ends[i] = watch(ours[i], EV_READ, on_readable, child);
        child->kept[i] =
            output_new(plan->most_output && i != LINE ? plan->most_output : USUAL_OUTPUT);
    }
    if (plan->input_len && evbuffer_add(child->waiting, plan->input, plan->input_len) != 0)
        fatal("out of memory");
    return child;
}

struct child *child_start(const struct child_plan *plan, struct error *err)
{
    SCOPE;
    const char *folder = own_folder(err);
    if (!folder)
        return NULL;

    int ours[CHANNELS] = {-1, -1, -1, -1, -1};
    int theirs[CHANNELS] = {-1, -1, -1, -1, -1};
    pid_t warden = 0;
    int pidfd = open_channels(plan_text(plan), ours, theirs) &&
                        use_input_file(plan->input_file, theirs) &&
                        spawn_warden(folder, theirs, &warden)
                    ? (int)syscall(SYS_pidfd_open, warden, 0)
                    : -1;

    if (pidfd < 0)
        fail_errno(err, "Cannot start " WARDEN_PROGRAM);
    close_all(theirs);
    if (pidfd >= 0)
        return adopt(plan, warden, pidfd, ours);
    close_all(ours);
    if (warden > 0 && kill(warden, SIGKILL) == 0)
        (void)waitpid(warden, NULL, 0);
    return NULL;
}

bool child_write(struct child *child, const char *bytes, size_t len)
{
    /* If it has stopped reading, its end or its silence will tell. */
    if (!child->ends[INPUT])
        return true;
    return evbuffer_get_length(child->waiting) + len <= MOST_WAITING_INPUT &&
           evbuffer_add(child->waiting, bytes, len) == 0 &&
           event_add(child->ends[INPUT], NULL) == 0;
}

const char *child_errors(const struct child *child)
{
    return output_text(&child->kept[ERRORS]);
}

void child_free(struct child *child)
{
    if (!child)
        return;
    for (int i = 0; i < CHANNELS; i++)
        close_event(&child->ends[i]);
    child->freed = true;
    if (!child->warden)
        destroy(child);
}
