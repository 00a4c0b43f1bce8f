/* usage.h - what a sandbox is using, read from its own /proc. */
#ifndef TP_USAGE_H
#define TP_USAGE_H

#include <sys/types.h>

#include "lib/error.h"

struct usage_watch {
    pid_t init;        /* the sandbox's first process; 0 until it is known */
    int64_t most_free; /* the most room that the workspace's disk has been seen to have */
};

/* Whether it has passed the limit on processes or memory, or is filling the last of the disk.
 * If so, err says which. */
bool usage_passes_limit(struct usage_watch *watch, struct error *err);

#endif
