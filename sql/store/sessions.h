/* sessions.h - secrets that stand in for the access token: sessions, and the codes of sign-in
 * links.
 *
 * Only a hash is stored, and it covers the access token too, so nothing made under one token works
 * under another. The newest 100 of each kind are kept. */
#ifndef TP_SESSIONS_H
#define TP_SESSIONS_H

#include "sql/db.h"

enum session_kind { SESSION_TOKEN, SESSION_LINK };

/* {secret, expires_at}. This is the only time that the secret can be read. */
json_t *session_open(struct db *db, enum session_kind kind);

bool session_is_open(struct db *db, enum session_kind kind, const char *secret);

/* False if it was not open. */
bool session_end(struct db *db, enum session_kind kind, const char *secret);

/* Whether a text has the form of a session's token, open or not. */
bool session_has_form(const char *text);

/* At a start: forgets every session if the access token has changed, so that changing it back
 * revives none. `salt` is a secret from outside the database. */
void sessions_bind(struct db *db, const char *access_token, const char *salt);

#endif
