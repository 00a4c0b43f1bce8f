/* trials.h - the reply to a request that tries a tool, once its mission has ended. */
#ifndef TP_KEEPER_TRIALS_H
#define TP_KEEPER_TRIALS_H

#include "keeper/replays.h"

replay_fn trial_replay;

#endif
