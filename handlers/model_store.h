/* model_store.h - pulls, for every route that starts or shows one. */
#ifndef TP_HANDLERS_MODEL_STORE_H
#define TP_HANDLERS_MODEL_STORE_H

#include "fcgi/request.h"

/* Starts a pull here of the body's "tag", and replies. */
MUST_USE bool pull_start(struct request *req);

/* Newest first, as the API shows them. */
json_t *pulls_list(struct db *db);

#endif
