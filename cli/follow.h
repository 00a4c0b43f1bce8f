/* follow.h - stays with a mission until it ends, through restarts of the engine. */
#ifndef TP_FOLLOW_H
#define TP_FOLLOW_H

#include "cli/client.h"

/* From now on a first Ctrl-C cancels the mission that is, or is about to be, followed. A second
 * ends the process. */
MUST_USE bool follow_catch_interrupt(struct error *err);

bool follow_was_interrupted(void);

/* Shows progress unless `quiet`. Returns the ended mission, in scope. On failure: NULL, and the
 * mission may still be running. */
json_t *follow_mission(const struct client *client, const char *id, bool quiet, struct error *err);

#endif
