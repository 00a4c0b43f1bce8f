#include "warden/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "warden/tidy.h"
#include "warden/usage.h"
#include "warden/walls.h"

#define WATCH_MS 25
#define DYING_MS 10
#define SIGNALLED 128
#define SANDBOX_NICENESS 10

struct tree {
    bool sandbox;
    pid_t first; /* 0 once it has been waited for */
    struct usage_watch usage;
    int deaths;  /* can be read when a child has ended */
    int reports; /* from bubblewrap */
    char reported[KIB];
    size_t reported_len;
    struct fate fate;
};

static char **words(const json_t *array)
{
    char **list = (char **)scope_alloc((json_array_size(array) + 1) * sizeof *list);

    EACH (word, array)
        list[word_index] = (char *)json_string_value(word);
    return list;
}

/* Code gives way to the engine, and is the first to go if the machine runs out of memory. */
static void give_way(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    (void)setpriority(PRIO_PROCESS, 0, SANDBOX_NICENESS);
    if (fd >= 0)
        (void)dprintf(fd, "1000");
}

/* Root owns the devices that the sandbox is lent, and could change their modes for the whole
 * machine. Read-only, they still work. Where this is refused, as in a container, /dev is its own.
 */
static void guard_devices(void)
{
    if (geteuid() == 0 && unshare(CLONE_NEWNS) == 0 &&
        mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0)
        (void)mount(NULL, "/dev", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, NULL);
}

static _Noreturn void become(const struct launch *launch, pid_t warden, int errs)
{
    sigset_t none;

    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == warden &&
        dup2(errs, STDERR_FILENO) >= 0 && sigemptyset(&none) == 0 &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        (!launch->folder || chdir(launch->folder) == 0))
        (void)execve(launch->file, words(launch->argv), words(launch->env));
    (void)dprintf(STDERR_FILENO, "Cannot run %s: %s\n", launch->file, strerror(errno));
    _exit(WARDEN_NEVER_RAN);
}

static bool start(struct tree *tree, const json_t *plan, bool walled, int errs)
{
    struct error *err = &tree->fate.why;
    struct launch launch;
    sigset_t deaths;
    int ends[2] = {-1, -1};
    pid_t warden = getpid();

    if (sigemptyset(&deaths) != 0 || sigaddset(&deaths, SIGCHLD) != 0 ||
        sigprocmask(SIG_BLOCK, &deaths, NULL) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        (walled && (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0 || fcntl(ends[1], F_SETFD, 0) != 0)))
        return fail_errno(err, "Cannot prepare a process");
    tree->reports = ends[0];
    tree->deaths = signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!(walled ? walls_build(plan, ends[1], &launch, err) : walls_none(plan, &launch, err)))
        return false;

    tree->first = tree->deaths < 0 ? -1 : fork();
    if (tree->first < 0)
        return fail_errno(err, "Cannot start a process");
    if (tree->first == 0) {
        if (tree->sandbox) {
            give_way();
            guard_devices();
        }
        become(&launch, warden, errs);
    }
    if (walled)
        (void)close(ends[1]);
    EACH (fd, launch.fds)
        (void)close((int)json_integer_value(fd));
    return true;
}

/* Waits for those that have ended. False once no child is left. */
static bool reap(struct tree *tree)
{
    struct signalfd_siginfo ignored;
    int status = 0;
    pid_t pid = 0;

    while (read(tree->deaths, &ignored, sizeof ignored) > 0)
        continue;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != tree->first)
            continue;
        tree->fate.status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
        tree->first = 0;
    }
    return pid == 0;
}

static void read_reports(struct tree *tree)
{
    static const char label[] = "\"child-pid\":";
    ssize_t len = read(tree->reports, tree->reported + tree->reported_len,
                       sizeof tree->reported - 1 - tree->reported_len);

    tree->reported_len += (size_t)max64(len, 0);
    const char *at = strstr(tree->reported, label);
    if (at)
        tree->usage.init = (pid_t)strtol(at + strlen(label), NULL, 10);
}

static void watch(struct tree *tree, int line, int64_t most_ms)
{
    struct pollfd watched[] = {{line, POLLIN}, {tree->deaths, POLLIN}};
    int64_t deadline = most_ms ? clock_steady() + most_ms : INT64_MAX;

    while (reap(tree) && tree->first && !watched[0].revents) {
        int64_t left = deadline - clock_steady();

        if (left <= 0) {
            fail(&tree->fate.why, ERR_TOO_LARGE, "It was stopped at its time limit of %g s.",
                 (double)most_ms / SECOND);
            return;
        }
        if (tree->sandbox && !tree->usage.init)
            read_reports(tree);
        if (tree->sandbox && usage_passes_limit(&tree->usage, &tree->fate.why))
            return;
        (void)poll(watched, COUNT(watched), (int)min64(left, tree->sandbox ? WATCH_MS : DAY));
    }
}

static bool is_our_child(const char *pid)
{
    SCOPE;
    struct error err;
    size_t len = 0;
    int fd = open(strf("/proc/%s/stat", pid), O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    const char *stat = file_read_fd(fd, pid, 64 * KIB, &len, &err);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    (void)close(fd);
    return name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid();
}

/* Orphans become our children, and a child's id is not reused until we have waited for it. */
static void kill_children(void)
{
    DIR *all = opendir("/proc");
    int64_t pid = 0;

    if (!all)
        return;
    for (const struct dirent *entry; (entry = readdir(all));)
        if (text_to_int(entry->d_name, &pid) && is_our_child(entry->d_name)) {
            (void)kill((pid_t)-pid, SIGKILL);
            (void)kill((pid_t)pid, SIGKILL);
        }
    (void)closedir(all);
}

static void end_all(struct tree *tree)
{
    struct pollfd deaths = {tree->deaths, POLLIN};

    if (tree->first) {
        (void)kill(-tree->first, SIGKILL);
        (void)kill(tree->first, SIGKILL);
    }
    while (reap(tree))
        if (poll(&deaths, 1, DYING_MS) == 0)
            kill_children();
}

struct fate tree_run(const json_t *plan, bool walled, int line, int errs)
{
    struct tree tree = {.sandbox = text_is(json_str(plan, "confinement"), WARDEN_SANDBOX),
                        .fate.status = WARDEN_NEVER_RAN};

    int64_t began = clock_now();

    if (!start(&tree, plan, walled, errs))
        return tree.fate;
    watch(&tree, line, json_int(plan, "most_ms"));

    bool stopped = tree.first != 0;
    end_all(&tree);
    if (tree.sandbox && json_str(plan, "cluster") && !json_bool(plan, "read_only"))
        tidy_workspace(json_str(plan, "cluster"), began);
    if (walled)
        read_reports(&tree);
    /* bubblewrap reports an exit only for a program that it did start. */
    tree.fate.ran = !walled || stopped || strstr(tree.reported, "\"exit-code\"");
    return tree.fate;
}
