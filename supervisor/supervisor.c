#include "supervisor/supervisor.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/json.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/text.h"
#include "supervisor/child.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"

#define SUPERVISOR_PROGRAM "tadpole-supervisor"
#define STATE_VARIABLE "TADPOLE_SUPERVISED"

#define START_MS (60 * SECOND)
#define START_POLL_MS 3
#define IDLE_MS (60 * MINUTE)

/* A life shorter than this is a quick death. The first few cost no delay. */
#define QUICK_MS SECOND
#define FREE_DEATHS 3
#define FIRST_DELAY_MS ((int64_t)50)
#define MOST_DELAY_MS (2 * SECOND)

/* Time for a reply to pass from fcgi through nginx, which has no graceful stop without a master. */
#define LAST_REPLY_MS 100

/* timeout(1) and the like signal a process and then its group. That is one request, not two. */
#define ECHO_MS 20

static struct {
    struct child *children, *end;
    sigset_t signals;
    bool starting;
    bool failed; /* while starting */
    struct error failure;
    int64_t stop_asked_at; /* 0 until then */
    bool asked_by_handler;
    bool pids_stale;
} engine;

#define CHILDREN(child)                                                                            \
    struct child *child = engine.children;                                                         \
    child < engine.end;                                                                            \
    child++

static void plan_children(void)
{
    int copies[SERVICE_COUNT];
    size_t total = 0;

    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        copies[i] = service_copies(&services[i]);
        total += (size_t)copies[i];
    }
    engine.children = engine.end = xalloc(total * sizeof *engine.children);
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        for (int number = 1; number <= copies[i]; number++) {
            struct child *child = engine.end++;
            child->service = &services[i];
            (void)snprintf(child->name, sizeof child->name, "%s%s", services[i].name,
                           i == SERVICE_WORKER ? strf("-%d", number) : "");
        }
    }
}

/* Under nohup, a hang-up stays ignored. */
static bool list_signals(struct error *err)
{
    struct sigaction hangup;
    sigset_t *set = &engine.signals;
    bool listed = sigaction(SIGHUP, NULL, &hangup) == 0 && sigemptyset(set) == 0 &&
                  (hangup.sa_handler == SIG_IGN || sigaddset(set, SIGHUP) == 0) &&
                  sigaddset(set, SIGTERM) == 0 && sigaddset(set, SIGINT) == 0 &&
                  sigaddset(set, SIGCHLD) == 0;

    return listed || fail_errno(err, "Cannot set up signals");
}

/* A closed pipe or a full disk is only a failed write. */
static bool take_signals(struct error *err)
{
    bool taken = list_signals(err) && signal(SIGCHLD, SIG_DFL) != SIG_ERR &&
                 signal(SIGPIPE, SIG_IGN) != SIG_ERR && signal(SIGXFSZ, SIG_IGN) != SIG_ERR &&
                 sigprocmask(SIG_BLOCK, &engine.signals, NULL) == 0;

    return taken || fail_errno(err, "Cannot set up signals");
}

/* A failure, as on a full disk, leaves the list stale for the next step to try again. */
static void publish_pids(void)
{
    struct error ignored;
    json_t *pids = OBJECT(KV("up", getpid()));

    for (CHILDREN(child))
        if (child->pid)
            PUT(pids, child->name, child->pid);
    engine.pids_stale = !folder_publish(LAYOUT_PIDS, json_text(pids), &ignored);
}

/* Plans a new start for a child that ought to be running and is not. */
static void mourn(struct child *child, const char *what_happened)
{
    int64_t now = clock_steady();

    if (engine.starting) {
        child->wanted = false;
        if (!engine.failed)
            fail(&engine.failure, ERR_UNAVAILABLE, "%s", what_happened);
        engine.failed = true;
        return;
    }
    child->quick_deaths = now - child->started_at < QUICK_MS ? child->quick_deaths + 1 : 0;

    int64_t doublings = min64(child->quick_deaths - FREE_DEATHS, 16);
    int64_t delay = doublings < 0 ? 0 : min64(FIRST_DELAY_MS << doublings, MOST_DELAY_MS);
    child->restart_at = now + delay;
    log_warn("%s Starting it again%s.", what_happened, delay ? strf(" in %d ms", (int)delay) : "");
}

