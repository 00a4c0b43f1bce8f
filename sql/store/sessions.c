#include "sql/store/sessions.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/meta.h"

#define MOST_OF_A_KIND 100
#define TOKEN_PREFIX "session_"
#define SECRET_BYTES ((size_t)20)

static const struct {
    const char *name, *prefix;
    int64_t lifetime;
} kinds[] = {
    [SESSION_TOKEN] = {"session", TOKEN_PREFIX, MINUTE * 60 * 24 * 30},
    [SESSION_LINK] = {"link", "", MINUTE * 15},
};

static const char *hash_of(const char *secret, const char *access_token)
{
    const char *both = strf("%s\n%s", secret, access_token);

    return secret_hash(both, strlen(both));
}

json_t *session_open(struct db *db, enum session_kind kind)
{
    const char *secret = strf("%s%s", kinds[kind].prefix, secret_random_hex(SECRET_BYTES));
    int64_t expires_at = clock_now() + kinds[kind].lifetime;

    db_exec(db, "INSERT INTO sessions (hash, kind, expires_at) VALUES (?, ?, ?)",
            hash_of(secret, setting_token()), kinds[kind].name, expires_at);
    db_exec(db,
            "DELETE FROM sessions WHERE expires_at <= ? OR number IN (SELECT number FROM sessions"
            " WHERE kind = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
            clock_now(), kinds[kind].name, MOST_OF_A_KIND);
    return OBJECT(KV("secret", secret), KV("expires_at", json_time(expires_at)));
}

bool session_is_open(struct db *db, enum session_kind kind, const char *secret)
{
    return db_int(db, "SELECT 1 FROM sessions WHERE hash = ? AND kind = ? AND expires_at > ?",
                  hash_of(secret, setting_token()), kinds[kind].name, clock_now());
}

bool session_end(struct db *db, enum session_kind kind, const char *secret)
{
    return db_exec(db, "DELETE FROM sessions WHERE hash = ? AND kind = ? AND expires_at > ?",
                   hash_of(secret, setting_token()), kinds[kind].name, clock_now()) > 0;
}

bool session_has_form(const char *text)
{
    return text_starts(text, TOKEN_PREFIX) &&
           strlen(text) == strlen(TOKEN_PREFIX) + 2 * SECRET_BYTES;
}

void sessions_bind(struct db *db, const char *access_token, const char *salt)
{
    const char *mark = hash_of(salt, access_token);

    if (text_is(meta_text(db, META_TOKEN_MARK), mark))
        return;
    db_exec(db, "DELETE FROM sessions");
    meta_set_text(db, META_TOKEN_MARK, mark);
}
