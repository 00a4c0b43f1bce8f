/* standing.h - a standing approval says yes to every call of one tool, for the rest of one mission.
 *
 * It stands in for a person only where they would be asked whether a call may run. A policy of
 * deny, a hook's veto and the question of an unknown outcome all come first. Its grant is audited,
 * and each tool_start that it covers has its id as `standing`. */
#ifndef TP_STANDING_H
#define TP_STANDING_H

#include "sql/db.h"

/* For the mission with this number. `tool` may be an alias. `by` is the audit log's actor, and
 * `grounds`, which may be NULL, adds members to its entry. It answers no pending question.
 * Returns the id, in scope; granting it again returns the first one's, and changes nothing. */
const char *standing_grant(struct db *db, int64_t mission, const char *tool, const char *by,
                           const json_t *grounds);

/* The id, by the tool's own name; NULL if there is none. */
const char *standing_find(struct db *db, int64_t mission, const char *tool);

/* Who gave it. NULL if there is none. */
const char *standing_giver(struct db *db, const char *id);

#endif
