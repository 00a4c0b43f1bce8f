/* mesh.h - this node's part in the mesh (see lib/mesh.h): its switches, the pairing codes that it
 * has given out, and the requests that it has taken.
 *
 * The switches read as {enabled, discovery, isolated, secluded, name, address, reached_at,
 * sync_secs, scan_at, unheard, seq, overflowed}. `reached_at` is the address to tell others, or
 * null for its IP address and PORT.
 *
 * It is `secluded` while it is isolated or in privacy mode, and then
 * tells other nodes nothing but its health. */
#ifndef TP_STORE_MESH_H
#define TP_STORE_MESH_H

#include "lib/mesh.h"
#include "sql/db.h"

#define MESH_OFF "The mesh is off. Switch it on under Nodes, or with PUT /v1/mesh."
#define MESH_SECLUDED                                                                              \
    "This node is isolated or in privacy mode, so it exchanges nothing but its health."

/* One small statement. */
bool mesh_is_enabled(struct db *db);

json_t *mesh_get(struct db *db);

/* Whether other machines can reach PORT. */
bool mesh_port_is_open(void);

/* Applies whichever of enabled, discovery, isolated, name, address and sync_secs `changes` has. A
 * null clears the name or the address. Whatever is on its way to another node is called back. */
void mesh_change(struct db *db, const json_t *changes);

/* Cancels the unfinished errands to one node, or with NULL all of the mesh's. */
void mesh_call_back(struct db *db, const char *node);

void mesh_set_scan_at(struct db *db, int64_t at);
void mesh_set_unheard(struct db *db, const char *why);

/* Keeps only the secret's hash. */
void mesh_invite(struct db *db, const char *secret, const json_t *terms, int64_t expires_at);

/* The terms of an invitation that is in date, and unused or used by this node, whose answer may
 * have been lost. Otherwise NULL. */
json_t *mesh_invitation(struct db *db, const char *secret, const char *node);

/* False if it has been used before. */
bool mesh_use_invitation(struct db *db, const char *secret, const char *node);

/* How many are in date and unused; and voiding them. */
int64_t mesh_invitations_open(struct db *db);
void mesh_void_invitations(struct db *db);

/* False if it has been taken before. */
MUST_USE bool mesh_take_nonce(struct db *db, const char *nonce, int64_t expires_at);

#endif
