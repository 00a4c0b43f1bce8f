/* driver.h - does for each leased run what its state says. A job is one run under one lease.
 *
 * A job has at most one request to the keeper open. Facts that come up meanwhile wait, and are
 * applied only as they are sent, so the state sees records in exactly the journal's order. */
#ifndef TP_DRIVER_H
#define TP_DRIVER_H

#include "lib/json.h"

/* The keeper's "grant", and its "answer" or "page". */
void job_start(const json_t *grant);
void job_answer(const json_t *message);

/* Forgets a run, if it is held under this fence, and stops what it has in flight. */
void job_drop(int64_t run, int64_t fence);
void jobs_drop_all(void);

/* For the tool pool. */
void job_tool_done(void *owner, int64_t call, json_t *record);

size_t jobs_count(void);

/* [[run, fence]] */
json_t *jobs_held(void);

/* Sends again the requests that have gone unanswered for too long. */
void jobs_resend(void);

/* After a renewal: starts what waited for one, and fetches the mail of these runs. */
void jobs_resume(const json_t *with_mail);

#endif
