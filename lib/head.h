/* head.h - a signed statement of the audit log's size and root.
 *
 * The latest is kept outside the database, so that cutting the log's tail shows. It is one line of
 * JSON, {size, root, at, public_key, signature}, with an Ed25519 signature over the text
 * "tadpole-audit-head\nSIZE\nROOT\nAT\n". Keys, hashes and signatures are hex. */
#ifndef TP_HEAD_H
#define TP_HEAD_H

#include "lib/json.h"
#include "lib/merkle.h"

/* How `tadpole up` tells the servers which key to trust, without giving them the private one. */
#define AUDIT_PUBLIC_KEY_VARIABLE "TADPOLE_AUDIT_PUBLIC_KEY"

/* The signing key: AUDIT_PRIVATE_KEY, else the data folder's own, which is first made if `create`.
 * In scope. On failure: NULL. */
const char *head_private_key(bool create, struct error *err);
const char *head_public_key(const char *private_key);

json_t *head_sign(const char *private_key, const struct frontier *frontier);
bool head_is_signed_by(const json_t *head, const char *public_key);

/* On failure: NULL; a missing file is ERR_NOT_FOUND. */
json_t *head_read(const char *path, struct error *err);

/* Overwrites the data folder's head in place, within one disk sector, so that it needs no free
 * space and is never half written. Unless `durable`, a power cut may leave an earlier head. */
MUST_USE bool head_write(const json_t *head, bool durable, struct error *err);

#endif
