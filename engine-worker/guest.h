/* guest.h - a worker's part in joining from a folder of its own (see lib/joining.h). */
#ifndef TP_GUEST_H
#define TP_GUEST_H

#include "lib/json.h"

/* Makes this worker a guest, and leaves its proofs in the shared folders. Keeps the pointer. */
MUST_USE bool guest_arrive(const char *id, struct error *err);
bool guest_is_one(void);

/* Takes the proofs away, if they are still there. */
void guest_tidy(void);

/* Adopts the engine's settings. Call before any work, while no other thread reads the environment.
 */
MUST_USE bool guest_accept(json_t *terms, struct error *err);

/* A shared folder that is no longer what it was on arrival, as when it has been unmounted; else
 * NULL, as always for a worker that is no guest. Safe from any thread. */
const char *guest_lost_folder(void);

#endif
