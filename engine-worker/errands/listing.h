/* listing.h - asks a provider which chat models it has, and what each can do. */
#ifndef TP_LISTING_H
#define TP_LISTING_H

#include "lib/json.h"

struct listing;

/* Gets {models} (see lists.h) or a failure (see trouble.h). The listing is freed afterwards. */
typedef void listing_fn(void *context, json_t *outcome);

/* Copies the route. on_done is called once, later. may_send is as in egress.h. */
struct listing *listing_start(const json_t *route, bool (*may_send)(void), listing_fn *on_done,
                              void *context);

/* Hangs up and frees it. Not from its own callback. */
void listing_cancel(struct listing *listing);

#endif
