/* sessions.h - secrets that a browser holds or follows: sessions, and the codes of links.
 *
 * Each is a person's, or stands in for the access token. A person's link is an invitation to choose
 * a password. Only a hash is stored, and it covers the access token too, so nothing made under one
 * token works under another. Each holder's newest 100 of each kind are kept. */
#ifndef TP_SESSIONS_H
#define TP_SESSIONS_H

#include "sql/db.h"

enum session_kind { SESSION_TOKEN, SESSION_LINK, SESSION_INVITATION };

/* {secret, expires_at}. This is the only time that the secret can be read. `person` is NULL for a
 * link, and for a session of the access token's. */
json_t *session_open(struct db *db, enum session_kind kind, const char *person);

/* What a session's token would go by; see credentials.h. */
const char *session_credential(const char *secret);

void session_end(struct db *db, const char *credential);

/* Uses up a link that is not an invitation. False if it was not open. */
bool session_spend_link(struct db *db, const char *code);

/* Whom an open invitation is for, or NULL. */
const char *session_invited(struct db *db, const char *code);

/* Whether a text has the form of a session's token, open or not. */
bool session_has_form(const char *text);

/* At a start: forgets every session if the access token has changed, so that changing it back
 * revives none. `salt` is a secret from outside the database. */
void sessions_bind(struct db *db, const char *access_token, const char *salt);

#endif
