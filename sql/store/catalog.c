#include "sql/store/catalog.h"

#include "lib/fields.h"
#include "lib/money.h"
#include "lib/text.h"

static const struct field fact_fields[] = {
    {"match", FIELD_LINE, .required = true},
    {"provider", FIELD_LINE},
    {"successor", FIELD_LINE, .may_be_empty = true},
    {"context_window", FIELD_INT, .max = 1e9},
    {"max_output_tokens", FIELD_INT, .max = 1e9},
    {"image_tokens", FIELD_INT, .max = 1e6},
    {"extra_output_tokens", FIELD_INT, .max = 1e9},
    {"supports_tools", FIELD_BOOL},
    {"supports_vision", FIELD_BOOL},
    {"wire", FIELD_LINE, .choices = CHOICES("openai", "responses", "anthropic", "gemini")},
    {"quirks", FIELD_OBJECT},
    {"note", FIELD_TEXT},
    {NULL},
};

static const struct field long_fields[] = {
    {"after", FIELD_INT, .required = true},
    {"input", FIELD_USD, .required = true},
    {"output", FIELD_USD, .required = true},
    {NULL},
};

static const struct field price_fields[] = {
    {"input", FIELD_USD, .required = true},
    {"output", FIELD_USD, .required = true},
    {"cached", FIELD_USD},
    {"cache_write", FIELD_USD},
    {"long", FIELD_OBJECT, .fields = long_fields},
    {NULL},
};

bool catalog_load_models(struct db *db, const json_t *file, bool shipped, struct error *err)
{
    if (!json_is_array(json_get(file, "models")))
        return fail(err, ERR_INVALID, "It must hold a list called \"models\".");
    if (shipped)
        db_exec(db, "DELETE FROM catalog");
    EACH (row, json_get(file, "models")) {
        const json_t *facts = fields_check(fact_fields, row, FIELDS_REFUSE_UNKNOWN, err);
        if (!facts)
            return fail(err, ERR_INVALID, "Entry %zu is wrong. %s", row_index + 1, err->detail);
        const char *word = json_str(facts, "provider");
        const char *preset =
            db_text(db, "SELECT id FROM presets WHERE lower(trim(?)) IN (id, alias)", word);
        if (word && !preset)
            return fail(err, ERR_INVALID,
                        "Entry %zu names the provider \"%s\". Leave that out, or use one of: %s.",
                        row_index + 1, word,
                        json_join(db_column(db, "SELECT id FROM presets ORDER BY rank"), ", "));
        db_exec(db, "INSERT INTO catalog VALUES (lower(trim(?)), ?, ?)", json_str(facts, "match"),
                preset, facts);
    }
    return true;
}

json_t *catalog_facts(struct db *db, const char *preset, const char *name)
{
    json_t *facts = json_object();

    EACH (row, db_column(db,
                         "SELECT facts AS \"facts:json\" FROM catalog"
                         " WHERE (preset IS NULL OR preset = ?1) AND lower(?2) GLOB pattern"
                         " ORDER BY rowid",
                         preset, name))
        json_overlay(facts, row);
    return facts;
}

static json_t *micros(const json_t *dollars)
{
    return dollars ? JSON(money_from_usd(json_number_value(dollars))) : NULL;
}

static json_t *price_from(const json_t *given)
{
    const json_t *longer = json_get(given, "long");
    json_t *price = json_array();

    PUSH(price, micros(json_get(given, "input")));
    PUSH(price, micros(json_get(given, "output")));
    PUSH(price, micros(json_get(longer, "input")));
    PUSH(price, micros(json_get(longer, "output")));
    PUSH(price, json_int(longer, "after"));
    PUSH(price, micros(json_get(given, "cached")));
    PUSH(price, micros(json_get(given, "cache_write")));
    return price;
}

/* The short form is [input, output], perhaps followed by the long prices and where they begin. */
static const json_t *spelled_out(const json_t *given)
{
    size_t count = json_array_size(given);
    json_t *price =
        OBJECT(KV("input", json_array_get(given, 0)), KV("output", json_array_get(given, 1)));

    if (count == 5)
        PUT(price, "long",
            OBJECT(KV("input", json_array_get(given, 2)), KV("output", json_array_get(given, 3)),
                   KV("after", json_array_get(given, 4))));
    return count == 2 || count == 5 ? price : given;
}

bool catalog_load_prices(struct db *db, const json_t *file, bool shipped, struct error *err)
{
    const char *name;
    json_t *given;

    if (!json_is_object(json_get(file, "prices")))
        return fail(err, ERR_INVALID, "It must hold an object called \"prices\".");
    if (shipped)
        db_exec(db, "DELETE FROM prices");
    json_object_foreach (json_get(file, "prices"), name, given) {
        json_t *price = fields_check(price_fields, spelled_out(given), FIELDS_REFUSE_UNKNOWN, err);
        if (!price)
            return fail(err, ERR_INVALID,
                        "The price of \"%s\" must be [input, output] or {input, output, cached, "
                        "cache_write, long}, in dollars for a million tokens. %s",
                        name, err->detail);
        db_exec(db, "INSERT OR REPLACE INTO prices VALUES (?, ?, ?)", name, price_from(price),
                !shipped);
    }
    return true;
}

json_t *catalog_price(struct db *db, const char *name, const json_t *config, bool own_only)
{
    if (!json_get(config, "input_usd_per_mtok") || !json_get(config, "output_usd_per_mtok"))
        return db_value(db,
                        "SELECT price AS \"price:json\" FROM prices WHERE model = ? AND own >= ?",
                        name, (int)own_only);
    return price_from(OBJECT(KV("input", json_get(config, "input_usd_per_mtok")),
                             KV("output", json_get(config, "output_usd_per_mtok")),
                             KV("cached", json_get(config, "cached_usd_per_mtok")),
                             KV("cache_write", json_get(config, "cache_write_usd_per_mtok"))));
}
