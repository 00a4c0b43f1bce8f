/* auth.h - whether a request carries the access token. */
#ifndef TP_AUTH_H
#define TP_AUTH_H

#include "fcgi/request.h"

/* True for a public route. A request that fits no route needs the token too. */
MUST_USE bool auth_check(struct request *req);

#endif
