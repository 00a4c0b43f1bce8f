/* discovery.h - keeps the registry in step with the models of each self-hosted server.
 *
 * The keeper never calls out, so it asks a worker to. A probe changes nothing and is simply sent
 * again later, so it needs no lease. */
#ifndef TP_DISCOVERY_H
#define TP_DISCOVERY_H

#include "keeper/keeper.h"

/* During a turn: sends probes if they are due. Returns discovery_has_settled. */
bool discovery_step(struct keeper *keeper);

/* During a turn: the "models" message. */
void discovery_note(struct keeper *keeper, const json_t *message);

/* Whether the first probes have answered, or been given up on. Runs are held back until then, so
 * that none fails for want of a model that was about to be found. */
bool discovery_has_settled(void);

#endif
