#include "supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_ARGUMENTS 32
#define CANNOT_RUN 127

/* A worker's id is new for each process. Naming the last lets its runs move without waiting for
 * their leases to expire. */
static void add_worker_ids(struct child *child, const char **argv)
{
    if (*child->worker_id) {
        *argv++ = "--replaces";
        *argv++ = strf("%s", child->worker_id);
    }
    (void)snprintf(child->worker_id, sizeof child->worker_id, "%s-%s", child->name,
                   secret_random_hex(4));
    *argv++ = "--id";
    *argv = child->worker_id;
}

const char **child_command_line(struct child *child, const char *path)
{
    const char **argv = scope_alloc(MOST_ARGUMENTS * sizeof *argv);
    size_t count = 0;

    argv[count++] = path;
    for (const char *const *word = child->service->arguments; word && *word; word++) {
        if (count == MOST_ARGUMENTS - 1)
            fatal("%s has too many arguments", child->name);
        argv[count++] = *word;
    }
    if (child->service == &services[SERVICE_WORKER])
        add_worker_ids(child, argv + count);
    return argv;
}

/* Standard output is kept for the supervisor's own report, which scripts read. */
static bool redirect(const char *log)
{
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = log ? open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;

    /* With no room for a log, running matters more than being quiet. */
    return input >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
           (output < 0 || dup2(output, STDERR_FILENO) >= 0) &&
           dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

static bool reset_signals(void)
{
    sigset_t none;

    /* Ignoring SIGTTOU lets a background process group write to any terminal. */
    return signal(SIGTERM, SIG_DFL) != SIG_ERR && signal(SIGTTOU, SIG_IGN) != SIG_ERR &&
           sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

static _Noreturn void become(const struct child *child, const char **argv, char **envp,
                             pid_t parent)
{
    /* The parent may have died before the request to follow it was made. */
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        redirect(child->service->log) && reset_signals())
        (void)execve(argv[0], (char *const *)argv, envp);
    (void)dprintf(STDERR_FILENO, "Cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(CANNOT_RUN);
}

bool child_start(struct child *child, struct error *err)
{
    SCOPE;
    const char *path = service_path(child->service, err);

    child->started_at = clock_steady();
    if (!path)
        return false;

    const char **argv = child_command_line(child, path);
    char **envp = service_environment(child->service);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno(err, "Cannot start %s", child->name);
    if (pid == 0)
        become(child, argv, envp, parent);
    child->pid = pid;
    return true;
}

void child_ask_to_stop(const struct child *child)
{
    if (child->pid > 0)
        (void)kill(child->pid, child->service->stateless ? SIGKILL : SIGTERM);
}

void child_kill(const struct child *child)
{
    if (child->pid <= 0)
        return;
    (void)kill(child->pid, SIGKILL); /* it may not have made its group yet */
    (void)kill(-child->pid, SIGKILL);
}

static const char *last_line(const char *path)
{
    char tail[300];
    struct stat info;
    ssize_t len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return "";
    if (fstat(fd, &info) == 0)
        len = pread(fd, tail, sizeof tail, max64(info.st_size - (int64_t)sizeof tail, 0));
    (void)close(fd);

    const char *text = text_trim(text_repair(tail, (size_t)max64(len, 0)));
    const char *line_end = strrchr(text, '\n');
    return line_end ? line_end + 1 : text;
}

char *child_fate(const struct child *child, const siginfo_t *end)
{
    if (end->si_code != CLD_EXITED)
        return strf("was killed by signal %d", end->si_status);

    const char *words = child->service->log && end->si_status ? last_line(child->service->log) : "";
    return strf("exited with status %d%s", end->si_status, *words ? strf(" (%s)", words) : "");
}
