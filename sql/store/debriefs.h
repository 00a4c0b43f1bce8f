/* debriefs.h - agent 99 looks back on a mission whose task asked for `analysis`.
 *
 *     waiting --> due --> writing --> written --> completed
 *                  `-> skipped           `------> skipped, failed
 *
 * The debrief is written by a second mission, the writer: agent 99's, with no tools, in the same
 * cluster, and capped at what the first had left. So budgets, privacy and recovery bind it as they
 * do any other. Each arrow is taken in the transaction that does its work, and so exactly once. */
#ifndef TP_DEBRIEFS_H
#define TP_DEBRIEFS_H

#include "sql/db.h"

#define DEBRIEF_AGENT_ID "99"

/* In a writer's options: the id of the mission that it looks back on. No task can set it. */
#define DEBRIEF_OPTION "debrief_of"

/* As a mission is made. */
void debrief_request(struct db *db, int64_t mission);

/* As any mission ends. Returns whether it was a writer. */
bool debriefs_note_end(struct db *db, int64_t mission);

/* Why agent 99 could not write one now, or NULL. */
const char *debrief_obstacle(struct db *db);

struct debrief_agenda {
    bool has_due, has_unfiled;
};

/* One statement. The second member is about lessons; see lesson_file.h. */
struct debrief_agenda debriefs_agenda(struct db *db);

/* Starts writers, and learns from those that have ended, a few at a time. */
void debriefs_advance(struct db *db);

/* {mission_id, status, reason, text, writer_id, cost_usd, tokens, untrusted, private}, where the
 * status is waiting, writing, completed, skipped or failed. NULL if none was asked for. */
json_t *debrief_get(struct db *db, int64_t mission);

#endif
