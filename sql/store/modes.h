/* modes.h - how a mission goes about its task, decided once, as it is made, with no model call.
 *
 *     direct   the plain loop: every tool but `plan`
 *     fast     a simple question: neither `plan` nor delegation
 *     auto     every tool; the agent plans if it sees the need
 *     plan     the first run must plan, and may only read besides
 *     steps    a plan was given, and the first run asks no model (see plans.h) */
#ifndef TP_MODES_H
#define TP_MODES_H

#include "sql/store/runs.h"

#define MODE_DIRECT "direct"
#define MODE_FAST "fast"
#define MODE_AUTO "auto"
#define MODE_PLAN "plan"
#define MODE_STEPS "steps"

struct new_mission;

/* `skills` are those of the mission's first run. */
const char *mode_choose(const struct new_mission *mission, const json_t *skills);

/* Those of a run's skills that its mission's mode leaves it. A step never plans. */
json_t *mode_skills(struct db *db, const char *mode, const struct run *run, const json_t *skills);

#endif
