/* vault.h - the lock on editing stored keys.
 *
 * With a master password set, the vault is locked unless this process has opened it lately, so a
 * restart locks it. No handler has to ask: the router compares the secrets before and after each
 * write, and a difference is undone if the vault is locked. */
#ifndef TP_VAULT_H
#define TP_VAULT_H

#include "fcgi/request.h"

/* Opens it for VAULT_LOCK_SECS from now. */
void vault_open(void);
void vault_lock(void);

/* Milliseconds until it locks, or 0 if it has. Means nothing without a password. */
int64_t vault_time_left(void);

/* Runs the route's handler, inside the write transaction that the caller has begun. */
MUST_USE bool vault_guard(struct request *req);

#endif
