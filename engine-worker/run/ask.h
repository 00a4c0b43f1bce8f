/* ask.h - a run's state as its model is to see it. */
#ifndef TP_RUN_ASK_H
#define TP_RUN_ASK_H

#include "engine-worker/providers/ask.h"
#include "engine-worker/run/state.h"

/* For the model call that the state records as under way. Pure. In scope; borrows the state. */
struct ask run_ask(const struct run_state *state);

#endif
