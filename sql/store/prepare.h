/* prepare.h - makes a data folder ready for the servers. */
#ifndef TP_PREPARE_H
#define TP_PREPARE_H

#include "lib/error.h"

/* Call in the data folder, once its run/ exists and before any server starts. Makes the engine's
 * key, creates or migrates the database, loads what is under `defaults`, seals the provider keys
 * that the environment holds, and gives a new folder its roster, clusters and directives.
 * Puts the audit's public key in the environment, for the servers to inherit.
 * On failure the database is as it was, apart from finished migrations. */
MUST_USE bool store_prepare(const char *defaults, const char *token, struct error *err);

/* Whether the database in this folder, if there is one, has a provider that the operator set up
 * through the API and that has a model. Changes nothing. */
bool store_has_own_provider(void);

#endif
