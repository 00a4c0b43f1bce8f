#include "sql/store/models.h"

#include "lib/text.h"
#include "sql/store/rates.h"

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
const char *model_best(struct db *db, const char *provider_id, bool own_only)
{
    return db_text(
        db,
        "SELECT name FROM models WHERE provider_id = ?"
        " AND coalesce(json_extract(config, '$.modality'), 'llm') NOT IN ('voice', 'audio')"
        " AND NOT coalesce(json_extract(learned, '$.remote'), 0) AND NOT (? AND config IS NULL)"
        " ORDER BY config IS NULL, iif(config IS NULL, 0, rowid),"
        " json_extract(learned, '$.supports_tools') DESC,"
        " json_extract(learned, '$.size') DESC",
        provider_id, (int)own_only);
}

void model_save(struct db *db, const char *id, const char *provider_id, const char *name,
                const json_t *config)
{
    const char *learned = db_text(
        db,
        "SELECT json_remove(learned, '$.quirks') FROM models WHERE provider_id = ? AND name = ?",
        provider_id, name);

    db_exec(db, "DELETE FROM models WHERE provider_id = ? AND name = ? AND config IS NULL",
            provider_id, name);
    db_exec(db,
            "INSERT INTO models VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id)"
            " DO UPDATE SET provider_id = ?2, name = ?3, config = ?4, learned = ?5",
            id, provider_id, name, config, text_or(learned, "{}"));
    rates_reconsider(db);
}

bool model_delete(struct db *db, const char *id)
{
    rates_reconsider(db);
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

    /* What a model was seen to do outweighs what a list claims. */
    const json_t *traced = db_column(db,
                                     "SELECT name FROM models WHERE provider_id = ?"
                                     " AND json_extract(learned, '$.calls_tools') IS NOT NULL",
                                     provider_id);

    EACH (model, listed) {
        json_t *learned = json_copy(model);
        (void)json_object_del(learned, "name");
        PUSH(names, json_get(model, "name"));
        if (json_holds(traced, json_str(model, "name")))
            (void)json_object_del(learned, "supports_tools");
        model_learn(db, provider_id, json_str(model, "name"), learned);
    }
    db_exec(db,
            "DELETE FROM models WHERE provider_id = ? AND config IS NULL"
            " AND name NOT IN (SELECT value FROM json_each(?))",
            provider_id, names);
    db_exec(db,
            "UPDATE models SET learned = json_remove(learned, '$.size') WHERE provider_id = ?"
            " AND json_extract(learned, '$.size') IS NOT NULL"
            " AND name NOT IN (SELECT value FROM json_each(?))",
            provider_id, names);
}

int64_t models_count_new(struct db *db, const char *provider_id, const json_t *listed)
{
    return db_int(db,
                  "SELECT count(DISTINCT json_extract(value, '$.name')) FROM json_each(?)"
                  " WHERE json_extract(value, '$.name')"
                  " NOT IN (SELECT name FROM models WHERE provider_id = ?)",
                  listed, provider_id);
}
