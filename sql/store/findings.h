/* findings.h - the facts that a mission's runs share. Each is also a note in the mission's memory.
 *
 * These tell them as text for a model, in scope: the latest that fit a bound, oldest first, with
 * any untrusted one marked. NULL if there are none. */
#ifndef TP_FINDINGS_H
#define TP_FINDINGS_H

#include "sql/store/runs.h"

void finding_add(struct db *db, const struct run *run, const char *topic, const char *finding);

/* All of a mission's. */
const char *findings_of(struct db *db, int64_t mission);

/* Those from below an unfinished run, since this was last asked of it. */
const char *findings_gather(struct db *db, int64_t mission, int64_t run);

#endif
