/* sandbox.h - asks the warden whether agents' code can run on this machine. */
#ifndef TP_CLI_SANDBOX_H
#define TP_CLI_SANDBOX_H

#include "lib/error.h"

/* On failure err says why, and what mends it. */
MUST_USE bool sandbox_works(struct error *err);

#endif