static void bury(struct child *child, const siginfo_t *end)
{
    const char *advice = child->service->log
                             ? strf("See %s in the data folder", child->service->log)
                             : "See its message above";

    child_kill(child); /* whatever it leaves in its group */
    child->pid = 0;
    engine.pids_stale = true;
    if (child->wanted && engine.starting)
        mourn(child, strf("%s could not start: it %s. %s, or run \"tadpole doctor\".", child->name,
                          child_fate(child, end), advice));
    else if (child->wanted)
        mourn(child, strf("%s %s.", child->name, child_fate(child, end)));
}

/* Each is buried before it is reaped, while its id can still mean no other process. As process 1
 * of a container we inherit strangers too. */
static void reap(void)
{
    SCOPE;

    for (;;) {
        siginfo_t end = {0};
        if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0)
            return;
        for (CHILDREN(child))
            if (child->pid == end.si_pid)
                bury(child, &end);
        (void)waitpid(end.si_pid, NULL, 0);
    }
}

/* Starts the children that are due. Returns when the next will be, if that is before `until`. */
static int64_t start_due(int64_t until)
{
    struct error err;

    for (CHILDREN(child)) {
        if (child->wanted && !child->pid && child->restart_at <= clock_steady()) {
            engine.pids_stale = true;
            if (!child_start(child, &err))
                mourn(child, err.detail);
        }
        if (child->wanted && !child->pid)
            until = min64(until, child->restart_at);
    }
    return until;
}

static void kill_all(void)
{
    for (CHILDREN(child)) {
        child->wanted = false;
        child_kill(child);
    }
}

static void on_stop_signal(const siginfo_t *info)
{
    bool from_handler = false;

    for (CHILDREN(child))
        from_handler |=
            child->service == &services[SERVICE_FCGI] && child->pid && child->pid == info->si_pid;
    if (!engine.stop_asked_at) {
        engine.stop_asked_at = clock_steady();
        engine.asked_by_handler = from_handler;
        return;
    }
    /* A closing terminal hangs up twice and an API client may retry; neither is impatience. */
    if (info->si_signo != SIGHUP && !from_handler &&
        clock_steady() - engine.stop_asked_at > ECHO_MS) {
        log_warn("Stopping at once.");
        kill_all();
    }
}

/* Does what is due, then waits for one signal, or until a time. */
static void step(int64_t until)
{
    SCOPE;
    siginfo_t info;

    until = start_due(until);
    if (engine.pids_stale)
        publish_pids();

    int64_t most = engine.pids_stale ? SECOND : IDLE_MS;
    int64_t ms = max64(min64(until - clock_steady(), most), 0);
    const struct timespec patience = {ms / SECOND, ms % SECOND * 1000000};
    int number = sigtimedwait(&engine.signals, &info, &patience);
    if (number == SIGCHLD)
        reap();
    else if (number > 0)
        on_stop_signal(&info);
}

/* What start-up is still waiting for, or NULL. */
static const char *awaited(bool (*ready)(void))
{
    SCOPE;

    for (CHILDREN(child))
        if (child->wanted && !(child->pid && service_is_up(child->service)))
            return child->name;
    return !ready || ready() ? NULL : "The engine";
}

static enum start_result start_stage(enum start_stage stage, bool (*ready)(void), struct error *err)
{
    int64_t began = clock_steady();

    for (CHILDREN(child))
        child->wanted |= child->service->starts == stage;
    for (;;) {
        /* Quickly at first, since that is usually all it takes, and then more gently. */
        int64_t waited = clock_steady() - began;
        step(clock_steady() + min64(START_POLL_MS + waited / 50, 100));
        if (engine.stop_asked_at)
            return START_INTERRUPTED;
        if (engine.failed) {
            *err = engine.failure;
            return START_FAILED;
        }

        const char *name = awaited(ready);
        if (!name)
            return START_READY;
        if (waited > START_MS) {
            fail(err, ERR_UNAVAILABLE,
                 "%s was not ready after %d s. See the logs in the data folder's " LAYOUT_RUN
                 "/, or run \"tadpole doctor\".",
                 name, (int)(START_MS / SECOND));
            return START_FAILED;
        }
    }
}

enum start_result supervisor_start(bool (*ready)(void), struct error *err)
{
    enum start_result result = take_signals(err) ? START_READY : START_FAILED;

