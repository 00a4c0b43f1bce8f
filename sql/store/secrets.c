#include "sql/store/secrets.h"

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/placeholder.h"
#include "sql/store/meta.h"

static void store(struct db *db, const char *name, int from_settings, const char *value)
{
    const char *sealed = meta_seal(db, value);

    if (sealed)
        db_exec(db, "INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?, ?)", name, from_settings,
                sealed, clock_now(), address_origin(value));
    else
        db_exec(db, "DELETE FROM secrets WHERE name = ? AND from_settings = ?", name,
                from_settings);
}

void secret_store(struct db *db, const char *name, const char *value)
{
    store(db, name, 0, value);
}

const char *secret_sealed(struct db *db, const char *name)
{
    return db_text(db, "SELECT sealed FROM secrets WHERE name = ? ORDER BY from_settings", name);
}

const char *secret_origin(struct db *db, const char *name)
{
    return db_text(db, "SELECT origin FROM secrets WHERE name = ? ORDER BY from_settings", name);
}

bool secrets_gather(struct db *db, const char *text, json_t *into, struct error *err)
{
    for (struct placeholder found; placeholder_next(text, &found); text = found.end) {
        const char *sealed = secret_sealed(db, found.name);

        if (!sealed)
            return fail(err, ERR_CONFLICT,
                        "The secret %s is not set. The operator can add it to the vault.",
                        found.name);
        PUT(into, found.name, sealed);
    }
    return true;
}

json_t *secrets_list(struct db *db)
{
    return db_rows(db, "SELECT name, min(from_settings) AS \"from_settings:bool\","
                       " updated_at AS \"updated_at:time\" FROM secrets GROUP BY name");
}

void secrets_load_settings(struct db *db, json_t *values)
{
    const char *name;
    json_t *value;

    db_exec(db, "DELETE FROM secrets WHERE from_settings");
    json_object_foreach (values, name, value)
        store(db, name, 1, json_string_value(value));
}
