#include "sql/store/credentials.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/audit.h"

const char *const role_names[] = {"admin", "operator", "approver", "viewer", NULL};

int role_rank(const char *name)
{
    int rank = 0;

    while (role_names[rank + 1] && !text_is(role_names[rank], name))
        rank++;
    return rank;
}

const char *person_actor(const char *name)
{
    return strf("user:%s", name);
}

/* NULL stands for all. */
static const json_t *common_clusters(const json_t *these, const json_t *those)
{
    json_t *both = json_array();

    if (!these || !those)
        return these ? these : those;
    EACH (id, these)
        if (json_holds(those, json_string_value(id)))
            PUSH(both, id);
    return both;
}

static const char *actor_of(const char *person, const char *token)
{
    if (!token)
        return person ? person_actor(person) : ACTOR_OPERATOR;
    return person ? strf("%s/token:%s", person_actor(person), token) : strf("token:%s", token);
}

json_t *credential_get(struct db *db, const char *credential)
{
    const json_t *row =
        db_row(db,
               "SELECT token, person, c.role, c.clusters AS \"clusters:json\", used_at,"
               " coalesce(p.role, 'admin') AS own_role, p.clusters AS \"own_clusters:json\" FROM ("
               "  SELECT name AS token, person, role, clusters, expires_at, used_at FROM tokens"
               "  WHERE hash = ?1 UNION ALL SELECT NULL, person, 'admin', NULL, expires_at, NULL"
               "  FROM sessions WHERE hash = ?1 AND kind = 'session') c"
               " LEFT JOIN people p ON p.name = person"
               " WHERE coalesce(expires_at > ?2, 1) AND (person IS NULL OR NOT disabled)",
               credential, clock_now());
    if (!row)
        return NULL;

    int64_t rank = max64(role_rank(json_str(row, "role")), role_rank(json_str(row, "own_role")));
    return OBJECT(
        KV("actor", actor_of(json_str(row, "person"), json_str(row, "token"))),
        KV("role", role_names[rank]),
        KV("clusters", common_clusters(json_get(row, "clusters"), json_get(row, "own_clusters"))),
        KV("person", json_get(row, "person")), KV("used_at", json_get(row, "used_at")),
        KV("is_session", json_boolean(!json_get(row, "token"))));
}

const char *pass_for(const char *credential, const char *role, const json_t *clusters)
{
    const char *terms = strf("%s %s", role, clusters ? json_text(clusters) : "");

    return strf("%s.%.16s", credential, secret_hash(terms, strlen(terms)));
}

json_t *pass_check(struct db *db, const char *pass)
{
    const char *credential = text_copy(pass, strcspn(pass, "."));
    json_t *now = credential_get(db, credential);

    return now && text_is(pass,
                          pass_for(credential, json_str(now, "role"), json_get(now, "clusters")))
               ? now
               : NULL;
}

bool credentials_any_limited(struct db *db)
{
    return db_int(db, "SELECT EXISTS (SELECT 1 FROM people WHERE clusters IS NOT NULL)"
                      " OR EXISTS (SELECT 1 FROM tokens WHERE clusters IS NOT NULL)");
}