    plan_children();
    engine.starting = true;
    for (enum start_stage stage = 0; stage < START_STAGES && result == START_READY; stage++)
        result = start_stage(stage, stage == START_STAGES - 1 ? ready : NULL, err);
    engine.starting = result != START_READY;
    return result;
}

static json_t *describe_children(void)
{
    json_t *rows = json_array();

    for (CHILDREN(child))
        PUSH(rows, OBJECT(KV("service", child->service->name), KV("name", child->name),
                          KV("worker_id", child->worker_id), KV("pid", child->pid),
                          KV("started_at", child->started_at)));
    return rows;
}

/* Children, blocked signals and pending ones all stay with a process through an exec. */
void supervisor_hand_over(void)
{
    SCOPE;
    struct error ignored;
    const char *path = install_program(SUPERVISOR_PROGRAM, &ignored);
    int lock = folder_pass_lock(true);
    const json_t *state = OBJECT(KV("version", TADPOLE_VERSION), KV("lock", lock),
                                 KV("children", describe_children()));

    if (path && lock >= 0 && setenv(STATE_VARIABLE, json_text(state), true) == 0)
        (void)execl(path, path, NULL);
    (void)unsetenv(STATE_VARIABLE);
    (void)folder_pass_lock(false);
}

bool supervisor_take_over(struct error *err)
{
    SCOPE;
    const json_t *state = json_read(getenv(STATE_VARIABLE));
    const json_t *rows = json_get(state, "children");

    if (!rows || !text_is(json_str(state, "version"), TADPOLE_VERSION))
        return fail(err, ERR_INVALID, "This program is started by the \"tadpole up\" beside it.");
    if (unsetenv(STATE_VARIABLE) != 0 ||
        fcntl((int)json_int(state, "lock"), F_SETFD, FD_CLOEXEC) != 0)
        return fail_errno(err, "Cannot take over the data folder");

    engine.children = engine.end = xalloc(json_array_size(rows) * sizeof *engine.children);
    EACH (row, rows) {
        struct child *child = engine.end++;

        *child = (struct child){service_named(json_str(row, "service")),
                                .pid = (pid_t)json_int(row, "pid"), .wanted = true,
                                .started_at = json_int(row, "started_at")};
        if (!child->service)
            return fail(err, ERR_INVALID, "The programs are of two versions. Install them again.");
        (void)snprintf(child->name, sizeof child->name, "%s", json_str(row, "name"));
        (void)snprintf(child->worker_id, sizeof child->worker_id, "%s", json_str(row, "worker_id"));
    }
    engine.pids_stale = true;
    return list_signals(err);
}

void supervisor_run(void)
{
    reap(); /* an exec may have lost the news of a death */
    while (!engine.stop_asked_at)
        step(INT64_MAX);
}

static void await_end(const struct child *child, int64_t asked_at)
{
    int64_t overdue = asked_at + service_grace_ms(child->service);
    int64_t explain_at = asked_at + SECOND;

    while (child->pid && clock_steady() < explain_at)
        step(explain_at);
    if (child->pid)
        log_info("Waiting for %s to finish. Press Ctrl-C to stop at once.", child->name);
    while (child->pid && clock_steady() < overdue)
        step(overdue);
    if (child->pid)
        log_warn("%s did not stop in time, so it is being killed.", child->name);
    child_kill(child);
    while (child->pid)
        step(INT64_MAX);
}

static void stop_stage(enum stop_stage stage)
{
    int64_t asked_at = clock_steady();

    for (CHILDREN(child)) {
        if (child->service->stops == stage) {
            child->wanted = false;
            child_ask_to_stop(child);
        }
    }
    for (CHILDREN(child))
        if (child->service->stops == stage)
            await_end(child, asked_at);
}

void supervisor_stop(void)
{
    int64_t replied_at = engine.stop_asked_at + LAST_REPLY_MS;

    while (engine.asked_by_handler && clock_steady() < replied_at)
        step(replied_at);
    for (enum stop_stage stage = 0; stage < STOP_STAGES; stage++)
        stop_stage(stage);
    (void)unlink(LAYOUT_PIDS);
    (void)unlink(LAYOUT_URL);
    free(engine.children);
    engine.children = engine.end = NULL;
}
