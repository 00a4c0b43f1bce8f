/* mesh_notes.h - shared notes, and the gossip that spreads them.
 *
 *   1. A shared note never changes. Its author signs it, and may later sign its deletion, which
 *      takes its place for good. So nodes agree once they have heard the same, in any order, and
 *      need no clocks for it. Sharing a note again gives it a new id.
 *   2. Each row has a `seq`, its place among this node's changes, whoever wrote it. A reader keeps
 *      its own place in them, so relaying needs nothing more.
 *   3. A seq is never below the time in microseconds. So a node that is restored from a backup
 *      does not give out again the places that others have read past.
 *   4. Nothing from a private cluster is shared. A note whose cluster turns private is withdrawn
 *      before anything more is sent.
 *
 * Another node's note is kept in global memory, under the origin "node:ID". A page is {from, upto,
 * more, notes[]}: the changes after `from`, as far as `upto`. See lib/mesh.h for a note. */
#ifndef TP_MESH_NOTES_H
#define TP_MESH_NOTES_H

#include "sql/store/mesh.h"

#define MOST_SHARED_NOTES 10000
#define MOST_SEQ 9e15

/* Takes the id of a note in memory (see remembering.h). Sharing it twice shares it once. */
MUST_USE bool note_share(struct db *db, int64_t passage, struct error *err);

/* False if this node does not share it. */
bool note_unshare(struct db *db, int64_t passage);

/* Withdraws those whose cluster has turned private, or whose memory has been deleted. */
void notes_withdraw_hidden(struct db *db);

/* Newest first: [{id, note_id, key, author, own, untrusted, shared_at, text}]. */
json_t *notes_shared(struct db *db, int64_t offset, int64_t most);
int64_t notes_shared_count(struct db *db);

/* Whether notes may pass between this node and a paired one, as far as this one is concerned. */
bool notes_may_pass(const json_t *mesh, const json_t *node);

json_t *notes_page(struct db *db, const struct mesh_self *self, int64_t after);

/* Takes a page from a paired node, and audits it. Notes that are not genuine are left out. Returns
 * whether anything changed. */
bool notes_take(struct db *db, const struct mesh_self *self, const json_t *node,
                const json_t *page);

/* Deletes what a node wrote or brought, and refuses what it writes from now on; and ends that. */
void notes_shun(struct db *db, const json_t *node);
void notes_welcome(struct db *db, const char *key);

#endif
