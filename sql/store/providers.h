/* providers.h - where models are served.
 *
 * A provider reads as {id, name, protocol, wire, base_url, locality, key, headers, config, quirks,
 * default_model, key_setting, key_from_settings, address_setting, preset, self_hosted,
 * concurrency}, with its preset filling the gaps. `key` and `headers` are sealed. `wire` names the
 * protocol that is really spoken. */
#ifndef TP_PROVIDERS_H
#define TP_PROVIDERS_H

#include "sql/db.h"

/* NULL if there is none. */
json_t *provider_get(struct db *db, const char *id);

bool provider_is_local(const json_t *provider);

/* Whether it is a vendor's service, and has nothing to sign in with. */
bool provider_lacks_key(const json_t *provider);

/* The provider that an agent means by this word: its id, else the first with that protocol. */
json_t *provider_named(struct db *db, const char *word);

/* Fails, saying what to set, if its address comes from a setting that is not set. */
MUST_USE bool provider_check_address(const json_t *provider, struct error *err);

/* In order of preference for agents that name none. */
json_t *providers_list(struct db *db);

/* Creates or replaces a provider from {name, protocol, base_url, locality, config}. `key` and
 * `headers`, sealed, change only if present; null removes them. */
void provider_save(struct db *db, const char *id, const json_t *provider);

/* Deletes its models too. False if there was none. */
bool provider_delete(struct db *db, const char *id);

/* Replaces the presets with these, each {id, name, alias, base_url, address, key_setting, key,
 * default_model, quirks, wire, self_hosted, concurrency}. A new one becomes a provider. */
void providers_load_presets(struct db *db, const json_t *presets);

/* Makes a provider of each preset that has a key or an address in the settings, unless its id is
 * taken. */
void providers_from_presets(struct db *db, const json_t *presets);

/* The settings that hold the presets' keys, and their addresses: [{name, provider, is_set}]. */
json_t *providers_key_settings(struct db *db);
json_t *providers_address_settings(struct db *db);

/* Whether a provider set up through the API has a model. */
bool providers_any_own(struct db *db);

#endif
