/* routes.h - turns a model slot into everything that a worker needs to make the call.
 *
 * A route is {provider, model, asked, wire, base_url, key, headers, quirks, local, private,
 * native_tools, vision, image_tokens, context_window, usable_window, max_output, extra_output,
 * max_request_tokens, price, gates}. `asked` is the name or id that led to the model, and `vision`
 * is null if nobody knows. For a retired model it leads to the successor, and adds a `notice`.
 * It may also have its provider's `defaults` for sampling and max_tokens, and a `reasoning_depth`.
 *
 * A changed key or address takes effect at the next call. A route never enters a journal. */
#ifndef TP_ROUTES_H
#define TP_ROUTES_H

#include "lib/records.h"
#include "sql/db.h"

/* slot may be NULL or name no provider: the engine's default model is then used.
 * On failure: NULL, and err says what is missing and how to supply it. */
const json_t *route_resolve(struct db *db, const json_t *slot, struct error *err);

/* The same for work in a cluster, which may be private. If privacy forbids the call, err is
 * ERR_FORBIDDEN and its `field` is the host that was kept from. */
const json_t *route_resolve_in(struct db *db, const char *cluster_id, const json_t *slot,
                               struct error *err);

/* The part of a route that reaches a provider (see providers.h), for calls about no one model. */
json_t *route_to_provider(struct db *db, const json_t *provider);

/* The route to a provider's model by name, whether or not a call could be made now. */
json_t *route_to(struct db *db, const json_t *provider, const char *name);

/* The same, but past a retired model to its successor. slot may be NULL. */
json_t *route_or_successor(struct db *db, const json_t *provider, const char *name,
                           const json_t *slot);

#endif
