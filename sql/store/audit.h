/* audit.h - the log of what was done, as a Merkle tree whose heads the keeper signs.
 *
 *   1. An entry is added in the transaction that it tells of, so neither exists without the other.
 *   2. Every journal record has an entry. So have decisions, blocked requests and changes.
 *   3. A leaf holds only its content's hash, so the content can be erased and the tree still stand.
 *   4. Content is salted, so the hashes in a proof tell nothing of the entries that they stand for.
 *
 * A leaf is the compact JSON array [seq, at, kind, actor, subject, journal, content_hash]. A
 * journal record's content is "MISSION/RUN/SEQ/AT\n" and then its stored text, which fixes its
 * place too. See audit_check.h for verifying, and lib/head.h for heads. */
#ifndef TP_AUDIT_H
#define TP_AUDIT_H

#include "lib/merkle.h"
#include "sql/db.h"

#define AUDIT_TOOL "tool"
#define AUDIT_DECISION "decision"
#define AUDIT_EGRESS "egress"
#define AUDIT_BLOCKED "egress_blocked"
#define AUDIT_CHANGE "change"
#define AUDIT_RUN "run"
#define AUDIT_EVIDENCE "evidence"

#define ACTOR_OPERATOR "operator" /* whoever has the access token, or the data folder */
#define ACTOR_ENGINE "engine"

/* For whom the connection acts (see sql/acting.h); otherwise the operator. */
const char *audit_actor(const struct db *db);

/* content, which may be NULL, must hold no secret. */
void audit_add(struct db *db, const char *kind, const char *actor, const char *subject,
               const json_t *content);

/* A change that audit_actor made. Keys, headers and passwords are left out of `content`. */
void audit_change(struct db *db, const char *subject, const json_t *content);

/* The entry that seals an evidence pack; see lib/evidence.h. Its content is stored as it is. */
struct audit_seal {
    int64_t seq, at;
};
struct audit_seal audit_seal(struct db *db, const char *mission_id, const char *content);

/* For journal.c: the entry for the record just stored as this row. */
struct journal_row {
    int64_t id, mission, run, seq, at;
    const char *text;
};
void audit_record(struct db *db, const struct journal_row *row, const char *actor,
                  const json_t *record);

int64_t audit_size(struct db *db);

/* The tree of the first `size` entries, from their stored peaks. Nothing is checked. */
void audit_frontier(struct db *db, int64_t size, struct frontier *frontier);

/* Adds to a frontier the entries beyond it, a bounded number at a time. Returns how many. */
int64_t audit_extend(struct db *db, struct frontier *frontier);

/* The rest is for sql/. A stored row's leaf, and SQL for a journal row's content. */
struct hash audit_leaf(const json_t *row);
const char *audit_leaf_text(const json_t *row);

#define AUDIT_COUNTED "(SELECT coalesce(sum(entries), 0) FROM audit_counts)"
#define AUDIT_LEAF_COLUMNS "a.seq, a.at, a.kind, actor, subject, journal, content_hash"
#define AUDIT_JOURNAL_CONTENT                                                                      \
    "j.mission || '/' || j.run || '/' || j.seq || '/' || j.at || char(10) || j.record"

#endif
