/* job_authors.h - a job runs only while the people who wrote it still could.
 *
 * A job mails its results, and carries standing approvals and a reach. So it must not outlast the
 * rights of anybody who chose those. Its config lists them as `authors`, and is `orphaned` from
 * when one of them loses those rights until somebody switches it on again. */
#ifndef TP_JOB_AUTHORS_H
#define TP_JOB_AUTHORS_H

#include "sql/db.h"

/* `person` may be NULL, for a caller who is none. */
void job_note_author(struct db *db, const char *id, const char *person);

/* Call it when a person's rights have changed, or they have been removed. Switches off the jobs
 * that they wrote and now could not. Returns the names of those that were on. */
json_t *jobs_review_author(struct db *db, const char *person);

#endif
