#include "sql/store/clusters.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/accounts.h"
#include "sql/store/governance.h"
#include "sql/store/meta.h"
#include "sql/store/privacy.h"

#define MEMBERS "SELECT agent_id FROM members WHERE cluster_id = c.id ORDER BY rowid"
#define CLUSTER                                                                                    \
    "SELECT c.id, name, department, description, private AS \"private:bool\","                     \
    " (SELECT json_group_array(agent_id) FROM (" MEMBERS ")) AS \"members:json\","                 \
    " (" MEMBERS ") AS lead, cap AS \"budget_usd:usd\", token_cap AS budget_tokens,"               \
    " period AS reset_period, cost AS \"cost_usd:usd\", created_at AS \"created_at:time\""         \
    " FROM clusters c JOIN accounts ON accounts.id = account"

json_t *cluster_get(struct db *db, const char *id)
{
    return db_row(db, CLUSTER " WHERE c.id = ?", id);
}

json_t *clusters_list(struct db *db, int64_t offset, int64_t most)
{
    return db_rows(
        db,
        CLUSTER " WHERE copy_of IS NULL AND " IN_REACH("c.id") " ORDER BY c.rowid LIMIT ? OFFSET ?",
        most, offset);
}

int64_t clusters_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM clusters WHERE copy_of IS NULL AND " IN_REACH("id"));
}

/* A deleted cluster's files stay, and any task can make it again, so its privacy must stay too. */
static const char *was_private_key(const char *id)
{
    return strf("was private %s", id);
}

bool cluster_left_private(struct db *db, const char *id)
{
    return meta_int(db, was_private_key(id)) != 0;
}

static bool set_members(struct db *db, const char *id, const json_t *members, struct error *err)
{
    db_exec(db, "DELETE FROM members WHERE cluster_id = ?", id);
    EACH (member, members) {
        const char *agent = json_string_value(member);
        if (!db_int(db, "SELECT 1 FROM agents WHERE id = ?", agent))
            return fail_field(err, strf("/members/%zu", member_index),
                              "There is no agent \"%s\" to make a member.", agent);
        db_exec(db, "INSERT OR IGNORE INTO members VALUES (?, ?)", id, agent);
    }
    return true;
}

bool cluster_save(struct db *db, const char *id, const json_t *changes, struct error *err)
{
    int64_t account = db_int(db, "SELECT account FROM clusters WHERE id = ?", id);

    if (!account) {
        int64_t most = governed(db, SET_MAX_CLUSTERS);
        if (clusters_count(db) >= most)
            return fail(err, ERR_CONFLICT,
                        "Cluster \"%s\" cannot be made: the limit is %" PRId64
                        " clusters. Delete one, or raise MAX_CLUSTERS.",
                        id, most);
        account = account_open(db);
        db_exec(db,
                "INSERT INTO clusters (id, name, account, created_at, private)"
                " VALUES (?1, ?1, ?2, ?3, ?4)",
                id, account, clock_now(), meta_int(db, was_private_key(id)));
    }
    db_exec(db,
            "UPDATE clusters SET name = coalesce(?, name), department = coalesce(?, department),"
            " description = coalesce(?, description) WHERE id = ?",
            text_or(json_str(changes, "name"), NULL), json_str(changes, "department"),
            json_str(changes, "description"), id);
    account_set_limits(db, account, changes);
    if (json_get(changes, "private")) {
        db_exec(db, "UPDATE clusters SET private = ? WHERE id = ?",
                (int)json_bool(changes, "private"), id);
        privacy_enforce(db);
    }
    return !json_get(changes, "members") || set_members(db, id, json_get(changes, "members"), err);
}

bool cluster_delete(struct db *db, const char *id, struct error *err)
{
    const char *mission =
        db_text(db, "SELECT id FROM missions WHERE outcome IS NULL AND +cluster_id = ?", id);

    if (mission)
        return fail(err, ERR_CONFLICT,
                    "Mission %s is working in cluster \"%s\". Wait for it, or cancel it.", mission,
                    id);
    meta_set_int(db, was_private_key(id),
                 db_int(db, "SELECT private FROM clusters WHERE id = ?", id));
    db_exec(db, "DELETE FROM clusters WHERE id = ?", id);
    return true;
}
