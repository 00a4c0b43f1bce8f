/* figures.h - the engine's own state in words, for an agent that is asked about it. */
#ifndef TP_FIGURES_H
#define TP_FIGURES_H

#include "sql/store/runs.h"

/* In scope. It leaves out every private cluster but the run's own. */
const char *figures_for(struct db *db, const struct run *run);

#endif
