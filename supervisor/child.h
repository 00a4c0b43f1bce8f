/* child.h - one supervised process.
 *
 * A child leads its own process group, so a Ctrl-C reaches only the supervisor, which then stops
 * things in order. The kernel kills it if the supervisor dies, so none is ever left behind. */
#ifndef TP_CHILD_H
#define TP_CHILD_H

#include <signal.h>

#include "supervisor/services.h"

struct child {
    const struct service *service;
    char name[48];
    char worker_id[64]; /* of the latest process, if the service is the worker */
    pid_t pid;          /* 0 while there is no process */
    bool wanted;        /* it should be running */
    int64_t started_at, restart_at;
    int quick_deaths; /* in a row */
};

/* The arguments for its next process, in scope. Gives a worker a new id. */
const char **child_command_line(struct child *child, const char *path);

/* Starts a process in the working directory. On failure there is none. */
MUST_USE bool child_start(struct child *child, struct error *err);

/* Asks the process to stop, or kills it together with whatever it started. */
void child_ask_to_stop(const struct child *child);
void child_kill(const struct child *child);

/* "exited with status 1" or "was killed by signal 9", and its last words if it has a log. In scope.
 */
char *child_fate(const struct child *child, const siginfo_t *end);

#endif
