/* evidence.h - what an evidence pack takes from the store; see lib/evidence.h.
 *
 * Records and contents come as their stored text, since that is what was hashed. Nothing is checked
 * here. */
#ifndef TP_STORE_EVIDENCE_H
#define TP_STORE_EVIDENCE_H

#include "sql/db.h"

/* All zeroes but the mission starts at its first record. */
struct evidence_cursor {
    int64_t mission;
    int64_t journal, entry; /* the last record given, and its audit entry */
    int64_t other;          /* where the search for other entries has got to */
};

/* The next page of records: [{id, run, seq, at, leaf, record}]. `leaf` is null if the audit log has
 * no entry for one. Empty at the end. */
json_t *evidence_records(struct db *db, struct evidence_cursor *cursor);

/* After those: the next page of [{leaf, content}], for the decisions, standing approvals and
 * outbound requests that the log holds for the mission and its journal does not. */
json_t *evidence_other_entries(struct db *db, struct evidence_cursor *cursor);

/* [{id, parent, agent_id, agent_name, records}], by id. */
json_t *evidence_runs(struct db *db, int64_t mission);

/* {path: [sha256]}, of what other missions wrote that ran in its cluster at the same time. */
json_t *evidence_written_meanwhile(struct db *db, int64_t mission);

/* The leaf's columns of a journal record's entry, which is not before `from`. NULL if it has none.
 */
json_t *evidence_entry_of(struct db *db, int64_t journal, int64_t from);

#endif
