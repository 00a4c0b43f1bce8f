/* check.h - whether the sandbox works on this machine. */
#ifndef TP_CHECK_H
#define TP_CHECK_H

#include "lib/error.h"

/* Runs a program that does nothing, so confined. On failure err says why, then what mends it. */
MUST_USE bool sandbox_check(const char *confinement, bool network, struct error *err);

#endif
