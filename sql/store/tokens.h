/* tokens.h - API tokens: named secrets for programs. Only a hash is stored.
 *
 * A token reads as {id, name, person, role, clusters, created_by, created_at, expires_at, expired,
 * last_used_at}. One that belongs to a person never allows more than they may; see credentials.h.
 */
#ifndef TP_TOKENS_H
#define TP_TOKENS_H

#include "sql/db.h"

/* From {name, person, role, clusters, expires_in_secs}. Returns the token with its `token`, which
 * is the only time that this can be read. */
json_t *token_create(struct db *db, const json_t *wanted);

/* NULL if there is none. */
json_t *token_get(struct db *db, const char *id);

/* One person's, or for NULL all. Newest first. */
json_t *tokens_list(struct db *db, const char *person);

void token_delete(struct db *db, const char *id);

/* Whether a text has the form of a token, valid or not; and the credential that it would be. */
bool token_has_form(const char *text);
const char *token_credential(const char *secret);

void token_note_use(struct db *db, const char *credential);

#endif
