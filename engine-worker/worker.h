/* worker.h - a worker runs agents under leases from the keeper.
 *
 * It holds the only copy of nothing, and starts nothing that the keeper has not recorded. It may
 * act only while its last heartbeat is fresh, so one that wakes from a freeze does nothing until
 * the keeper has told it which runs are still its own. */
#ifndef TP_WORKER_H
#define TP_WORKER_H

#include <stdatomic.h>

#include "lib/bus.h"

/* predecessor, the id of a worker known to be dead, may be NULL. Keeps all three pointers. */
void worker_start(const char *id, const char *predecessor, const char *public_key);

/* Returns the process's exit status: EX_CONFIG if it was refused, or lost the shared volume. */
int worker_free(void);

/* Takes no more runs, hands each back at its next step, and then stops the loop. A guest
 * that is asked twice stops at once. */
void worker_drain(void);

/* Safe from any thread. */
bool worker_may_act(void);

/* Blocks until it may act, so not for the loop. False if the work was stopped meanwhile. */
bool worker_wait_to_act(const atomic_bool *stopped);

/* For the driver. */
bool worker_is_draining(void);
struct bus *worker_bus(void);
const char *worker_id(void);
void worker_send(json_t *message);
void worker_note_drop(void);

#endif
