#include "sql/store/proposals.h"

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/acting.h"

#define MOST_PENDING 20
#define DECIDED_SKILLS_KEPT 200

#define PROPOSAL                                                                                   \
    "SELECT id, type, name, description, payload AS \"payload:json\", mission_id, agent_id,"       \
    " status, created_at AS \"created_at:time\", decided_at AS \"decided_at:time\" FROM proposals"

#define WITHIN_REACH                                                                               \
    " WHERE " IN_REACH("(SELECT cluster_id FROM missions m WHERE m.id = mission_id)")

json_t *proposals_list(struct db *db, const char *status, int64_t most)
{
    return status
               ? db_rows(db, PROPOSAL WITHIN_REACH " AND status = ? ORDER BY number DESC LIMIT ?",
                         status, most)
               : db_rows(db, PROPOSAL WITHIN_REACH " ORDER BY number DESC LIMIT ?", most);
}

json_t *proposal_get(struct db *db, const char *id)
{
    return db_row(db, PROPOSAL " WHERE id = ?", id);
}

json_t *proposal_pending(struct db *db, const char *type, const char *name)
{
    return db_row(db, PROPOSAL " WHERE type = ? AND name = ? AND status = 'pending'", type, name);
}

bool proposal_was_made(struct db *db, const char *type, const char *name)
{
    return db_int(db, "SELECT 1 FROM proposals WHERE type = ? AND name = ?", type, name);
}

bool proposals_have_room(struct db *db, const char *type)
{
    return db_int(db, "SELECT count(*) FROM proposals WHERE status = 'pending' AND type = ?",
                  type) < MOST_PENDING;
}

void proposal_add(struct db *db, const struct run *run, const char *type, const char *name,
                  const char *description, const json_t *payload)
{
    db_exec(db,
            "INSERT INTO proposals (id, type, name, description, payload, mission_id, agent_id,"
            " created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            secret_uuid(), type, name, description, payload, run->mission_id, run->payer_id,
            clock_now());

    /* A specialist's stays, since it is what stops the same role from being proposed again. */
    if (text_is(type, PROPOSAL_SKILL))
        db_exec(db,
                "DELETE FROM proposals WHERE number IN (SELECT number FROM proposals WHERE type = ?"
                " AND status <> 'pending' ORDER BY number DESC LIMIT -1 OFFSET ?)",
                type, DECIDED_SKILLS_KEPT);
}

void proposal_close(struct db *db, const char *id, const char *status)
{
    db_exec(db, "UPDATE proposals SET status = ?, decided_at = ? WHERE id = ?", status, clock_now(),
            id);
}
