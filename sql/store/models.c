#include "sql/store/models.h"

#include "lib/money.h"
#include "lib/text.h"

#define MODEL                                                                                      \
    "SELECT id, provider_id, name, config AS \"config:json\", learned AS \"learned:json\""         \
    " FROM models"

json_t *models_list(struct db *db)
{
    return db_rows(db, MODEL " ORDER BY rowid");
}

json_t *model_get(struct db *db, const char *id)
{
    return db_row(db, MODEL " WHERE id = ?", id);
}

json_t *model_find(struct db *db, const char *provider_id, const char *name)
{
    return db_row(db,
                  MODEL " WHERE coalesce(provider_id = ?1, 1)"
                        " AND (name IN (?2, ?2 || ':latest') OR id = ?2)"
                        " ORDER BY name = ?2 DESC, config IS NULL, rowid",
                  provider_id, name);
}

/* The operator's own first. Of those discovered: one that calls tools, then the largest. */
const char *model_best(struct db *db, const char *provider_id, bool allow_remote)
{
    return db_text(
        db,
        "SELECT name FROM models WHERE provider_id = ?"
        " AND coalesce(json_extract(config, '$.modality'), 'llm') NOT IN ('voice', 'audio')"
        " AND (? OR NOT coalesce(json_extract(learned, '$.remote'), 0))"
        " ORDER BY config IS NULL, iif(config IS NULL, 0, rowid),"
        " json_extract(learned, '$.supports_tools') DESC,"
        " json_extract(learned, '$.size') DESC",
        provider_id, (int)allow_remote);
}

void model_save(struct db *db, const char *id, const char *provider_id, const char *name,
                const json_t *config)
{
    const char *learned = db_text(
        db, "SELECT learned FROM models WHERE provider_id = ? AND name = ?", provider_id, name);

    db_exec(db, "DELETE FROM models WHERE provider_id = ? AND name = ? AND config IS NULL",
            provider_id, name);
    db_exec(db,
            "INSERT INTO models VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id)"
            " DO UPDATE SET provider_id = ?2, name = ?3, config = ?4, learned = ?5",
            id, provider_id, name, config, text_or(learned, "{}"));
}

bool model_delete(struct db *db, const char *id)
{
    return db_exec(db, "DELETE FROM models WHERE id = ?", id) > 0;
}

void model_learn(struct db *db, const char *provider_id, const char *name, const json_t *learned)
{
    db_exec(db,
            "INSERT OR IGNORE INTO models (id, provider_id, name)"
            " SELECT id || ':' || ?2, id, ?2 FROM providers WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM models WHERE provider_id = ?1 AND name = ?2)",
            provider_id, name);
    db_exec(db,
            "UPDATE models SET learned = json_patch(learned, ?3)"
            " WHERE provider_id = ?1 AND name = ?2 AND learned <> json_patch(learned, ?3)",
            provider_id, name, learned);
}

void models_discovered(struct db *db, const char *provider_id, const json_t *listed)
{
    json_t *names = json_array();

    EACH (model, listed) {
        json_t *learned = json_copy(model);
        (void)json_object_del(learned, "name");
        PUSH(names, json_get(model, "name"));
        model_learn(db, provider_id, json_str(model, "name"), learned);
    }
    db_exec(db,
            "DELETE FROM models WHERE provider_id = ? AND config IS NULL"
            " AND name NOT IN (SELECT value FROM json_each(?))",
            provider_id, names);
}

json_t *model_price(struct db *db, const char *name, const json_t *config, bool own_only)
{
    const json_t *input = json_get(config, "input_usd_per_mtok");
    const json_t *output = json_get(config, "output_usd_per_mtok");

    if (!input || !output)
        return db_value(db,
                        "SELECT price AS \"price:json\" FROM prices WHERE model = ? AND own >= ?",
                        name, (int)own_only);

    json_t *price = json_array();
    PUSH(price, money_from_usd(json_number_value(input)));
    PUSH(price, money_from_usd(json_number_value(output)));
    return price;
}

static json_t *price_from_dollars(const json_t *dollars)
{
    json_t *price = json_array();

    EACH (part, dollars) {
        double value = json_number_value(part);
        if (!json_is_number(part) || value < 0 || value > MOST_USD)
            return NULL;
        PUSH(price, part_index < 4 ? money_from_usd(value) : (int64_t)value);
    }
    return json_array_size(price) == 2 || json_array_size(price) == 5 ? price : NULL;
}

bool models_load_prices(struct db *db, const json_t *prices, bool shipped, struct error *err)
{
    const char *name;
    json_t *dollars;

    if (!json_is_object(prices))
        return fail(err, ERR_INVALID, "It must hold an object called \"prices\".");
    if (shipped)
        db_exec(db, "DELETE FROM prices");
    json_object_foreach ((json_t *)prices, name, dollars) {
        json_t *price = price_from_dollars(dollars);
        if (!price)
            return fail(err, ERR_INVALID,
                        "The price of \"%s\" must be [input, output], in dollars for a million "
                        "tokens.",
                        name);
        db_exec(db, "INSERT OR REPLACE INTO prices VALUES (?, ?, ?)", name, price, !shipped);
    }
    return true;
}
