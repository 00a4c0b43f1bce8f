/* models.h - the model registry, and prices.
 *
 * A model reads as {id, provider_id, name, config, learned}. `config` is what the operator said;
 * `learned` is what the provider has shown: {supports_tools, context_window, remote, size}.
 * An agent may also use a model that is not registered. */
#ifndef TP_MODELS_H
#define TP_MODELS_H

#include "sql/db.h"

json_t *models_list(struct db *db);

/* NULL if there is none. Finding goes by name, then id; provider_id may be NULL for any. */
json_t *model_get(struct db *db, const char *id);
json_t *model_find(struct db *db, const char *provider_id, const char *name);

/* The name of the best chat model registered for a provider, or NULL. */
const char *model_best(struct db *db, const char *provider_id, bool allow_remote);

void model_save(struct db *db, const char *id, const char *provider_id, const char *name,
                const json_t *config);
bool model_delete(struct db *db, const char *id);

/* Adds to what is known of a model, registering it if need be. */
void model_learn(struct db *db, const char *provider_id, const char *name, const json_t *learned);

/* Takes a provider's own list, [{name, ...learned}], and forgets discovered models not on it. */
void models_discovered(struct db *db, const char *provider_id, const json_t *listed);

/* The price of a model by name (see budgets.h), from its config or the price list; or NULL.
 * `own_only` leaves out the shipped prices. */
json_t *model_price(struct db *db, const char *name, const json_t *config, bool own_only);

/* Adds to the price list from {name: [dollars, ...]}, which the `shipped` prices start anew. On
 * failure err names the entry at fault. */
MUST_USE bool models_load_prices(struct db *db, const json_t *prices, bool shipped,
                                 struct error *err);

#endif
