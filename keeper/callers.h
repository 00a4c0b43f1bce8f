/* callers.h - cancels the gateway's missions that nobody waits for.
 *
 * A relay reports a caller who hangs up. But it may die, or never get the connection, so each open
 * call also has a grant, which expires unless a relay keeps asking for the reply. Grants are kept
 * only in memory: renewing one writes nothing, and a new keeper gives each its full time. So does a
 * gap in the echoes, for the reason in workers.h. */
#ifndef TP_CALLERS_H
#define TP_CALLERS_H

#include "keeper/replays.h"

deserted_fn caller_left;

/* During a turn, in this order: takes a "replay", and an "echo". */
void callers_renew(struct keeper *keeper, const json_t *message);
void callers_expire(struct keeper *keeper, const json_t *message);

void callers_free(void);

#endif
