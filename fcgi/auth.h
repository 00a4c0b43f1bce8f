/* auth.h - who a request is from: it carries the access token, a session's, or an API token. */
#ifndef TP_AUTH_H
#define TP_AUTH_H

#include "fcgi/request.h"

/* Sets req->caller. True for a public route. A request that fits no route needs a token too. */
MUST_USE bool auth_check(struct request *req);

#endif
