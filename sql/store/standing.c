#include "sql/store/standing.h"

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/tools.h"
#include "sql/store/audit.h"

const char *standing_find(struct db *db, int64_t mission, const char *tool)
{
    return db_text(db, "SELECT id FROM standing WHERE mission = ? AND tool = ?", mission, tool);
}

const char *standing_grant(struct db *db, int64_t mission, const char *tool, const char *by,
                           const json_t *grounds)
{
    const char *name = tool_find(tool) ? tool_find(tool)->name : tool;
    const char *id = standing_find(db, mission, name);

    if (id)
        return id;
    id = secret_uuid();
    db_exec(db, "INSERT INTO standing VALUES (?, ?, ?, ?, ?)", mission, name, id, by, clock_now());

    const char *mission_id = db_text(db, "SELECT id FROM missions WHERE number = ?", mission);
    json_t *entry = OBJECT(KV("standing", id), KV("mission_id", mission_id), KV("tool", name));
    audit_add(db, AUDIT_CHANGE, by, "standing approval", json_merge(entry, grounds));
    return id;
}

const char *standing_giver(struct db *db, const char *id)
{
    return db_text(db, "SELECT granted_by FROM standing WHERE id = ?", id);
}
