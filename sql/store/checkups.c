#include "sql/store/checkups.h"

#include "lib/text.h"
#include "sql/store/keys.h"
#include "sql/store/providers.h"

#define MARK "SAVEPOINT checkup"
#define KEEP "RELEASE checkup"
#define UNDO "ROLLBACK TO checkup; RELEASE checkup"

static bool agree(const json_t *one, const json_t *other, const char *member)
{
    return text_is(json_str(one, member), json_str(other, member));
}

/* Only the store knows what a preset fills in, so the row is saved, read back and undone. */
static json_t *as_if_saved(struct db *db, const char *id, const json_t *row)
{
    db_script(db, MARK);
    provider_save(db, id, row);
    json_t *provider = provider_get(db, id);
    db_script(db, UNDO);
    return provider;
}

json_t *checkup_provider(struct db *db, const char *id, const json_t *changes,
                         const json_t *secrets)
{
    const json_t *stored = provider_get(db, id);
    json_t *row = OBJECT(KV("name", id), KV("config", json_object()), KV("key", json_null()),
                         KV("headers", json_null()));

    json_merge(row, db_row(db, "SELECT name, protocol, base_url FROM providers WHERE id = ?", id));
    json_merge(row, changes);

    json_t *provider = json_get(row, "protocol") ? as_if_saved(db, id, row) : NULL;
    if (!provider)
        return NULL;

    /* Any key that it has so far is from the settings. That may go to the vendor's own address. */
    if (!db_int(db, "SELECT 1 FROM presets WHERE id = ? AND base_url = ?",
                json_str(provider, "preset"), json_str(provider, "base_url")))
        PUT(provider, "key", json_null());

    bool in_place = agree(provider, stored, "base_url");
    if (in_place && json_get(stored, "key"))
        PUT(provider, "key", json_get(stored, "key"));
    if (in_place)
        PUT(provider, "headers", json_get(stored, "headers"));
    if (in_place && !json_get(changes, "locality"))
        PUT(provider, "locality", json_get(stored, "locality"));
    PUT(provider, "as_stored", json_boolean(in_place && agree(provider, stored, "wire")));
    return json_merge(provider, secrets);
}

bool checkup_keep(struct db *db, bool vault_locked, checkup_fn *change, const json_t *context)
{
    const json_t *before = vault_locked ? keys_snapshot(db) : NULL;

    db_script(db, MARK);
    change(db, context);

    bool allowed = !before || json_equal(before, keys_snapshot(db));
    db_script(db, allowed ? KEEP : UNDO);
    return allowed;
}
