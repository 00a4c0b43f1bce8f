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
    [SESSION_INVITATION] = {"link", "", MINUTE * 60 * 24 * 3},
};

static const char *hash_of(const char *secret, const char *access_token)
{
    const char *both = strf("%s\n%s", secret, access_token);

    return secret_hash(both, strlen(both));
}

const char *session_credential(const char *secret)
{
    return hash_of(secret, setting_token());
}

json_t *session_open(struct db *db, enum session_kind kind, const char *person)
{
    const char *secret = strf("%s%s", kinds[kind].prefix, secret_random_hex(SECRET_BYTES));
    int64_t expires_at = clock_now() + kinds[kind].lifetime;

    db_exec(db, "INSERT INTO sessions (hash, kind, expires_at, person) VALUES (?, ?, ?, ?)",
            session_credential(secret), kinds[kind].name, expires_at, person);
    db_exec(db,
            "DELETE FROM sessions WHERE expires_at <= ? OR number IN (SELECT number FROM sessions"
            " WHERE kind = ? AND person IS ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
            clock_now(), kinds[kind].name, person, MOST_OF_A_KIND);
    return OBJECT(KV("secret", secret), KV("expires_at", json_time(expires_at)));
}

void session_end(struct db *db, const char *credential)
{
    db_exec(db, "DELETE FROM sessions WHERE hash = ?", credential);
}

#define OPEN_LINK " FROM sessions WHERE hash = ? AND kind = 'link' AND expires_at > ?"

bool session_spend_link(struct db *db, const char *code)
{
    return db_exec(db, "DELETE" OPEN_LINK " AND person IS NULL", session_credential(code),
                   clock_now()) > 0;
}

const char *session_invited(struct db *db, const char *code)
{
    return db_text(db, "SELECT person" OPEN_LINK, session_credential(code), clock_now());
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
