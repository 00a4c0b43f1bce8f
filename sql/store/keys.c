#include "sql/store/keys.h"

#include "sql/store/mcp_servers.h"
#include "sql/store/meta.h"
#include "sql/store/providers.h"

#define META_PASSWORD "vault_password"

#define KEYED_SLOTS                                                                                \
    " FROM agents a, json_each(a.config, '$.slots') s"                                             \
    " WHERE json_extract(s.value, '$.key') IS NOT NULL"

const char *keys_password(struct db *db)
{
    return meta_text(db, META_PASSWORD);
}

void keys_set_password(struct db *db, const char *hash)
{
    meta_set_text(db, META_PASSWORD, hash);
}

/* A slot that names no provider gets one by its model, the models that exist and the providers'
 * order, so a change to any of those could send its key elsewhere. */
static json_t *default_destination(struct db *db, const json_t *slot)
{
    json_t *candidates = json_array();

    EACH (provider, providers_list(db))
        PUSH(candidates, OBJECT(KV("id", json_get(provider, "id")),
                                KV("base_url", json_get(provider, "base_url")),
                                KV("locality", json_get(provider, "locality"))));
    return OBJECT(
        KV("model", json_get(slot, "model_id")), KV("providers", candidates),
        KV("models", db_rows(db, "SELECT id, provider_id, name FROM models ORDER BY id")));
}

static json_t *destination(struct db *db, const json_t *slot)
{
    if (json_get(slot, "base_url"))
        return json_get(slot, "base_url");
    if (json_get(slot, "provider"))
        return json_get(provider_named(db, json_str(slot, "provider")), "base_url");
    return default_destination(db, slot);
}

json_t *keys_snapshot(struct db *db)
{
    json_t *providers = json_object();
    json_t *slots = db_rows(db, "SELECT a.id, s.key AS place, s.value AS \"slot:json\"" KEYED_SLOTS
                                " ORDER BY a.id, s.key");

    EACH (provider, providers_list(db))
        if (json_get(provider, "key") || json_get(provider, "headers"))
            PUT(providers, json_str(provider, "id"),
                OBJECT(KV("key", json_get(provider, "key")),
                       KV("headers", json_get(provider, "headers")),
                       KV("to", json_get(provider, "base_url"))));
    EACH (row, slots) {
        const json_t *slot = json_get(row, "slot");
        PUT(row, "slot", OBJECT(KV("key", json_get(slot, "key")), KV("to", destination(db, slot))));
    }
    return OBJECT(
        KV("providers", providers), KV("slots", slots), KV("mcp_servers", mcp_servers_keyed(db)),
        KV("secrets",
           db_rows(db, "SELECT name, sealed FROM secrets WHERE NOT from_settings ORDER BY name")));
}

json_t *keys_erase(struct db *db)
{
    int64_t agents = db_int(db, "SELECT count(DISTINCT a.id)" KEYED_SLOTS);
    int64_t providers = db_exec(db, "UPDATE providers SET key = NULL, headers = NULL"
                                    " WHERE key IS NOT NULL OR headers IS NOT NULL");

    EACH (slot, db_rows(db, "SELECT a.id, s.fullkey || '.key' AS path" KEYED_SLOTS))
        db_exec(db, "UPDATE agents SET config = json_remove(config, ?) WHERE id = ?",
                json_str(slot, "path"), json_str(slot, "id"));
    EACH (key, db_rows(db, "SELECT r.id, t.fullkey AS path FROM runs r, json_tree(profile) t"
                           " WHERE instr(profile, '\"key\":') AND t.key = 'key'"
                           " AND t.path NOT LIKE '%extra_parameters%'"))
        db_exec(db, "UPDATE runs SET profile = json_remove(profile, ?) WHERE id = ?",
                json_str(key, "path"), json_int(key, "id"));
    return OBJECT(KV("providers", providers), KV("agents", agents),
                  KV("mcp_servers", mcp_servers_erase_keys(db)),
                  KV("secrets", db_exec(db, "DELETE FROM secrets WHERE NOT from_settings")));
}
