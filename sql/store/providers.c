#include "sql/store/providers.h"

#include <string.h>

#include "lib/address.h"
#include "lib/text.h"
#include "sql/store/rates.h"

/* A key from the settings goes only to the provider that it is named for, or to that vendor's own
 * address. */
#define SETTINGS_KEY                                                                               \
    "iif(p.id IN (s.id, s.alias) OR coalesce(p.base_url, s.base_url) = s.base_url, s.key, NULL)"
#define PROVIDER                                                                                   \
    "SELECT p.id, name, protocol, coalesce(p.base_url, s.base_url) AS base_url, locality,"         \
    " coalesce(p.key, " SETTINGS_KEY ") AS key, headers, config AS \"config:json\","               \
    " quirks AS \"quirks:json\", default_model, key_setting, preset, s.concurrency, self_hosted,"  \
    " address_setting,"                                                                            \
    " iif(protocol = 'openai' AND p.base_url IS NOT NULL, NULL, wire) AS wire,"                    \
    " p.key IS NULL AND " SETTINGS_KEY " IS NOT NULL AS \"key_from_settings:bool\""                \
    " FROM providers p LEFT JOIN presets s ON s.id = preset"

static json_t *complete(json_t *provider)
{
    if (!provider)
        return NULL;

    const char *url = address_join(text_or(json_str(provider, "base_url"), ""), "");
    bool ollama = text_is(json_str(provider, "protocol"), "ollama");

    /* Guides often give Ollama's OpenAI-style address; its own protocol is one level up. */
    PUT(provider, "base_url",
        ollama && text_ends(url, "/v1") ? text_copy(url, strlen(url) - 3) : url);
    /* Google also serves OpenAI's protocol, under an address of its own. */
    if (!json_get(provider, "wire") || text_ends(url, "/openai"))
        PUT(provider, "wire", "openai");
    if (json_get(json_get(provider, "config"), "concurrency"))
        PUT(provider, "concurrency", json_get(json_get(provider, "config"), "concurrency"));
    if (!json_get(provider, "locality"))
        PUT(provider, "locality", address_looks_local(url) ? "local" : "cloud");
    return provider;
}

json_t *provider_get(struct db *db, const char *id)
{
    return complete(db_row(db, PROVIDER " WHERE p.id = ?", id));
}

json_t *provider_named(struct db *db, const char *word)
{
    json_t *provider = provider_get(db, word);

    return provider ? provider
                    : complete(db_row(db,
                                      PROVIDER " WHERE lower(?1) IN (lower(p.id), s.id, s.alias)"
                                               " ORDER BY p.rowid",
                                      word));
}

bool provider_is_local(const json_t *provider)
{
    return text_is(json_str(provider, "locality"), "local");
}

bool provider_lacks_key(const json_t *provider)
{
    return json_get(provider, "key_setting") && !json_get(provider, "key") &&
           !json_get(provider, "headers") && !provider_is_local(provider) &&
           !json_int(provider, "self_hosted");
}

bool provider_check_address(const json_t *provider, struct error *err)
{
    const char *id = json_str(provider, "id");

    return !text_blank(json_str(provider, "base_url")) ||
           fail(err, ERR_UNAVAILABLE,
                "Provider %s has no address. Set %s in .env and restart, or send a base_url with "
                "PUT /v1/infra/providers/%s.",
                id, text_or(json_str(provider, "address_setting"), "one"), id);
}

/* A key in the settings says what the operator wants. A cloud provider added later for one agent
 * does not: it comes after the local ones, so that the others' work stays where it was. */
static int preference(const json_t *provider)
{
    return json_bool(provider, "key_from_settings")           ? 0
           : text_is(json_str(provider, "locality"), "local") ? 1
                                                              : 2;
}

json_t *providers_list(struct db *db)
{
    json_t *rows = db_rows(db, PROVIDER " ORDER BY own DESC, coalesce(rank, 0), p.rowid");
    json_t *ordered = json_array();

    EACH (row, rows)
        complete(row);
    for (int place = 0; place <= 2; place++)
        EACH (row, rows)
            if (preference(row) == place)
                PUSH(ordered, row);
    return ordered;
}

