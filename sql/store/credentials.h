/* credentials.h - what a session or an API token allows just now.
 *
 * A credential goes by the hash of its secret, which opens nothing. It reads as {actor, role,
 * clusters, person, is_session, used_at}. A person's token has the lesser of its role and theirs,
 * and only the clusters that both have, so taking something from a person takes it from their
 * tokens. The actor is "user:NAME", "token:NAME", "user:NAME/token:NAME", or for a session of the
 * access token's, "operator".
 *
 * A **pass** names a credential together with what it allowed at one moment. Sockets are held by
 * one, and close when it no longer holds. */
#ifndef TP_CREDENTIALS_H
#define TP_CREDENTIALS_H

#include "sql/db.h"

/* From the most allowed to the least, ending with NULL. */
extern const char *const role_names[];

/* A role's place in that list. An unknown one has the last. */
int role_rank(const char *name);

const char *person_actor(const char *name);

/* NULL if it has ended, has expired, or is a disabled person's. */
json_t *credential_get(struct db *db, const char *credential);

const char *pass_for(const char *credential, const char *role, const json_t *clusters);

/* The credential, or NULL if the pass no longer holds. */
json_t *pass_check(struct db *db, const char *pass);

/* Whether anybody is limited to some clusters. */
bool credentials_any_limited(struct db *db);

#endif
