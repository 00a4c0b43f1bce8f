/* match.h - finds the row of the route table that a request is for.
 *
 * The path is split before it is decoded, so an id may hold an encoded slash. */
#ifndef TP_MATCH_H
#define TP_MATCH_H

#include "fcgi/request.h"

/* Sets req->route and req->params, if a row fits. HEAD fits the rows for GET. */
void match_route(struct request *req);

/* Refuses a request that no row fits: 400 for a broken path, 405 with Allow, or 404. */
MUST_USE bool match_check(struct request *req);

/* Whether the request is for a route that speaks_openai, if perhaps with the wrong method. */
bool match_speaks_openai(const struct request *req);

#endif
