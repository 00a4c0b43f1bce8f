/* cors.h - which web pages may call the API: the engine's own, those on loopback ports 5173 and
 * 8000, and ALLOWED_ORIGINS. */
#ifndef TP_CORS_H
#define TP_CORS_H

#include "fcgi/request.h"

/* Adds the headers that let a listed origin read the reply. */
void cors_label(struct request *req);

/* Refuses a request from a page that is not listed. */
MUST_USE bool cors_check_origin(struct request *req);

/* Browsers leave it to the server to turn away a WebSocket from another origin. */
MUST_USE bool cors_check_socket(struct request *req);

/* A preflight carries no token, and is answered without one. */
bool cors_is_preflight(const struct request *req);
MUST_USE bool cors_answer_preflight(struct request *req);

#endif
