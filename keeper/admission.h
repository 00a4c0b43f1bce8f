/* admission.h - which workers may join (see lib/joining.h), and on what terms. */
#ifndef TP_KEEPER_ADMISSION_H
#define TP_KEEPER_ADMISSION_H

#include "keeper/keeper.h"

/* If other hosts can join, makes the folders that they share. */
void admission_start(void);

/* During a turn, for the heartbeat of a worker that is not yet known. If it is turned away, it is
 * told why. */
MUST_USE bool admission_allows(struct keeper *keeper, const json_t *heartbeat);

/* The settings that a guest takes from the engine: {name: value}. */
json_t *admission_terms(void);

/* The latest refusals, newest first and one for each host: [{id, host, version, reason, at}]. */
json_t *admission_refusals(void);

#endif
