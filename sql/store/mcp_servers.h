/* mcp_servers.h - the MCP servers whose tools agents can be given, and how each is faring.
 *
 * A row reads as {id, name, config, disabled, revision, listing, failing, last_error, failed_at,
 * listed_at, protocol}. Its config is {command, args, cwd, env} or {url, headers}, and `needs`: the
 * names of the secrets that it refers to. The values in env and headers are sealed, or null if
 * empty; `refers` has the secrets of each by its name. An id has no '_', so "mcp_ID_" begins the
 * names of one server's tools and no other's. */
#ifndef TP_MCP_SERVERS_H
#define TP_MCP_SERVERS_H

#include "sql/db.h"

json_t *mcp_servers_list(struct db *db);

/* NULL if there is none. */
json_t *mcp_server_get(struct db *db, const char *id);

/* [{name, description}] */
json_t *mcp_server_tools(struct db *db, const char *id);

/* Adds or replaces one, given {id, name, config, disabled}. It has no tools until it is listed. */
MUST_USE bool mcp_server_put(struct db *db, const json_t *server, struct error *err);
MUST_USE bool mcp_server_disable(struct db *db, const char *id, bool disabled, struct error *err);
MUST_USE bool mcp_server_remove(struct db *db, const char *id, struct error *err);

/* Has the workers start it afresh and, unless it is disabled, list its tools. */
MUST_USE bool mcp_server_restart(struct db *db, const char *id, struct error *err);

/* Restarts those that refer to this secret. */
MUST_USE bool mcp_servers_note_secret(struct db *db, const char *name, struct error *err);

/* Queues the errand that lists its tools, in place of any earlier one. `input` may be NULL. */
MUST_USE bool mcp_server_list_tools(struct db *db, const char *id, const json_t *input,
                                    struct error *err);

/* That errand has ended. */
void mcp_server_end_listing(struct db *db, const char *id, bool listed);

/* It has answered, in this version of the protocol; or it has failed. */
void mcp_server_note_working(struct db *db, const char *id, const char *protocol);
void mcp_server_note_failure(struct db *db, const char *id, const char *error);

/* {id: revision} of those that are enabled. */
json_t *mcp_servers_revisions(struct db *db);

/* For keys.h: the configs that hold or refer to a secret; and erasing what they hold, which returns
 * how many held any. */
json_t *mcp_servers_keyed(struct db *db);
int64_t mcp_servers_erase_keys(struct db *db);

#endif
