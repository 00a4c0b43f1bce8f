/* hook_plan.h - how one hook is run: its command, its confinement, and what it is told. */
#ifndef TP_HOOK_PLAN_H
#define TP_HOOK_PLAN_H

#include "engine-worker/sandbox/child.h"
#include "engine-worker/tools/act.h"

/* For one of the hooks in the order's warrant. Fills in all but the limits and the callbacks, in
 * scope. On failure, err says why the hook cannot be run. */
MUST_USE bool hook_plan(const struct order *order, const json_t *hook, struct child_plan *plan,
                        struct error *err);

#endif
