/* hooks.h - runs one stage's hooks for one tool call, one after another, as an act.
 *
 * The order's arguments are {params, result?}, and its warrant is the keeper's (vetting.h). The
 * outcome adds `ran`: [{hook, ms, failed}]. Pre-tool hooks stop at the first that fails. */
#ifndef TP_WORKER_HOOKS_H
#define TP_WORKER_HOOKS_H

#include "engine-worker/tools/act.h"

extern const struct performer hooks_performer;

#endif
