/* evals.h - keeps evals moving (the store's evals.h). With none running, a turn pays nothing. */
#ifndef TP_KEEPER_EVALS_H
#define TP_KEEPER_EVALS_H

#include "keeper/keeper.h"

/* For a nudge, since a handler may have begun one; and for an echo, since a nudge may be lost. */
void evals_heed(struct keeper *keeper, const json_t *message);

void evals_step(struct keeper *keeper);

#endif
