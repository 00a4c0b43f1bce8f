#include "sql/store/privacy.h"

#include "sql/memo.h"
#include "sql/store/embedding_holds.h"
#include "sql/store/errands.h"
#include "sql/store/governance.h"
#include "sql/store/leases.h"
#include "sql/store/live_sessions.h"
#include "sql/store/mesh_notes.h"
#include "sql/store/rates.h"
#include "sql/store/speech_bills.h"

static const json_t *private_clusters(struct db *db)
{
    return memo_query(db,
                      "SELECT json_group_array(id) AS \"ids:json\" FROM clusters WHERE private");
}

bool privacy_applies(struct db *db, const char *cluster_id)
{
    return governed(db, SET_PRIVACY_MODE) || json_holds(private_clusters(db), cluster_id);
}

const json_t *privacy_extent(struct db *db)
{
    return governed(db, SET_PRIVACY_MODE) ? json_true() : private_clusters(db);
}

void privacy_enforce(struct db *db)
{
    db_alert_workers(db);
    rates_reconsider(db);
    live_sessions_make_private(db);
    if (privacy_applies(db, NULL))
        errands_make_private(db);
    embeddings_make_private(db);
    speech_make_private(db);
    notes_withdraw_hidden(db);
    EACH (call, db_rows(db, "SELECT h.run, cluster_id FROM holds h JOIN live l ON l.run = h.run"
                            " JOIN missions ON number = mission WHERE cloud")) {
        if (privacy_applies(db, json_str(call, "cluster_id")))
            lease_revoke(db, json_int(call, "run"), false);
    }
}
