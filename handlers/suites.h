/* suites.h - what the routes of suites and of evals share. */
#ifndef TP_SUITES_H
#define TP_SUITES_H

#include "fcgi/request.h"

#define SUITES_PATH "/v1/suites"
#define EVALS_PATH "/v1/evals"

extern const struct field eval_summary_fields[];

/* For a route that copies or deletes workspaces, and so holds no transaction: runs `store` in one,
 * with `order` as its body. `store` audits itself, and adds to order.dropped the scratch clusters
 * that it deletes. Their folders are then discarded; or, if it fails, those of order.made. */
MUST_USE bool suite_commit(struct request *req, bool (*store)(struct request *req), json_t *order);

/* Discards the folders of some scratch clusters. Returns false. */
bool suite_abandon(const json_t *made);

#endif
