/* job_results.h - takes a completed run's result where its job says: by email, to Discord, into a
 * dated file. Each delivery is a row from the transaction that ends the run, so none is lost.
 * One that fails raises a notice. Runs go by their number. */
#ifndef TP_JOB_RESULTS_H
#define TP_JOB_RESULTS_H

#include "sql/db.h"

#define JOB_FILES_WAITING                                                                          \
    " job_deliveries d INDEXED BY job_files_waiting WHERE way = 'file' AND d.ended_at IS NULL"

void job_deliver(struct db *db, const json_t *job, int64_t run);

/* [{by, target, status, error, ended_at}], where status is as notice_outcome's. */
json_t *job_deliveries(struct db *db, int64_t run);

/* The oldest file still to be written: {run, cluster_id, path, text}; or NULL. Writing it twice
 * does no harm. `error` is NULL if it was written. */
json_t *job_next_file(struct db *db);
void job_file_ended(struct db *db, int64_t run, const char *error);

/* For the outbox: a message has ended, which may be a job's. */
void job_message_ended(struct db *db, const char *delivery, const char *error);

#endif
