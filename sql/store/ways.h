/* ways.h - how a message gets to where it goes, as a worker needs to know it. In scope.
 *
 *   {kind, base_url, local, secrets, to?, server?, user?, from?}
 *
 * `base_url` is only the origin, for privacy and the audit log. The sealed `secrets` are URL and
 * SIGNING_KEY, or PASSWORD. On failure: NULL, and err (ERR_CONFLICT) says what to set. */
#ifndef TP_WAYS_H
#define TP_WAYS_H

#include "sql/db.h"

json_t *way_to_discord(struct db *db, struct error *err);

/* `to` may be NULL, and is not checked. */
json_t *way_by_email(struct db *db, const char *to, struct error *err);

json_t *way_of_channel(struct db *db, const char *id, struct error *err);

#endif
