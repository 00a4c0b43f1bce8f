/* scratch.h - clusters that hold a copy of another's files: a case's inputs, an attempt's work.
 *
 *   1. One spends from its origin's account, and is private whenever its origin is.
 *   2. It is in no list, and does not count towards MAX_CLUSTERS.
 *   3. Its runs recall what they would in its origin, but what they remember ends with their
 *      mission. How they end is no news, and says nothing of an agent's health. */
#ifndef TP_SCRATCH_H
#define TP_SCRATCH_H

#include "sql/db.h"

/* In scope. */
const char *scratch_new_id(void);

/* `like` is its origin, or another copy of that. */
void scratch_add(struct db *db, const char *id, const char *like, const char *name);

/* These two ask the store only about an id that could be one. */
bool scratch_is(struct db *db, const char *cluster_id);

/* The cluster whose memory a run may use: as a rule, its own. */
const char *scratch_origin(struct db *db, const char *cluster_id);

/* Deletes those of these that no mission works in, and adds them to `dropped`. Their folders are
 * for the caller to discard, once that has been committed. */
void scratch_drop(struct db *db, const json_t *ids, json_t *dropped);

/* Those of these folders that were made for a copy which is not stored: a crash left them. If the
 * store cannot be read, none. */
json_t *scratch_strays(struct db *db, const json_t *folders);

#endif
