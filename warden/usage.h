/* usage.h - what a sandbox is using, read from its own /proc. */
#ifndef TP_USAGE_H
#define TP_USAGE_H

#include <sys/types.h>

#include "lib/error.h"

/* Whether the sandbox whose first process is `init` has passed the limit on processes or memory.
 * If so, err says which. */
bool usage_passes_limit(pid_t init, struct error *err);

#endif
