/* filter.h - the system calls that sandboxed code is refused. */
#ifndef TP_FILTER_H
#define TP_FILTER_H

#include "lib/error.h"

/* Writes the seccomp program to an empty file, and goes back to its start. */
MUST_USE bool filter_write(int fd, struct error *err);

#endif
