/* password.h - Argon2id. Each call takes 64 MiB and a noticeable time: hold no lock that others
 * need, and make one call at a time. */
#ifndef TP_PASSWORD_H
#define TP_PASSWORD_H

#include "lib/error.h"

/* The hash with its salt and costs, in scope. On failure: NULL. */
char *password_hash(const char *password, struct error *err);

MUST_USE bool password_matches(const char *password, const char *hash);

#endif
