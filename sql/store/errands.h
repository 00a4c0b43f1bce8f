/* errands.h - the rows of errands (see lib/errands.h).
 *
 *   queued -> running -> completed | failed | cancelled
 *      ^---------'  its worker went, it asked for another try, or privacy mode came on
 *
 * A row reads as {id, kind, status, worker, fence, tries, reports, created_at, due_at, input,
 * secrets, progress, outcome}. A worker whose errand has ended or moved learns so at its next
 * heartbeat. */
#ifndef TP_STORE_ERRANDS_H
#define TP_STORE_ERRANDS_H

#include "lib/errands.h"
#include "sql/db.h"

/* Returns the new errand's id. `secrets`, which may be NULL, must be sealed already.
 * On failure, when too many are unfinished: NULL. */
const char *errand_add(struct db *db, const char *kind, const json_t *input, const json_t *secrets,
                       struct error *err);

/* NULL if there is none. */
json_t *errand_get(struct db *db, const char *id);

/* Newest first, without their outcomes but with the `error`. */
json_t *errands_of_kind(struct db *db, const char *kind);

/* Oldest first, without the members that are JSON. */
json_t *errands_unfinished(struct db *db);

/* How many of a kind there are. */
int64_t errands_count_unfinished(struct db *db, const char *kind);
int64_t errands_count_running(struct db *db, const char *kind);

/* Those that run on a worker: [{id, fence}]. And the ids of all such workers. */
json_t *errands_of_worker(struct db *db, const char *worker);
json_t *errands_workers(struct db *db);

/* Counts a try, and returns its fence. Runs draw theirs from the same count. */
int64_t errand_lease(struct db *db, const char *id, const char *worker, bool private);

void errand_set_progress(struct db *db, const char *id, const json_t *progress);

/* Queues a running errand again, after a wait; or all that a worker had, at once. */
void errand_requeue(struct db *db, const char *id, int64_t wait_ms);
void errands_take_back(struct db *db, const char *worker);

/* These do nothing to one that has ended. It has failed if the outcome has an `error`. */
void errand_finish(struct db *db, const char *id, const json_t *outcome);
void errand_cancel(struct db *db, const char *id);

/* With privacy mode on: takes back those that were leased without it. */
void errands_make_private(struct db *db);

/* Deletes those of a kind that ended before a time, and all but the newest few of the rest. */
void errands_sweep(struct db *db, const char *kind, int64_t before);

#endif
