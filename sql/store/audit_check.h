/* audit_check.h - shows that the audit log, and the journals that it covers, are as they were.
 *
 * Read the head before the transaction that checks it: a head is written only after its entries
 * are, so that transaction then sees them all. `head` may be NULL, which is itself a finding. */
#ifndef TP_AUDIT_CHECK_H
#define TP_AUDIT_CHECK_H

#include "lib/merkle.h"
#include "sql/db.h"

/* The subject of the entry left when a person has the engine sign a log that it could not trust. */
#define AUDIT_ACCEPTED "audit accepted"

/* Reads everything. Gives {status: "SECURE" or "TAMPERED", integrity_score, verified_count,
 * total_count, unsigned_count, erased_count, problems[], notes[], head}. The lists hold sentences,
 * the first few.
 */
json_t *audit_verify(struct db *db, const json_t *head, const char *public_key);

/* Whether the log ends with an AUDIT_ACCEPTED entry, or with that and the settings of a start. */
bool audit_was_just_accepted(struct db *db);

/* Only whether the head is signed and the stored tree leads to it; quick. */
bool audit_head_holds(struct db *db, const json_t *head, const char *public_key);

/* The hash of entries (after, last], which must be a node of some tree, from stored peaks. */
struct hash audit_node(struct db *db, int64_t after, int64_t last);

/* Entries, newest first: [{seq, at, kind, actor, subject, mission_id, run_id, event, detail,
 * content_hash, is_verified, awaits_signature, erased_by}]. `event` is a journal record's kind.
 * is_verified means that the content matches and a proof leads from the entry to the head;
 * awaits_signature, that it matches and is newer than a good head. `kinds` is an array, or NULL. */
json_t *audit_list(struct db *db, const json_t *head, const char *public_key, const json_t *kinds,
                   int64_t offset, int64_t most);
int64_t audit_count(struct db *db, const json_t *kinds);

#endif
