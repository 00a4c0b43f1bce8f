/* dispatch.h - gives queued runs to workers. The queue is the store itself. */
#ifndef TP_DISPATCH_H
#define TP_DISPATCH_H

#include "keeper/keeper.h"

/* During a turn: leases what fits, each run to the worker with the most room. A run suspected of
 * crashing workers goes only to an empty one, and has it to itself until it takes a step. */
void dispatch(struct keeper *keeper);

#endif
