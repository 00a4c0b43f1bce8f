/* hits.h - how the hits of a search of memory (see the store's search.h) are chosen and shown. */
#ifndef TP_HITS_H
#define TP_HITS_H

#include "lib/json.h"

/* How many to search for, so that enough are left after choosing. */
size_t hits_to_find(const json_t *lookup);

/* Those that bear on a query enough to be shown unasked. `baseline` is the embedder's. */
json_t *hits_relevant(const json_t *hits, const char *query, int64_t baseline);

/* For a model at work in `cluster`: the best, each whole and under its source, up to `most` and
 * `bytes`. Returns {text, hits: [{id, scope, file, place}], untrusted?}, or NULL if there are none.
 */
json_t *hits_told(const json_t *hits, const char *cluster, size_t most, size_t bytes);

/* The body of GET /v1/search/memory. */
json_t *hits_reply(const json_t *asked, const json_t *outcome);

#endif
