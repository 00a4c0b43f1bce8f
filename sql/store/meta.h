/* meta.h - single values that belong to the whole engine. */
#ifndef TP_META_H
#define TP_META_H

#include "sql/db.h"

#define META_PUBLIC_KEY "public_key"
#define META_SEEDED "seeded"
#define META_FENCE "fence"
#define META_FALLBACKS "fallbacks"
#define META_SETTINGS "settings"
#define META_TOKEN_MARK "token_mark"
#define META_DEFAULTS "defaults" /* the folder that they were last loaded from */
#define META_TEMPLATE_REGISTRY "template_registry"
#define META_TEMPLATE_CHANGE "template_change"
#define META_AUDIT_UNSIGNED "audit_unsigned" /* the keeper may sign the log as it stands */

const char *meta_text(struct db *db, const char *key);
int64_t meta_int(struct db *db, const char *key);
void meta_set_text(struct db *db, const char *key, const char *value);
void meta_set_int(struct db *db, const char *key, int64_t value);

/* A secret, sealed to the engine's key, in scope. NULL for NULL or "". */
const char *meta_seal(struct db *db, const char *secret);

#endif
