/* pulse.h - what is published on a clock while somebody watches: the swarm's graph ten times a
 * second, and the engine's health every HEARTBEAT_INTERVAL_SECS. */
#ifndef TP_PULSE_H
#define TP_PULSE_H

#include "keeper/keeper.h"

void pulse_start(struct keeper *keeper);
void pulse_stop(void);

/* Call when a watcher may have arrived. The clocks stop by themselves when the last has gone. */
void pulse_wake(void);

/* Counts towards the tokens a minute. */
void pulse_count_tokens(int64_t tokens);

#endif
