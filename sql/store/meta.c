#include "sql/store/meta.h"

#include "lib/secret.h"
#include "lib/text.h"

#define GET "SELECT value FROM meta WHERE key = ?"
#define SET "INSERT OR REPLACE INTO meta VALUES (?, ?)"

const char *meta_text(struct db *db, const char *key)
{
    return db_text(db, GET, key);
}

int64_t meta_int(struct db *db, const char *key)
{
    return db_int(db, GET, key);
}

void meta_set_text(struct db *db, const char *key, const char *value)
{
    db_exec(db, SET, key, value);
}

void meta_set_int(struct db *db, const char *key, int64_t value)
{
    db_exec(db, SET, key, value);
}

const char *meta_seal(struct db *db, const char *secret)
{
    return text_blank(secret) ? NULL : secret_seal(meta_text(db, META_PUBLIC_KEY), secret);
}
