/* blueprints.h - saved roles, from which a client can make agents. The engine only keeps them.
 *
 * A blueprint reads as {id, created_at, config}. */
#ifndef TP_BLUEPRINTS_H
#define TP_BLUEPRINTS_H

#include "sql/db.h"

/* Oldest first. */
json_t *blueprints_list(struct db *db);
int64_t blueprints_count(struct db *db);

/* Adds one, or replaces its config. */
void blueprint_save(struct db *db, const char *id, const char *created_at, const json_t *config);

/* False if there is none. */
bool blueprint_delete(struct db *db, const char *id);

#endif
