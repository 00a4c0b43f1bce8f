/* models.h - the model registry.
 *
 * A model reads as {id, provider_id, name, config, learned}. `config` is what the operator said;
 * `learned` is what the provider has shown: {supports_tools, supports_vision,
 * context_window, max_output_tokens, max_request_tokens, quirks, remote, size}, and
 * `calls_tools` once Test Trace has tried it. Only a model that its Ollama has now has a `size`.
 * An agent may also use a model that is not registered. */
#ifndef TP_MODELS_H
#define TP_MODELS_H

#include "sql/db.h"

json_t *models_list(struct db *db);

/* NULL if there is none. Finding goes by name, then id; provider_id may be NULL for any. */
json_t *model_get(struct db *db, const char *id);
json_t *model_find(struct db *db, const char *provider_id, const char *name);

/* The name of the best chat model registered for a provider, or NULL. `own_only` leaves out those
 * that were only discovered. */
const char *model_best(struct db *db, const char *provider_id, bool own_only);

/* Keeps what was learned, but for the quirks: saving a model is how to have those found afresh. */
void model_save(struct db *db, const char *id, const char *provider_id, const char *name,
                const json_t *config);
bool model_delete(struct db *db, const char *id);

/* Adds to what is known of a model, registering it if need be. */
void model_learn(struct db *db, const char *provider_id, const char *name, const json_t *learned);

/* Takes a provider's own list, [{name, ...learned}], and forgets discovered models not on it. */
void models_discovered(struct db *db, const char *provider_id, const json_t *listed);

/* How many of such a list are not registered. */
int64_t models_count_new(struct db *db, const char *provider_id, const json_t *listed);

#endif
