#include "sql/store/deliveries.h"

#include "lib/clock.h"
#include "lib/secret.h"
#include "sql/store/channels.h"
#include "sql/store/errands.h"
#include "sql/store/job_results.h"
#include "sql/store/privacy.h"

#define KEEP_MS (90 * DAY)

static bool any_is_private(struct db *db, const json_t *clusters)
{
    EACH (cluster, clusters)
        if (privacy_applies(db, json_string_value(cluster)))
            return true;
    return privacy_applies(db, NULL);
}

json_t *delivery_payload(const char *type, const char *summary, int64_t count,
                         const json_t *notices)
{
    return OBJECT(
        KV("type", type), KV("timestamp", json_time(clock_now())),
        KV("data", OBJECT(KV("summary", summary), KV("count", count), KV("notices", notices))));
}

const char *delivery_add(struct db *db, const struct delivery *delivery)
{
    const char *id = secret_uuid();

    db_exec(db,
            "INSERT INTO deliveries (id, channel, kind, recipients, clusters, private, message,"
            " created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            id, delivery->channel, delivery->kind, delivery->recipients, delivery->clusters,
            (int)(delivery->private || any_is_private(db, delivery->clusters)), delivery->message,
            clock_now());
    return id;
}

json_t *delivery_get(struct db *db, const char *id)
{
    return db_row(db,
                  "SELECT id, channel, kind, recipients, clusters AS \"clusters:json\","
                  " private AS \"private:bool\", message AS \"message:json\""
                  " FROM deliveries WHERE id = ?",
                  id);
}

bool delivery_is_private(struct db *db, const json_t *delivery)
{
    return json_bool(delivery, "private") || any_is_private(db, json_get(delivery, "clusters"));
}

void delivery_set_errand(struct db *db, const char *id, const char *errand)
{
    db_exec(db, "UPDATE deliveries SET errand = ? WHERE id = ?", errand, id);
}

bool deliveries_are_waiting(struct db *db)
{
    return db_int(db, "SELECT EXISTS (SELECT 1 FROM notices)"
                      " OR EXISTS (SELECT 1 FROM deliveries WHERE ended_at IS NULL)");
}

void deliveries_start(struct db *db)
{
    EACH (id, db_column(db, "SELECT id FROM deliveries WHERE ended_at IS NULL AND errand IS NULL"
                            " ORDER BY channel IS NULL, rowid LIMIT 8")) {
        struct error full;
        const char *errand =
            errand_add(db, ERRAND_DELIVERY, OBJECT(KV("delivery", id)), NULL, &full);

        if (!errand)
            return;
        delivery_set_errand(db, json_string_value(id), errand);
    }
}

void deliveries_collect(struct db *db)
{
    EACH (row, db_rows(db, "SELECT d.id, channel, json_extract(outcome, '$.error') AS error"
                           " FROM deliveries d JOIN errands e ON e.id = errand"
                           " WHERE d.ended_at IS NULL AND e.ended_at IS NOT NULL")) {
        db_exec(db, "UPDATE deliveries SET ended_at = ?, error = ?, message = NULL WHERE id = ?",
                clock_now(), json_str(row, "error"), json_str(row, "id"));
        channel_note_outcome(db, json_str(row, "channel"), json_str(row, "error"));
        job_message_ended(db, json_str(row, "id"), json_str(row, "error"));
        db_exec(db, "DELETE FROM deliveries WHERE ended_at < ?", clock_now() - KEEP_MS);
    }
}
