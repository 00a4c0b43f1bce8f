/* secrets.h - named secrets, such as a mail password or an MCP server's token.
 *
 * Text refers to one as ${NAME}. It is sealed as it is stored, travels sealed, and is opened only
 * by a worker, at the moment of use (its egress/sealed.h). One set through the API wins over the
 * setting of the same name. */
#ifndef TP_SECRETS_H
#define TP_SECRETS_H

#include "sql/db.h"

/* The name must pass placeholder_name_is_valid. A NULL or empty value removes it. */
void secret_store(struct db *db, const char *name, const char *value);

/* In scope; NULL if there is none. */
const char *secret_sealed(struct db *db, const char *name);

/* The scheme, host and port of one that is an http or https URL, in scope; else NULL. */
const char *secret_origin(struct db *db, const char *name);

/* Puts into an object, by name, the sealed secrets that text refers to. Fails on a missing one. */
MUST_USE bool secrets_gather(struct db *db, const char *text, json_t *into, struct error *err);

/* [{name, from_settings, updated_at}], each name once. */
json_t *secrets_list(struct db *db);

/* At start: these values, by name, become all that came from the settings. */
void secrets_load_settings(struct db *db, json_t *values);

#endif
