#include "sql/store/channels.h"

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/meta.h"
#include "sql/store/privacy.h"

/* A message that is being tried again has its error in its errand's progress. */
#define CHANNEL                                                                                    \
    "SELECT id, name, kind, target, events AS \"events:json\", enabled AS \"enabled:bool\","       \
    " quiet_secs, (SELECT count(*) FROM notices WHERE channel = c.id) AS waiting,"                 \
    " delivered_at AS \"last_delivery_at:time\","                                                  \
    " coalesce(json_extract(tried, '$.error'), last_error) AS last_error,"                         \
    " coalesce(json_extract(tried, '$.at'), last_error_at) AS \"last_error_at:time\""              \
    " FROM (SELECT rowid AS place, *, (SELECT max(progress) FROM deliveries d JOIN errands e"      \
    "  ON e.id = errand WHERE d.ended_at IS NULL AND channel = channels.id) AS tried"              \
    "  FROM channels) c"

json_t *channels_list(struct db *db)
{
    return db_rows(db, CHANNEL " ORDER BY place");
}

json_t *channel_get(struct db *db, const char *id)
{
    return db_row(db, CHANNEL " WHERE id = ?", id);
}

const char *channel_add(struct db *db, const char *kind)
{
    const char *id = secret_uuid();

    db_exec(db,
            "INSERT INTO channels (id, name, kind, target, events, enabled, quiet_secs)"
            " VALUES (?1, ?2, ?2, '', '[]', 0, 0)",
            id, kind);
    return id;
}

void channel_change(struct db *db, const char *id, const json_t *changes)
{
    const char *target = json_str(changes, "target");
    const char *origin = address_origin(target);

    if (target)
        db_exec(db, "UPDATE channels SET target = ?, url = ? WHERE id = ?", text_or(origin, target),
                meta_seal(db, origin ? target : NULL), id);
    db_exec(db,
            "UPDATE channels SET name = coalesce(?, name), signing_key = coalesce(?, signing_key),"
            " events = coalesce(?, events), enabled = coalesce(?, enabled),"
            " quiet_secs = coalesce(?, quiet_secs) WHERE id = ?",
            json_str(changes, "name"), meta_seal(db, json_str(changes, "secret")),
            json_get(changes, "events"),
            db_int_if(json_get(changes, "enabled") != NULL, json_bool(changes, "enabled")),
            db_int_if(json_get(changes, "quiet_secs") != NULL, json_int(changes, "quiet_secs")),
            id);
    if (json_is_false(json_get(changes, "enabled")))
        db_exec(db, "DELETE FROM notices WHERE channel = ?", id);
}

bool channel_delete(struct db *db, const char *id)
{
    return db_exec(db, "DELETE FROM channels WHERE id = ?", id) > 0;
}

void channel_note_outcome(struct db *db, const char *id, const char *error)
{
    if (error)
        db_exec(db, "UPDATE channels SET last_error = ?, last_error_at = ? WHERE id = ?", error,
                clock_now(), id);
    else
        db_exec(db, "UPDATE channels SET delivered_at = ? WHERE id = ?", clock_now(), id);
}

/* abs, so that a clock that was set back silences nobody for long. */
json_t *channels_due(struct db *db)
{
    return db_column(db,
                     "SELECT id FROM channels c WHERE abs(? - gathered_at) >= quiet_secs * 1000"
                     " AND EXISTS (SELECT 1 FROM notices WHERE channel = c.id) AND NOT EXISTS"
                     " (SELECT 1 FROM deliveries WHERE ended_at IS NULL AND channel = c.id)",
                     clock_now());
}

int64_t channel_drop_private(struct db *db, const char *id)
{
    return db_exec(db,
                   "DELETE FROM notices WHERE channel = ? AND (? OR private"
                   " OR cluster IN (SELECT id FROM clusters WHERE clusters.private))",
                   id, (int)privacy_applies(db, NULL));
}

json_t *channel_gather(struct db *db, const char *id, int64_t most)
{
    db_exec(db,
            "DELETE FROM notices WHERE channel = ? AND EXISTS"
            " (SELECT 1 FROM approvals a WHERE a.id = approval AND decision IS NOT NULL)",
            id);

    json_t *all = db_row(db,
                         "SELECT count(*) AS count, max(private) AS \"private:bool\","
                         " json_group_array(DISTINCT cluster) AS \"clusters:json\""
                         " FROM notices WHERE channel = ?",
                         id);
    if (json_int(all, "count") == 0)
        return NULL;
    PUT(all, "counts",
        db_rows(db, "SELECT event, count(*) AS count FROM notices WHERE channel = ? GROUP BY event",
                id));
    PUT(all, "notices",
        db_rows(db,
                "SELECT event, text, link, mission AS mission_id, cluster AS cluster_id,"
                " approval AS approval_id, at AS \"at:time\" FROM notices WHERE channel = ?"
                " ORDER BY approval IS NULL, number LIMIT ?",
                id, most));
    db_exec(db, "DELETE FROM notices WHERE channel = ?", id);
    db_exec(db, "UPDATE channels SET gathered_at = ? WHERE id = ?", clock_now(), id);
    return all;
}
