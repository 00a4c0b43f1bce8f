/* keys.h - the stored keys and custom headers as a whole, and the password that guards them. */
#ifndef TP_KEYS_H
#define TP_KEYS_H

#include "sql/db.h"

/* The master password's hash, or NULL. Setting NULL removes it. */
const char *keys_password(struct db *db);
void keys_set_password(struct db *db, const char *hash);

/* Every sealed secret, named or of a provider, an agent or an MCP server, with all that decides
 * where it is sent. Two of these differ if a secret was set, replaced, removed or redirected
 * between them. */
json_t *keys_snapshot(struct db *db);

/* Erases those that came through the API, with the copies and tasks' keys that runs hold.
 * Returns how many {providers, agents, mcp_servers} had any, and how many named {secrets} went. */
json_t *keys_erase(struct db *db);

#endif
