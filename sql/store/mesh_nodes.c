#include "sql/store/mesh_nodes.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/mesh_notes.h"

#define NODE                                                                                       \
    "SELECT id, name, version, address, heard, by_hand AS \"by_hand:bool\","                       \
    " last_seen AS \"last_seen:time\", key, terms AS \"terms:json\", report AS \"report:json\","   \
    " failures, refused AS \"refused:bool\", error, logged_at, gossips AS \"gossips:bool\","       \
    " have, sent FROM mesh_nodes"

json_t *node_get(struct db *db, const char *id)
{
    return db_row(db, NODE " WHERE id = ?", id);
}

json_t *node_paired(struct db *db, const char *id)
{
    return db_row(db, NODE " WHERE id = ? AND key IS NOT NULL", id);
}

json_t *nodes_list(struct db *db)
{
    return db_rows(db, NODE " ORDER BY key IS NULL, name COLLATE NOCASE, id");
}

bool node_may(const json_t *node, const char *allowance)
{
    return json_holds(json_get(json_get(node, "terms"), "allow"), allowance);
}

bool node_note(struct db *db, const json_t *card, bool by_hand)
{
    const char *id = json_str(card, "id");

    if (node_paired(db, id))
        return true;
    if (db_int(db, "SELECT count(*) FROM mesh_nodes WHERE key IS NULL AND by_hand = ? AND id <> ?",
               by_hand, id) >= MOST_NODES)
        return false;
    db_exec(db,
            "INSERT INTO mesh_nodes (id, name, version, address, by_hand, last_seen)"
            " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET name = ?2, version = ?3,"
            " address = ?4, by_hand = ?5, last_seen = ?6 WHERE ?5 OR NOT by_hand",
            id, json_str(card, "name"), json_str(card, "version"), json_str(card, "address"),
            by_hand, clock_now());
    return true;
}

void nodes_note_scan(struct db *db, const json_t *cards)
{
    db_exec(db, "DELETE FROM mesh_nodes WHERE key IS NULL AND NOT by_hand");
    EACH (card, cards) {
        (void)node_note(db, card, false);
        db_exec(db,
                "UPDATE mesh_nodes SET heard = ?1, due_at = iif(failures > 0, 0, due_at)"
                " WHERE id = ?2 AND key IS NOT NULL AND heard IS NOT ?1",
                json_str(card, "heard"), json_str(card, "id"));
    }
}

bool node_pair(struct db *db, const char *key, const json_t *card, const json_t *terms,
               int64_t wait_ms, struct error *err)
{
    const char *id = mesh_id_of(key);

    if (db_int(db, "SELECT count(*) FROM mesh_nodes WHERE key IS NOT NULL AND id <> ?", id) >=
        MOST_NODES)
        return fail(err, ERR_CONFLICT, "A node can be paired with at most %d others.", MOST_NODES);
    db_exec(db,
            "INSERT OR REPLACE INTO mesh_nodes (id, name, version, address, last_seen, key, terms,"
            " due_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?5 + ?8)",
            id, json_str(card, "name"), json_str(card, "version"), json_str(card, "address"),
            clock_now(), key, terms, wait_ms);
    notes_welcome(db, key);
    return true;
}

void node_change(struct db *db, const char *id, const char *address, const json_t *terms)
{
    db_exec(db, "UPDATE mesh_nodes SET address = ?, terms = ?, due_at = 0 WHERE id = ?", address,
            terms, id);
    mesh_call_back(db, id);
}

void node_remove(struct db *db, const char *id)
{
    db_exec(db, "DELETE FROM mesh_nodes WHERE id = ?", id);
    db_exec(db, "DELETE FROM mesh_invitations WHERE used_by = ?", id);
    mesh_call_back(db, id);
}

json_t *nodes_due(struct db *db)
{
    /* A time too far ahead was set before the clock was put back. */
    return db_column(db,
                     "SELECT n.id FROM mesh_nodes n, mesh WHERE key IS NOT NULL"
                     " AND (due_at <= ?1 OR due_at > ?1 + (sync_secs + 60) * 1000"
                     "  OR (gossips AND NOT failures AND sent < seq))"
                     " AND NOT EXISTS (SELECT 1 FROM errands e"
                     "  WHERE e.id = errand AND ended_at IS NULL) ORDER BY due_at",
                     clock_now());
}

void node_sync_queued(struct db *db, const char *id, const char *errand, int64_t next_at)
{
    db_exec(db, "UPDATE mesh_nodes SET errand = ?, due_at = ? WHERE id = ?", errand, next_at, id);
}

void node_sync_logged(struct db *db, const char *id)
{
    db_exec(db, "UPDATE mesh_nodes SET logged_at = ? WHERE id = ?", clock_now(), id);
}

void node_synced(struct db *db, const char *id, const char *address, const json_t *report)
{
    db_exec(db,
            "UPDATE mesh_nodes SET address = ?, name = ?, version = ?, report = ?, last_seen = ?,"
            " failures = 0, refused = 0, error = NULL WHERE id = ?",
            address, json_str(report, "name"), json_str(report, "version"), report, clock_now(),
            id);
}

/* It is tried again after 1, 2, 4 ... seconds, until that is longer than the usual wait. */
void node_sync_failed(struct db *db, const char *id, const char *error, bool refused)
{
    db_exec(
        db,
        "UPDATE mesh_nodes SET failures = failures + 1, error = ?, refused = ?2,"
        " report = iif(?2, NULL, report), due_at = min(due_at, ?3 + (1000 << min(failures, 20)))"
        " WHERE id = ?4",
        error, refused, clock_now(), id);
}

void node_sync_within(struct db *db, const char *id, int64_t ms)
{
    db_exec(db, "UPDATE mesh_nodes SET due_at = min(due_at, ?) WHERE id = ?", clock_now() + ms, id);
}

void node_set_sent(struct db *db, const char *id, int64_t sent, bool gossips)
{
    db_exec(db, "UPDATE mesh_nodes SET sent = ?, gossips = ? WHERE id = ?", sent, gossips, id);
}

const char *node_actor(const json_t *node)
{
    return strf("node:%s", json_str(node, "id"));
}
