#include "keeper/mesh.h"

#include "keeper/advertiser.h"
#include "keeper/events.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/mesh_nodes.h"

#define SCAN_EVERY_MS (5 * MINUTE)
#define LOOK_EVERY_MS 100
#define MDNS_GROUP "224.0.0.251"

static bool heeded, has_news;
static int64_t looked_at;

void mesh_heed(UNUSED struct keeper *keeper, UNUSED const json_t *message)
{
    heeded = true;
}

void mesh_note_news(void)
{
    has_news = true;
}

static bool discovers(const json_t *mesh)
{
    return json_bool(mesh, "enabled") && json_bool(mesh, "discovery") &&
           !json_bool(mesh, "secluded");
}

static void tend_discovery(struct db *db, const json_t *mesh)
{
    struct error err;
    const struct mesh_self *self = discovers(mesh) ? mesh_self_load(false, &err) : NULL;
    const char *trouble =
        advertiser_keep(self ? OBJECT(KV("id", self->id), KV("name", json_get(mesh, "name")),
                                      KV("address", json_get(mesh, "reached_at")))
                             : NULL);

    if (!text_is(text_or(trouble, ""), text_or(json_str(mesh, "unheard"), ""))) {
        mesh_set_unheard(db, trouble);
        mesh_note_news();
    }
    if (self && json_int(mesh, "scan_at") <= clock_now() &&
        errand_add(db, ERRAND_MESH_SCAN, json_object(), NULL, &err))
        mesh_set_scan_at(db, clock_now() + SCAN_EVERY_MS);
}

static void queue_syncs(struct db *db, const json_t *mesh)
{
    struct error err;

    EACH (id, nodes_due(db)) {
        const char *errand = errand_add(db, ERRAND_MESH_SYNC, OBJECT(KV("node", id)), NULL, &err);

        if (!errand)
            return; /* the rest stay due */
        node_sync_queued(db, json_string_value(id), errand,
                         clock_now() + json_int(mesh, "sync_secs") * SECOND);
    }
}

void mesh_step(struct keeper *keeper)
{
    if (!heeded || clock_steady() - looked_at < LOOK_EVERY_MS)
        return;
    heeded = false;
    looked_at = clock_steady();
    if (!mesh_is_enabled(keeper->db)) {
        if (db_is_sound(keeper->db))
            mesh_stop();
        return;
    }

    const json_t *mesh = mesh_get(keeper->db);
    tend_discovery(keeper->db, mesh);
    queue_syncs(keeper->db, mesh);
}

void mesh_follow_up(struct keeper *keeper, bool committed)
{
    if (has_news && committed)
        event_send(keeper, "mesh:changed", json_object());
    has_news = false;
}

void mesh_stop(void)
{
    (void)advertiser_keep(NULL);
}

/* Only a scan that somebody asked for is in the egress log. */
static json_t *prepare_scan(struct db *db, json_t *errand)
{
    if (!discovers(mesh_get(db)))
        return errand_failure(FAULT_CANCELLED, "Discovery has been switched off.");
    return OBJECT(KV("host", MDNS_GROUP), KV("local", json_true()),
                  KV("stays_in", json_boolean(!json_bool(json_get(errand, "input"), "awaited"))));
}

static json_t *settle_scan(struct db *db, UNUSED const json_t *errand, json_t *outcome)
{
    struct error err;
    const struct mesh_self *self = mesh_self_load(false, &err);
    json_t *cards = json_array();
    json_t *ids = json_array();

    if (!self)
        return errand_failure(FAULT_UNAVAILABLE, err.detail);
    EACH (card, discovers(mesh_get(db)) ? json_get(outcome, "cards") : NULL)
        if (!text_is(json_str(card, "id"), self->id))
            PUSH(cards, card);
    nodes_note_scan(db, cards);
    EACH (card, cards)
        if (node_get(db, json_str(card, "id")))
            PUSH(ids, json_get(card, "id"));
    mesh_note_news();
    return OBJECT(KV("reply", OBJECT(KV("status", "success"), KV("discovered", ids))));
}

const struct errand_rules mesh_scan_rules = {
    .kind = ERRAND_MESH_SCAN,
    .purpose = "looking for nodes",
    .most_tries = 2,
    .most_at_once = 2,
    .most_ms = 2 * MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare_scan,
    .settle = settle_scan,
};
