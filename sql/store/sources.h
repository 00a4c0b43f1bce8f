/* sources.h - the folders whose documents are kept in memory (see lib/sources.h), and when each is
 * synced.
 *
 * An agent's sources are its connector_configs: changing either changes the other. A source that is
 * removed is hidden at once, and the keeper then deletes its passages a few at a time.
 *
 * A source reads as {number, id, scope, owner, type, uri, created_at, last_sync_at, checked_at,
 * error, syncing}. It is `syncing` from the moment that a sync is asked for. */
#ifndef TP_STORE_SOURCES_H
#define TP_STORE_SOURCES_H

#include "sql/db.h"

#define MOST_SOURCES 100 /* of one owner */

/* Adds a folder for a scope (see passages.h), to be synced at once. `owner` is NULL for the global
 * one. Returns its id, which is the old one if it was there already. The folder need not exist yet.
 * On failure: NULL, and nothing has changed. */
const char *source_add(struct db *db, const char *scope, const char *owner, const char *type,
                       const char *uri, struct error *err);

void source_remove(struct db *db, const json_t *source);

/* The connector_configs in an agent's config, its slots' included. */
json_t *connectors_of(const json_t *config);

/* Makes an agent's sources its connectors, allowed or not. For agent_save. */
void sources_follow_agent(struct db *db, const char *agent, const json_t *config);

/* NULL if there is none. */
json_t *source_get(struct db *db, const char *id);

/* Oldest first. Either filter may be NULL. */
json_t *sources_list(struct db *db, const char *scope, const char *owner);

/* Has it synced now, or again after the sync that is under way, trying failed files too. */
void source_ask_sync(struct db *db, const char *id);

/* Why a scope may not hold text from the workspace of `origin`, which may be NULL; or NULL. */
const char *source_refusal(struct db *db, const char *scope, const char *owner, const char *origin);

/* The rest is for the keeper. */

/* Starts the errands of sources that are due, and deletes a little of one that was removed.
 * Returns whether there is more to delete. */
bool sources_attend(struct db *db);

/* NULL if its source has been removed. */
json_t *source_of_errand(struct db *db, const char *errand);

/* The private cluster of the agent whose source it is, or NULL. */
const char *source_home(struct db *db, const json_t *source);

/* `error` is NULL if it got through the folder. */
void source_end_sync(struct db *db, const char *errand, const char *error);

#endif