/* "openai" names both a vendor and the protocol that most others speak. */
static const char *preset_for(struct db *db, const char *id, const char *protocol, const char *url)
{
    const char *const by_word = "SELECT id FROM presets WHERE ?1 IN (id, alias)";

    if (!text_is(protocol, "openai"))
        return db_text(db, by_word, protocol);

    const char *by_address = db_text(db, "SELECT id FROM presets WHERE base_url = ?", url);
    const char *by_id = text_is(id, "ollama") ? NULL : db_text(db, by_word, id);
    return by_address ? by_address : by_id ? by_id : url ? NULL : "openai";
}

void provider_save(struct db *db, const char *id, const json_t *provider)
{
    const char *protocol = json_str(provider, "protocol");
    const char *url = text_or(address_join(text_or(json_str(provider, "base_url"), ""), ""), NULL);

    db_exec(db,
            "INSERT INTO providers (id, name, protocol, preset, base_url, locality, config, own)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 1) ON CONFLICT (id) DO UPDATE SET name = ?2,"
            " protocol = ?3, preset = ?4, base_url = ?5, locality = ?6, config = ?7, own = 1",
            id, json_str(provider, "name"), protocol, preset_for(db, id, protocol, url), url,
            json_str(provider, "locality"), json_get(provider, "config"));
    rates_reconsider(db);
    if (json_object_get(provider, "key"))
        db_exec(db, "UPDATE providers SET key = ? WHERE id = ?", json_str(provider, "key"), id);
    if (json_object_get(provider, "headers"))
        db_exec(db, "UPDATE providers SET headers = ? WHERE id = ?", json_str(provider, "headers"),
                id);
}

bool provider_delete(struct db *db, const char *id)
{
    rates_reconsider(db);
    return db_exec(db, "DELETE FROM providers WHERE id = ?", id) > 0;
}

static void add_from(struct db *db, const json_t *preset)
{
    db_exec(db,
            "INSERT OR IGNORE INTO providers (id, name, protocol, preset) VALUES (?1, ?2, ?1, ?1)",
            json_str(preset, "id"), json_str(preset, "name"));
}

void providers_load_presets(struct db *db, const json_t *presets)
{
    EACH (preset, presets)
        if (!db_int(db, "SELECT 1 FROM presets WHERE id = ?", json_str(preset, "id")))
            add_from(db, preset);
    db_exec(db, "DELETE FROM presets");
    EACH (preset, presets)
        db_exec(db, "INSERT INTO presets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
                json_str(preset, "id"), json_str(preset, "alias"), (int64_t)preset_index,
                json_str(preset, "base_url"), json_str(preset, "key_setting"),
                json_str(preset, "key"), json_str(preset, "default_model"),
                json_get(preset, "quirks"), json_str(preset, "wire"),
                (int)json_bool(preset, "self_hosted"), json_int(preset, "concurrency"),
                json_str(preset, "address"));
}

void providers_from_presets(struct db *db, const json_t *presets)
{
    EACH (preset, presets)
        if (json_get(preset, "key") ||
            (json_get(preset, "address") && !text_blank(json_str(preset, "base_url"))))
            add_from(db, preset);
}

json_t *providers_key_settings(struct db *db)
{
    return db_rows(db, "SELECT key_setting AS name, id AS provider,"
                       " key IS NOT NULL AS \"is_set:bool\" FROM presets"
                       " WHERE key_setting IS NOT NULL ORDER BY rank");
}

json_t *providers_address_settings(struct db *db)
{
    return db_rows(db, "SELECT address_setting AS name, id AS provider,"
                       " base_url != '' AS \"is_set:bool\" FROM presets"
                       " WHERE address_setting IS NOT NULL ORDER BY rank");
}

bool providers_any_own(struct db *db)
{
    return db_int(db, "SELECT 1 FROM providers p LEFT JOIN presets s ON s.id = preset WHERE own AND"
                      " (p.key IS NOT NULL AND default_model IS NOT NULL"
                      "  OR EXISTS (SELECT 1 FROM models WHERE provider_id = p.id))");
}
