/* audit_erasure.h - takes content out of the audit log, so that the log still verifies.
 *
 * Leaves are never touched. A new entry, signed like any other, lists the entries whose content
 * went, and each of those points at it. Content that is missing with no such entry is tampering. */
#ifndef TP_AUDIT_ERASURE_H
#define TP_AUDIT_ERASURE_H

#include "sql/db.h"

#define AUDIT_ERASED "mission erased"

/* SQL: of the entry `a`, the number of the one that it points at, or NULL. */
#define AUDIT_ERASED_BY                                                                            \
    "iif(a.content GLOB '{\"erased_by\":*[0-9]}' AND json_valid(a.content),"                       \
    " a.content ->> 'erased_by', NULL)"

/* `seqs` are entries' numbers, in any order. `about` goes into the new entry, whose number is
 * returned. The caller deletes the journal's rows. */
int64_t audit_erase(struct db *db, const json_t *seqs, const char *actor, const json_t *about);

/* Whether the entry `by` is an erasure that lists the entry `seq`. */
bool audit_erasure_covers(struct db *db, int64_t by, int64_t seq);

#endif
