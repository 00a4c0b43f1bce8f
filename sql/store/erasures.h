/* erasures.h - removes what an ended mission was asked, read and said, and keeps what it cost.
 *
 *   1. The rows of the mission and its runs stay, emptied. So do its accounts.
 *   2. The audit log still verifies, and names who erased it; see audit_erasure.h.
 *   3. A request also takes what it left for later missions: see erasure_traces.h. Retention
 *      leaves that.
 *   4. SQLite zeroes what is deleted. The word index and the write-ahead log keep old copies, until
 *      the keeper has **scrubbed** them.
 *
 * A mission's `erased` is {at, by, cause, audit_entry, scrubbed}. */
#ifndef TP_ERASURES_H
#define TP_ERASURES_H

#include "sql/db.h"

/* What stands in for an erased text that may not be NULL. */
#define ERASED_TEXT "(erased)"

/* SQL: the `erased` of the mission `m`. */
#define ERASURE_OF_M                                                                               \
    "(SELECT json_object('at', strftime('%Y-%m-%dT%H:%M:%fZ', at / 1000.0, 'unixepoch'),"          \
    " 'by', actor, 'cause', cause, 'audit_entry', entry,"                                          \
    " 'scrubbed', json(iif(scrubbed, 'true', 'false'))) FROM erasures WHERE mission = m.number)"

struct erasure {
    const char *actor;
    const char *reason; /* for the audit log; may be NULL */
    bool by_retention;
};

/* ERR_GONE, saying when and by whom, if it was erased. */
MUST_USE bool erasure_check_kept(struct db *db, int64_t mission, struct error *err);

/* The same for the missions whose steps' results this one took over. */
MUST_USE bool erasure_check_carried(struct db *db, int64_t mission, struct error *err);

/* The later missions that hold copies of its words, directly or through each other, and have not
 * been erased on request: [{number, id, relation, cluster_id}], where the relation is "fork",
 * "retry" or "follow-up". */
json_t *erasure_copies(struct db *db, int64_t mission);

/* ERR_CONFLICT if something has yet to read it. */
MUST_USE bool erasure_check_idle(struct db *db, int64_t mission, struct error *err);

/* Erases an idle mission, and the one that wrote its debrief. Doing it again changes nothing,
 * except that a request goes further than retention did. */
void mission_erase(struct db *db, int64_t mission, const struct erasure *erasure);

/* Retention. Erases a few of the missions numbered above *cursor that ended before a time, moves it
 * on, and counts them in *erased. Returns whether there may be more. */
bool erasures_expire(struct db *db, int64_t before, int64_t *cursor, int64_t *erased);

/* The audit entry of the latest erasure that is not scrubbed, or 0. */
int64_t erasures_unscrubbed(struct db *db, bool only_requested);

/* Rewrites a little of the word index, without the words that were deleted before the call that had
 * `afresh`. Returns whether there is more to do. */
bool erasures_merge_words(struct db *db, bool afresh);
void erasures_note_scrubbed(struct db *db, int64_t up_to_entry);

/* {erased, unscrubbed} */
json_t *erasures_census(struct db *db);

/* The ids of missions that `present` has erased on request and `older` holds whole. Either may be
 * from before there were erasures. Clears their errors. */
json_t *erasures_undone_by(struct db *present, struct db *older);

#endif
