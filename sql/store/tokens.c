#include "sql/store/tokens.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/audit.h"

#define PREFIX "tadpole_"
#define SECRET_BYTES ((size_t)24)
#define ID_BYTES 6

#define TOKEN                                                                                      \
    "SELECT id, name, person, role, clusters AS \"clusters:json\", created_by,"                    \
    " created_at AS \"created_at:time\", expires_at AS \"expires_at:time\","                       \
    " coalesce(expires_at <= ?1, 0) AS \"expired:bool\", used_at AS \"last_used_at:time\""         \
    " FROM tokens"

json_t *token_create(struct db *db, const json_t *wanted)
{
    const char *secret = strf(PREFIX "%s", secret_random_hex(SECRET_BYTES));
    const char *id = secret_random_hex(ID_BYTES);
    int64_t lifetime = json_int(wanted, "expires_in_secs") * SECOND;

    db_exec(db, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", id,
            token_credential(secret), json_str(wanted, "name"), json_str(wanted, "person"),
            json_str(wanted, "role"), json_get(wanted, "clusters"), audit_actor(db), clock_now(),
            db_int_if(lifetime > 0, clock_now() + lifetime));
    return json_merge(OBJECT(KV("token", secret)), token_get(db, id));
}

json_t *token_get(struct db *db, const char *id)
{
    return db_row(db, TOKEN " WHERE id = ?2", clock_now(), id);
}

json_t *tokens_list(struct db *db, const char *person)
{
    return db_rows(db, TOKEN " WHERE ?2 IS NULL OR person = ?2 ORDER BY rowid DESC", clock_now(),
                   person);
}

void token_delete(struct db *db, const char *id)
{
    db_exec(db, "DELETE FROM tokens WHERE id = ?", id);
}

bool token_has_form(const char *text)
{
    return text_starts(text, PREFIX) && strlen(text) == strlen(PREFIX) + 2 * SECRET_BYTES;
}

const char *token_credential(const char *secret)
{
    return secret_hash(secret, strlen(secret));
}

void token_note_use(struct db *db, const char *credential)
{
    db_exec(db, "UPDATE tokens SET used_at = ? WHERE hash = ?", clock_now(), credential);
}
