/* page.h - lists, a page at a time. For routes that give GIVES_PAGE. */
#ifndef TP_PAGE_H
#define TP_PAGE_H

#include "fcgi/request.h"

/* The query fields that every such route has, and the members round a page's `data`. */
extern const struct field page_fields[], page_reply_fields[];

/* The part of the list that was asked for. */
int64_t page_offset(const struct request *req);
int64_t page_size(const struct request *req);

/* Replies with one page of `total` items. Its links keep the request's filters. */
bool page_reply(struct request *req, const json_t *items, int64_t total);

#endif
