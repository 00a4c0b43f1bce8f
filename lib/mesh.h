/* mesh.h - a node's key, and what nodes seal and sign with it.
 *
 * A node is an Ed25519 key, written as hex, and its id is the start of that key's hash. A letter
 * is JSON in a libsodium box between two nodes' keys. It names its sender, its reader and whether
 * it asks or answers, so it cannot be turned round or shown to a third node.
 *
 * The handlers and the keeper load the key. A worker carries letters that it cannot read.
 * Everything returned here is in scope. */
#ifndef TP_MESH_H
#define TP_MESH_H

#include "lib/json.h"

#define MESH_KEY_FILE "mesh.key"
#define MESH_SERVICE "_tadpole._tcp"
#define MESH_INBOX_PATH "/v1/mesh/inbox"
#define MESH_HELLO_PATH "/v1/mesh/hello"
#define MOST_NODE_NAME_BYTES 48
#define MOST_NODE_ADDRESS_BYTES 200

#define ERRAND_MESH_CALL "mesh_call"
#define ERRAND_MESH_SYNC "mesh_sync"
#define ERRAND_MESH_SCAN "mesh_scan"

/* What a pairing may allow the other node. */
#define ALLOW_STATUS "status"
#define ALLOW_KNOWLEDGE "knowledge"
#define ALLOW_TASKS "tasks"
#define ALLOW_PULLS "pulls"

#define LETTER_REQUEST "request"
#define LETTER_ANSWER "answer"

struct mesh_self {
    const char *key, *id;
    unsigned char secret[64];
};

/* From the data folder's key file, which is first made if `create`. On failure: NULL. */
const struct mesh_self *mesh_self_load(bool create, struct error *err);

/* From 32 bytes, as hex. NULL if they are not. */
const struct mesh_self *mesh_self_from(const char *seed);

/* NULL if `key` is not a key. */
const char *mesh_id_of(const char *key);

/* These accept NULL. */
bool mesh_is_id(const char *text);
bool mesh_is_name(const char *text);

/* A node's address as it is stored, from a URL, "host:port" or "host". NULL if it is none. */
const char *mesh_address(const char *given);

/* The same from a host, which may be an IPv6 address, and a port. */
const char *mesh_address_at(const char *host, int64_t port);

/* NULL if `to` is not a key. */
const char *mesh_seal(const struct mesh_self *self, const char *to, const char *kind,
                      const json_t *content);

/* The content, or NULL unless `from` sealed it to this node as this kind. */
json_t *mesh_open(const struct mesh_self *self, const char *from, const char *kind,
                  const char *box);

/* A shared note is {origin, id, author, at, untrusted, text}. With no text it is a deletion, of
 * which only the first two count. The check is of the note's `signature` and of its form. */
const char *mesh_sign_note(const struct mesh_self *self, const json_t *note);
bool mesh_note_is_genuine(const json_t *note);

#define MOST_SHARED_BYTES (32 * KIB)

/* A pairing code holds the inviting node's key, and a secret of 16 bytes as hex. Reading gives
 * {key, secret}, or NULL if the code is not whole. White space in it is ignored. */
const char *mesh_code_write(const char *key, const char *secret);
json_t *mesh_code_read(const char *code);

#endif
