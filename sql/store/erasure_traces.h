/* erasure_traces.h - what a mission leaves outside its own rows. */
#ifndef TP_ERASURE_TRACES_H
#define TP_ERASURE_TRACES_H

#include "sql/db.h"

/* {notes, lessons, proposals}: how many of each an erasure on request deletes. And what it leaves
 * to a person: {files[], vault[], cases: [{id, suite}]}. */
json_t *traces_survey(struct db *db, int64_t mission);

/* Deletes its notes in memory, the working notes that are still as it wrote them, the lessons that
 * are in its words, its proposals and its undelivered results. Call it while the journal is there.
 * Adds to `subjects` those of the changes in the audit log that may quote them. */
void traces_erase(struct db *db, int64_t mission, json_t *subjects);

#endif
