/* remembering.h - notes: what the operator or an agent puts in memory (see passages.h) by hand.
 *
 * A short note is one passage. A long one is cut into parts, which are the passages of a document
 * with a negative number. It is still listed and deleted whole, and its id is its first part's. */
#ifndef TP_REMEMBERING_H
#define TP_REMEMBERING_H

#include "sql/store/passages.h"

/* Takes text of any length that is not blank, and returns the note's id. A note that its scope
 * already has from that origin is not added again. */
int64_t remember(struct db *db, const struct passage *note);

/* A scope's notes, newest first, below an id unless that is 0: [{id, origin, mission_id, untrusted,
 * created_at, shared, text}]. */
json_t *remembered(struct db *db, const struct memory_scope *scope, int64_t below, int64_t most);

/* Deletes the note that has this id, or a part with it. False if the scope has none such. */
MUST_USE bool forget(struct db *db, const struct memory_scope *scope, int64_t id);

#endif
