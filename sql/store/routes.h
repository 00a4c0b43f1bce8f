/* routes.h - turns a model slot into everything that a worker needs to make the call.
 *
 * A route is {provider, model, wire, base_url, key, headers, quirks, local, private, native_tools,
 * vision, image_tokens, context_window, usable_window, max_output, max_request_tokens, price,
 * gates}. `vision` is null if nobody knows. For a retired model it leads to the successor, and adds
 * the name that it `replaces` and a `notice`.
 *
 * It is worked out again for every call, so a changed key or
 * address takes effect at once, and it never enters a journal. */
#ifndef TP_ROUTES_H
#define TP_ROUTES_H

#include "sql/db.h"

/* How the reason begins while the engine is set to call no model. */
#define DEGRADED_MARK "[DEGRADED:"

/* slot may be NULL or name no provider: the engine's default model is then used.
 * On failure: NULL, and err says what is missing and how to supply it. */
json_t *route_resolve(struct db *db, const json_t *slot, struct error *err);

/* The same for work in a cluster, which may be private. If privacy forbids the call, err is
 * ERR_FORBIDDEN and its `field` is the host that was kept from. */
json_t *route_resolve_in(struct db *db, const char *cluster_id, const json_t *slot,
                         struct error *err);

/* The part of a route that reaches a provider (see providers.h), for calls about no one model. */
json_t *route_to_provider(struct db *db, const json_t *provider);

/* The route to a provider's model by name, whether or not a call could be made now. */
json_t *route_to(struct db *db, const json_t *provider, const char *name);

#endif
