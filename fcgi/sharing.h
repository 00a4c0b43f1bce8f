/* sharing.h - one commit for requests that come at once.
 *
 * They take turns on the connection of the first, each in a part of its transaction. The last, who
 * finds nobody waiting, commits. None returns before that, so a request alone waits for nothing,
 * and no more can share than there are threads. */
#ifndef TP_SHARING_H
#define TP_SHARING_H

#include "fcgi/request.h"

typedef bool sharing_fn(struct request *req, void *context);

/* Calls `work` inside a write transaction, with req->db on loan. True once what it wrote is on
 * disk. Otherwise nothing of it is, and req->err is set. */
MUST_USE bool sharing_transact(struct request *req, sharing_fn *work, void *context);

#endif
