/* checkups.h - what Test Trace and sync need of the store: a provider as it would be with unsaved
 * values, and a way to keep what they learn. Call both inside a write transaction. */
#ifndef TP_CHECKUPS_H
#define TP_CHECKUPS_H

#include "sql/db.h"

/* The provider (see providers.h) with `changes`, {protocol, base_url, locality}, and `secrets`,
 * {key, headers}, laid over what is stored. Nothing is saved. A stored secret stays only if the
 * address does. `as_stored` is added: whether it is the stored server, reached in the stored way.
 * NULL if none is stored and the changes name no protocol. */
json_t *checkup_provider(struct db *db, const char *id, const json_t *changes,
                         const json_t *secrets);

typedef void checkup_fn(struct db *db, const json_t *context);

/* Runs `change`. If the vault is locked and that would send a stored key elsewhere, as a new model
 * can for an agent that names no provider, undoes it and returns false. */
MUST_USE bool checkup_keep(struct db *db, bool vault_locked, checkup_fn *change,
                           const json_t *context);

#endif
