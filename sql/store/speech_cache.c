#include "sql/store/speech_cache.h"

#include <string.h>

#include "lib/fields.h"
#include "lib/secret.h"
#include "lib/speech.h"
#include "sql/store/errands.h"

#define KEEP_MS (MINUTE * 60 * 23)
#define OF_SPEECH " WHERE kind IN ('" ERRAND_SPEAK "', '" ERRAND_TRANSCRIBE "')"

const char *speech_cache_key(const json_t *input, const char *sentence)
{
    json_t *parts = json_array();

    for (const char *const *name = CHOICES("cluster_id", "engine", "model", "voice", "format");
         *name; name++)
        PUSH(parts, json_get(input, *name));
    PUSH(parts, sentence);

    const char *text = json_text(parts);
    return secret_hash(text, strlen(text));
}

json_t *speech_cache_find(struct db *db, const char *key)
{
    return db_row(db, "SELECT id, rate, size FROM speech_cache WHERE key = ?", key);
}

bool speech_cache_use(struct db *db, const char *key)
{
    return db_exec(db, "UPDATE speech_cache SET used_at = ? WHERE key = ?", clock_now(), key) > 0;
}

void speech_cache_put(struct db *db, const char *key, int64_t rate, const char *bytes, size_t len,
                      int64_t most_bytes)
{
    if ((int64_t)len > most_bytes || speech_cache_use(db, key))
        return;
    db_exec(db,
            "DELETE FROM speech_cache WHERE id IN (SELECT id FROM (SELECT id,"
            " sum(size) OVER (ORDER BY used_at DESC, id DESC) AS kept FROM speech_cache)"
            " WHERE kept > ?)",
            most_bytes - (int64_t)len);

    int64_t id = db_insert(db,
                           "INSERT INTO speech_cache (key, rate, size, used_at)"
                           " VALUES (?, ?, ?, ?)",
                           key, rate, (int64_t)len, clock_now());
    db_exec(db, "INSERT INTO speech_audio VALUES (?, ?)", id, db_arg_bytes(bytes, len));
}

struct reading {
    char *out;
    size_t len;
    bool whole;
};

static void copy(void *context, struct db_cells *row)
{
    struct reading *reading = context;

    reading->whole = db_cell_bytes(row, 0, reading->out, reading->len);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): `copy` writes to it */
bool speech_cache_read(struct db *db, const json_t *entry, int64_t from, char *out, size_t len)
{
    struct reading reading = {out, len};

    (void)db_each(db, copy, &reading, "SELECT substr(bytes, ?, ?) FROM speech_audio WHERE id = ?",
                  from + 1, (int64_t)len, json_int(entry, "id"));
    return reading.whole;
}

void speech_cache_expire(struct db *db, int64_t now)
{
    db_exec(db, "DELETE FROM speech_cache WHERE used_at < ?", now - KEEP_MS);
}

void speech_stop(struct db *db, const char *why)
{
    EACH (id, db_column(db, "SELECT id FROM errands" OF_SPEECH " AND ended_at IS NULL"))
        errand_finish(db, json_string_value(id), errand_failure(FAULT_CANCELLED, why));
    db_alert_workers(db);
}

void speech_forget(struct db *db)
{
    const char *why = "A mission was erased, and all speech with it.";

    speech_stop(db, why);
    db_exec(db,
            "UPDATE errands SET input = json_set(input, '$.sentences', json('[{}]')), outcome = "
            "?" OF_SPEECH,
            errand_failure(FAULT_CANCELLED, why));
    db_exec(db, "DELETE FROM speech_cache WHERE true");
}
