/* lookups.h - searches of memory that somebody waits for; see the keeper's lookups.h.
 *
 * One is for a run's tool call, for the recall before a run's start (no `call`), or for the
 * operator (no `run`). It goes when its run does. A row reads as {id, run, call, created_at,
 * due_at, errand, asked, means, outcome}:
 *
 *   asked     {query, most, mode?, tool?, only_kind?, only_owner?, mission_id?, reach?}
 *   means     {vector?, space?, baseline?, note?}, once it is known how to search
 *   outcome   {hits, mode, note?} or {error}
 *
 * With its means, a lookup is due at 0 until it is being searched for, and then at its deadline. */
#ifndef TP_STORE_LOOKUPS_H
#define TP_STORE_LOOKUPS_H

#include "sql/store/passages.h"
#include "sql/store/runs.h"

/* Followed by a lookup's id. */
#define TOPIC_LOOKUP "lookup."

#define BY_KEYWORD "keyword"
#define BY_VECTOR "vector"
#define BY_BOTH "hybrid"

/* Returns its id. It is due at once. `run` may be 0, and `call` NULL. */
int64_t lookup_add(struct db *db, int64_t run, const json_t *call, const json_t *asked);

/* NULL if there is none. */
json_t *lookup_get(struct db *db, int64_t id);
json_t *lookup_of_recall(struct db *db, int64_t run);
int64_t lookups_of_run(struct db *db, int64_t run);

/* The ids of up to `most` that are due, those that have their means first. */
json_t *lookups_due(struct db *db, int64_t most);

/* These set when it is next due; for the last, 0 is never. */
void lookup_await(struct db *db, int64_t id, const char *errand, int64_t due_at);
void lookup_set_means(struct db *db, int64_t id, const json_t *means, int64_t due_at);
void lookup_finish(struct db *db, int64_t id, const json_t *outcome, int64_t due_at);

void lookup_delete(struct db *db, int64_t id);

/* Makes due all those that were with a keeper's searching thread. */
void lookups_resume(struct db *db);

/* Makes a queued run wait for its recall. lease_wake queues it again. */
void lookup_hold_run(struct db *db, int64_t run);

/* The cluster whose text a search of the operator's is narrowed to, or NULL. */
const char *lookup_cluster(struct db *db, const json_t *asked);

#endif
