#include "sql/store/mesh.h"

#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/privacy.h"

bool mesh_is_enabled(struct db *db)
{
    return db_int(db, "SELECT enabled FROM mesh") != 0;
}

static const char *usual_name(void)
{
    char host[256] = "";

    (void)gethostname(host, sizeof host - 1);

    const char *whole = json_string_value(JSON(text_or(setting_text(SET_CLUSTER_ID), host)));
    const char *name = text_copy(whole, text_boundary(whole, MOST_NODE_NAME_BYTES));
    return mesh_is_name(name) ? name : "tadpole";
}

bool mesh_port_is_open(void)
{
    const char *bound = setting_text(SET_BIND_ADDRESS);

    return !setting_is_set(SET_TLS_CERT) && !text_starts(bound, "127.") && !text_is(bound, "::1") &&
           !text_is(bound, "localhost");
}

json_t *mesh_get(struct db *db)
{
    json_t *mesh = db_row(db, "SELECT enabled AS \"enabled:bool\", discovery AS \"discovery:bool\","
                              " isolated AS \"isolated:bool\", name, address, sync_secs, scan_at,"
                              " unheard, seq, overflowed AS \"overflowed:bool\" FROM mesh");

    mesh = mesh ? mesh : json_object();
    PUT(mesh, "secluded", json_boolean(json_bool(mesh, "isolated") || privacy_applies(db, NULL)));
    if (!json_get(mesh, "name"))
        PUT(mesh, "name", usual_name());
    PUT(mesh, "reached_at",
        text_or(json_str(mesh, "address"),
                mesh_port_is_open() ? NULL : mesh_address(setting_text(SET_PUBLIC_URL))));
    return mesh;
}

static struct db_arg switch_in(const json_t *changes, const char *name)
{
    return db_int_if(json_get(changes, name) != NULL, json_bool(changes, name));
}

void mesh_change(struct db *db, const json_t *changes)
{
    db_exec(db,
            "UPDATE mesh SET enabled = coalesce(?, enabled), discovery = coalesce(?, discovery),"
            " isolated = coalesce(?, isolated), sync_secs = coalesce(?, sync_secs), scan_at = 0",
            switch_in(changes, "enabled"), switch_in(changes, "discovery"),
            switch_in(changes, "isolated"),
            db_int_if(json_get(changes, "sync_secs") != NULL, json_int(changes, "sync_secs")));
    if (json_object_get(changes, "name"))
        db_exec(db, "UPDATE mesh SET name = ?", json_str(changes, "name"));
    if (json_object_get(changes, "address"))
        db_exec(db, "UPDATE mesh SET address = ?", json_str(changes, "address"));
    db_exec(db, "UPDATE mesh_nodes SET due_at = 0");
    if (!json_bool(mesh_get(db), "discovery"))
        db_exec(db, "DELETE FROM mesh_nodes WHERE key IS NULL AND NOT by_hand");
    if (!mesh_is_enabled(db))
        mesh_void_invitations(db);
    if (!mesh_is_enabled(db) || json_bool(changes, "isolated"))
        mesh_call_back(db, NULL);
}

void mesh_call_back(struct db *db, const char *node)
{
    EACH (id, db_column(db,
                        "SELECT id FROM errands WHERE ended_at IS NULL AND kind GLOB 'mesh_*'"
                        " AND (?1 IS NULL OR json_extract(input, '$.node') = ?1)",
                        node))
        errand_cancel(db, json_string_value(id));
}

void mesh_set_scan_at(struct db *db, int64_t at)
{
    db_exec(db, "UPDATE mesh SET scan_at = ?", at);
}

void mesh_set_unheard(struct db *db, const char *why)
{
    db_exec(db, "UPDATE mesh SET unheard = ?1 WHERE unheard IS NOT ?1", why);
}

static const char *hash_of(const char *secret)
{
    return secret_hash(text_or(secret, ""), strlen(text_or(secret, "")));
}

void mesh_invite(struct db *db, const char *secret, const json_t *terms, int64_t expires_at)
{
    db_exec(db, "DELETE FROM mesh_invitations WHERE expires_at <= ?", clock_now());
    db_exec(db, "INSERT INTO mesh_invitations (hash, terms, expires_at) VALUES (?, ?, ?)",
            hash_of(secret), terms, expires_at);
}

json_t *mesh_invitation(struct db *db, const char *secret, const char *node)
{
    return json_read(db_text(db,
                             "SELECT terms FROM mesh_invitations WHERE hash = ? AND expires_at > ?"
                             " AND coalesce(used_by, ?3) = ?3",
                             hash_of(secret), clock_now(), node));
}

bool mesh_use_invitation(struct db *db, const char *secret, const char *node)
{
    return db_exec(db, "UPDATE mesh_invitations SET used_by = ? WHERE hash = ? AND used_by IS NULL",
                   node, hash_of(secret)) > 0;
}

int64_t mesh_invitations_open(struct db *db)
{
    return db_int(db,
                  "SELECT count(*) FROM mesh_invitations WHERE used_by IS NULL AND expires_at > ?",
                  clock_now());
}

void mesh_void_invitations(struct db *db)
{
    db_exec(db, "DELETE FROM mesh_invitations");
}

bool mesh_take_nonce(struct db *db, const char *nonce, int64_t expires_at)
{
    db_exec(db, "DELETE FROM mesh_nonces WHERE expires_at < ?", clock_now());
    return db_exec(db, "INSERT OR IGNORE INTO mesh_nonces VALUES (?, ?)", nonce, expires_at) > 0;
}
