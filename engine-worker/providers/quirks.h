/* quirks.h - a request's optional parameters, and how a route's quirks change them.
 *
 * docs/providers.md lists the quirks. Parameters' names are compared without regard to case or
 * underscores, since Gemini takes both top_k and topK. */
#ifndef TP_QUIRKS_H
#define TP_QUIRKS_H

#include "engine-worker/providers/ask.h"

/* One quirk's value, or NULL; and whether it is true. */
const json_t *quirk(const json_t *route, const char *name);
bool quirk_on(const json_t *route, const char *name);

bool quirks_same_name(const char *name, const char *other);

/* Whether the route leaves this parameter out of every request. */
bool quirks_omit(const json_t *route, const char *name);

/* Whether only a protocol may set this parameter: it is the request itself, or its cost. */
bool quirks_reserved(const char *name);

/* A request's optional parameters: the protocol's `usual` ones (or NULL), under the route's, under
 * the agent's. Of the agent's sampling options only those in `sampling`, which ends with NULL, are
 * taken. The result is new, but its members are borrowed. */
json_t *quirks_parameters(const struct ask *ask, const json_t *route, const json_t *usual,
                          const char *const *sampling);

/* Removes a parameter, however it is spelt, and returns it; or NULL. */
json_t *quirks_take(json_t *parameters, const char *name);

#endif
