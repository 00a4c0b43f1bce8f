/* notes.h - an agent's working memory: notes that it keeps for its own later tasks.
 *
 * They are the `working_memory` of its config, which all clusters share. What it writes where
 * privacy applies is kept apart for that one cluster, and there takes the place of the others. */
#ifndef TP_NOTES_H
#define TP_NOTES_H

#include "sql/store/runs.h"

#define MOST_NOTES_BYTES (4 * KIB)

/* Replaces the notes of the run's agent. Fails for text that is too long, or a helper. */
MUST_USE bool notes_save(struct db *db, const struct run *run, const char *text, struct error *err);

/* What the run may be shown, in scope; NULL if there is nothing. */
const char *notes_for(struct db *db, const struct run *run);

/* For the operator: {shared, private: [{cluster_id, notes}]}. */
json_t *notes_list(struct db *db, const char *agent);

/* Those of every cluster. */
void notes_clear(struct db *db, const char *agent);

/* Clears those that are still exactly what notes_save made of this text. */
void notes_take_back(struct db *db, const char *agent, const char *text);

#endif
