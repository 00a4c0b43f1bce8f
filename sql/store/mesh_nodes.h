/* mesh_nodes.h - the other nodes that this one knows of, and those that it is paired with.
 *
 * A row without a key is hearsay, and grants nothing. Hearsay never changes a paired node, beyond
 * giving it a second address to try.
 *
 * A node reads as {id, name, version, address, heard, by_hand, last_seen, key, terms, report,
 * failures, refused, error, logged_at, gossips, have, sent}. Its `terms` are what it may do here:
 * {allow[], cluster_id, budget_usd}. A card is what a node says of itself: {id, name, version},
 * with the `address` where it was found. */
#ifndef TP_MESH_NODES_H
#define TP_MESH_NODES_H

#include "sql/store/mesh.h"

/* Of the paired, of those added by hand, and of those found. */
#define MOST_NODES 100

/* NULL if there is none. */
json_t *node_get(struct db *db, const char *id);
json_t *node_paired(struct db *db, const char *id);

/* The paired first, then by name. */
json_t *nodes_list(struct db *db);

bool node_may(const json_t *node, const char *allowance);

/* False if there is no room for it. */
bool node_note(struct db *db, const json_t *card, bool by_hand);

/* Takes what a scan found, and drops those that an earlier one found and this did not. */
void nodes_note_scan(struct db *db, const json_t *cards);

/* Pairs with the owner of a key, perhaps anew, and has the first sync begin after `wait_ms`. */
MUST_USE bool node_pair(struct db *db, const char *key, const json_t *card, const json_t *terms,
                        int64_t wait_ms, struct error *err);

void node_change(struct db *db, const char *id, const char *address, const json_t *terms);

/* Also voids the code that it paired with, and calls back what is on its way to it. */
void node_remove(struct db *db, const char *id);

/* The ids of those to sync with: it is their time, or they have yet to be sent a change. */
json_t *nodes_due(struct db *db);

/* The life of a sync. */
void node_sync_queued(struct db *db, const char *id, const char *errand, int64_t next_at);
void node_sync_logged(struct db *db, const char *id);
void node_synced(struct db *db, const char *id, const char *address, const json_t *report);
void node_sync_failed(struct db *db, const char *id, const char *error, bool refused);

/* Brings its next sync forward. */
void node_sync_within(struct db *db, const char *id, int64_t ms);

/* How far it has read this node's changes, and whether to send it more unasked. */
void node_set_sent(struct db *db, const char *id, int64_t sent, bool gossips);

/* What the audit log calls it. */
const char *node_actor(const json_t *node);

#endif
