/* child.h - a child process of the worker, watched from the loop, and as a rule in the sandbox.
 *
 * Its whole process tree ends when it exits, is freed, runs out of time, or the worker dies. It
 * inherits no descriptor and no variable. Callbacks come from the loop, in a scope, never from
 * within a call made here, and may free the child.
 *
 * A warden (lib/warden.h) does the confining, so a missing program or sandbox shows in on_end.
 * With no working sandbox, CONFINE_HIDE with the network runs as CONFINE_HOST. Whatever is to have
 * no network is then not run. */
#ifndef TP_CHILD_H
#define TP_CHILD_H

#include "lib/json.h"
#include "lib/warden.h"

struct child;

enum confinement {
    CONFINE_SANDBOX, /* the system's programs read-only, a private /tmp, and what is listed below */
    CONFINE_HIDE,    /* the host as it is, but for the engine's data and other processes */
    CONFINE_HOST,    /* the host as it is: for the operator's own programs */
};

struct child_end {
    int status;          /* its exit status, or 128 plus the signal */
    const char *stopped; /* NULL, or a sentence: the limit that ended it, or why it never ran */
    bool never_ran;
    const char *out, *errs; /* as text: cut or repaired, with a notice. No `out` with on_output */
};

struct child_plan {
    const json_t *argv; /* the program is looked for in the usual folders */
    const json_t *env;  /* {NAME: value}; may be NULL */
    enum confinement confinement;
    bool network;
    const char *cluster;   /* its workspace is the working folder, and writable; may be NULL */
    bool read_only;        /* but not with this */
    const char *folder;    /* outside the sandbox: the working folder, if there is no cluster */
    const json_t *files;   /* {name: text}: read-only, in the sandbox's CHILD_FILES; may be NULL */
    const json_t *visible; /* more host paths that the sandbox may read; may be NULL */
    int64_t most_ms;       /* 0 for no limit. The other limits are the settings', in the sandbox */
    size_t most_output;    /* of each stream that is kept */

    /* Standard input, which is then closed; unless it stays open for child_write. */
    const char *input;
    size_t input_len;
    bool keep_input_open;
    const int *input_file; /* a descriptor to use instead, or NULL. It could be reopened to write */

    void (*on_output)(void *context, const char *bytes, size_t len); /* may be NULL */
    void (*on_end)(void *context, const struct child_end *end);      /* once */
    void *context;
};

#define CHILD_FILES WARDEN_FILES

/* Copies what it needs. On failure: NULL, and err says why and what mends it. */
struct child *child_start(const struct child_plan *plan, struct error *err);

/* Queues bytes for its standard input. False if too much is waiting. */
MUST_USE bool child_write(struct child *child, const char *bytes, size_t len);

/* Its standard error so far, as in child_end; in scope. */
const char *child_errors(const struct child *child);

/* Ends it, with no callback. The caller frees every child, ended or not. NULL is allowed. */
void child_free(struct child *child);

#endif
