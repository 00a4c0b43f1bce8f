/* conversations.h - a mission may follow an ended one, and is then told what was said before.
 *
 * What was said in a private cluster stays there. So does what was said in a deleted one, since
 * nobody can tell any more whether that was private. */
#ifndef TP_CONVERSATIONS_H
#define TP_CONVERSATIONS_H

#include "sql/db.h"

/* A mission as one to follow: {cluster_id, ended, cluster_gone, private}, or NULL. */
json_t *conversation_end(struct db *db, const char *mission_id);

/* What came before a mission, oldest first: [{message, answer}]. These are the latest exchanges
 * that fit a prompt, each shortened if need be. NULL if there are none. */
json_t *conversation_before(struct db *db, int64_t mission);

#endif
