/* check.h - the act that checks a run's work.
 *
 * Its arguments are {expect, answer}, and its warrant is the keeper's checks.h. Its outcome adds
 * `checks` (see the run's checking.h), and `refused` if the command could not be run at all. */
#ifndef TP_CHECK_H
#define TP_CHECK_H

#include "engine-worker/tools/act.h"

/* They differ only in their lanes: the second waits its turn with all other code. */
extern const struct performer check_performer, check_command_performer;

#endif
