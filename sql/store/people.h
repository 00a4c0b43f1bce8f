/* people.h - those who sign in with a name and a password.
 *
 * A person reads as {name, role, clusters, disabled, has_password, sessions, tokens, created_at,
 * signed_in_at}. `clusters` is null for all of them. Names are stored in lower case. */
#ifndef TP_PEOPLE_H
#define TP_PEOPLE_H

#include "sql/db.h"

/* NULL if there is none. */
json_t *person_get(struct db *db, const char *name);
json_t *people_list(struct db *db);
int64_t people_count(struct db *db);

/* Creates a person, or stores the role, clusters and `disabled` of one. Disabling ends their
 * sessions and invitation. */
void person_save(struct db *db, const json_t *person);

/* Their sessions and tokens go too. */
bool person_delete(struct db *db, const char *name);

/* The hash. NULL if they have none, are disabled or do not exist. */
const char *person_password(struct db *db, const char *name);

/* `hash` may be NULL. Ends their invitation, and every session but the credential `kept`. */
void person_set_password(struct db *db, const char *name, const char *hash, const char *kept);

void person_note_sign_in(struct db *db, const char *name);

#endif
