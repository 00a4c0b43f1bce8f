/* walls.h - from a plan (lib/warden.h) to the command that carries it out: what it sees, and what
 * it has in its environment. Results are in scope. */
#ifndef TP_WALLS_H
#define TP_WALLS_H

#include "lib/json.h"

struct launch {
    const char *file;
    json_t *argv;
    json_t *env;        /* ["NAME=value"] */
    json_t *fds;        /* for it to inherit; the caller closes them */
    const char *folder; /* to start in, or NULL */
};

/* The plan's program, as it is. */
MUST_USE bool walls_none(const json_t *plan, struct launch *launch, struct error *err);

/* The plan's program in bubblewrap, which reports on status_fd. */
MUST_USE bool walls_build(const json_t *plan, int status_fd, struct launch *launch,
                          struct error *err);

#endif
