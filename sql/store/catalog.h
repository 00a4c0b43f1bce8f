/* catalog.h - what is known of models by name, from files: facts, and prices.
 *
 * Both are loaded at every start, the shipped file first and then the data folder's. */
#ifndef TP_CATALOG_H
#define TP_CATALOG_H

#include "sql/db.h"

/* Adds what a file says; a `shipped` one starts the list anew. On failure err names the entry at
 * fault. */
typedef bool catalog_load_fn(struct db *db, const json_t *file, bool shipped, struct error *err);
MUST_USE catalog_load_fn catalog_load_models, catalog_load_prices;

/* Every row that fits a model, merged in order: {context_window, max_output_tokens, supports_tools,
 * supports_vision, image_tokens, quirks, successor}, all optional. preset may be NULL. */
json_t *catalog_facts(struct db *db, const char *preset, const char *name);

/* The price of a model by name (see money.h), from its config or the price list; or NULL.
 * `own_only` leaves out the shipped prices. */
json_t *catalog_price(struct db *db, const char *name, const json_t *config, bool own_only);

#endif
