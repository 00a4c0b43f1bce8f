/* batches.h - one task over every file that matches a pattern. */
#ifndef TP_BATCHES_H
#define TP_BATCHES_H

#include "fcgi/request.h"

/* A task's `batch`. */
extern const struct field batch_fields[];

/* The spec (the store's plans.h) for the task in req->body. On failure: NULL. */
json_t *batch_spec(struct request *req, const char *cluster);

#endif
