/* supervisor.h - starts the services, keeps them running, and stops them in order.
 *
 *   supervisor_start     starting: a child that dies is an error
 *   supervisor_run       running:  a child that dies is started again, however often
 *   supervisor_stop      stopping: the same, until the child's own stage comes
 *
 * Signals are blocked and taken one at a time, so there are no handlers and no races. There is one
 * supervisor in a process, and it works in the data folder. */
#ifndef TP_SUPERVISOR_H
#define TP_SUPERVISOR_H

#include "lib/error.h"

enum start_result { START_READY, START_INTERRUPTED, START_FAILED };

/* Starts everything and waits until `ready` agrees. Sets err for START_FAILED. Whatever the result,
 * call supervisor_stop in the end. */
MUST_USE enum start_result supervisor_start(bool (*ready)(void), struct error *err);

/* Once ready: becomes tadpole-supervisor, which has none of the libraries that starting needed, and
 * which calls supervisor_take_over and the rest. If that cannot be run, this returns, and the
 * caller carries on. */
void supervisor_hand_over(void);
MUST_USE bool supervisor_take_over(struct error *err);

/* Returns when a signal says to stop. */
void supervisor_run(void);

/* Returns when every child has gone. */
void supervisor_stop(void);

#endif
