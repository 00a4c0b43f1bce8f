/* source.h - gets a template's files, or a registry's, from wherever a request says they are.
 *
 * A folder is read at once. A repository is fetched by a worker: the request then waits at the
 * relay, holding no thread, and comes to its handler a second time with the errand's outcome. */
#ifndef TP_TEMPLATES_SOURCE_H
#define TP_TEMPLATES_SOURCE_H

#include "fcgi/request.h"

#define BUILT_IN "builtin"

/* Outside any transaction. `path` is NULL for the registry. Sets *found to {repository_url, path,
 * commit, files}, or to NULL if the request is to wait: the handler then only returns true. */
MUST_USE bool source_fetch(struct request *req, const char *url, const char *path, json_t **found);

/* Whether two of {repository_url, path} name one template, give or take ".git" and a slash. */
bool source_is_same(const json_t *one, const json_t *other);

#endif
