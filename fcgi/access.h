/* access.h - whether a caller may use a route: its row's `role` and `about` are enforced here.
 *
 * What is outside a caller's clusters is answered as if it did not exist. A row that is ABOUT_SOME
 * leaves that to its handler, whose connection has the caller's reach; see sql/acting.h. */
#ifndef TP_ACCESS_H
#define TP_ACCESS_H

#include "fcgi/request.h"

/* All that the row alone decides. */
MUST_USE bool access_check_route(struct request *req);

/* Whether what the path names is within the connection's reach. */
MUST_USE bool access_check_subject(struct request *req);

/* The cluster of what the path names, or NULL if it has no single one. */
const char *access_cluster(const struct request *req);

/* For the part of a route that needs more than its row says. `deed` follows "to". */
MUST_USE bool access_need(struct request *req, enum role least, const char *deed);

/* For a cluster that the request names at `pointer`. */
MUST_USE bool access_check_cluster(struct request *req, const char *id, const char *pointer);

/* The pass that holds the caller's sockets (see the store's credentials.h). NULL for the access
 * token, which ends only with a restart. */
const char *access_pass(const struct request *req);

/* A row's `about`, in a word. */
const char *access_about_name(enum route_about about);

#endif
