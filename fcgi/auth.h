/* auth.h - whether a request carries the access token, or a session's. */
#ifndef TP_AUTH_H
#define TP_AUTH_H

#include "fcgi/request.h"

/* The token that the request offers, or NULL. */
const char *auth_token(const struct request *req);

/* True for a public route. A request that fits no route needs the token too. */
MUST_USE bool auth_check(struct request *req);

#endif
