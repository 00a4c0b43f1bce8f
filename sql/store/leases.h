/* leases.h - who may work on a run.
 *
 *                  lease_grant                lease_park
 *        queued ---------------> running -----------------> waiting
 *          ^  ^  lease_release      |                          |
 *          |  `- lease_revoke ------'                          |
 *          `---------------------- lease_wake -----------------'
 *
 *   1. A running run has one worker and one fence. Fences only rise, across all runs and restarts,
 *      so a record sent under an old lease is always known for what it is.
 *   2. A run parks only in a transaction that found its mailbox empty, and whoever sends mail wakes
 *      it in theirs, so no wake-up is lost.
 *   3. When a lease ends is not stored. The keeper knows when it last heard from each worker. */
#ifndef TP_LEASES_H
#define TP_LEASES_H

#include "sql/store/runs.h"

/* After this many strikes a run is tried alone on a worker; after the second number it fails. */
#define STRIKES_TO_ISOLATE 2
#define STRIKES_TO_FAIL 5

/* Up to `most` queued runs, oldest mission first: [{run, strikes}]. */
json_t *leases_queued(struct db *db, int64_t most);
int64_t leases_queue_depth(struct db *db);

/* {runs, isolated}: how many runs a worker has, and whether one of them must be alone. */
json_t *leases_load(struct db *db, const char *worker);

/* A worker's leases, in run order: [{run, fence, has_mail}]. */
json_t *leases_of(struct db *db, const char *worker);

/* The workers that hold any lease. */
json_t *leases_workers(struct db *db);

/* Starts the run's clock, which runs out after MAX_RUN_SECS under all its leases together. */
void lease_grant(struct db *db, int64_t run, const char *worker, int64_t fence);

/* Remembers an append, to answer a resend. A step done clears the run's strikes. */
void lease_note_append(struct db *db, int64_t run, int64_t number, int64_t answer_from, bool step);

/* No model call before this time. */
void lease_delay(struct db *db, int64_t run, int64_t not_before);

/* The worker has nothing in flight and lets go. wake_at may be 0. */
void lease_park(struct db *db, int64_t run, const char *waiting_for, int64_t wake_at);
void lease_release(struct db *db, int64_t run);

/* Takes a run from its worker. A call in flight is charged in full and the journal says so.
 * `strike` blames the run for the worker's death. */
void lease_revoke(struct db *db, int64_t run, bool strike);

/* Queues a waiting run. For a running one, asks the workers to look for their mail. */
void lease_wake(struct db *db, int64_t run);

/* Wakes the runs whose time has come, and fails those whose time is up. */
void leases_act_on_due(struct db *db);

/* When that is next needed; 0 for never. */
int64_t leases_next_due(struct db *db);

#endif
