/* agent_drift.h - applies lib/drift.h to the agents' history. It is worked out when asked for, so
 * running missions keep no figures for it. */
#ifndef TP_AGENT_DRIFT_H
#define TP_AGENT_DRIFT_H

#include "sql/db.h"

/* For every agent, or only the one with this id: [{agent_id, name, status, missions, flags[]}].
 * The status is "too_few", "steady" or "drifting". */
json_t *agents_drift(struct db *db, const char *id);

#endif
