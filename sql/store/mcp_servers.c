#include "sql/store/mcp_servers.h"

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/errands.h"
#include "sql/store/toolbox.h"

/* No more than can have an errand each. */
#define MOST_SERVERS 32

#define ROW                                                                                        \
    "SELECT id, name, config AS \"config:json\", disabled AS \"disabled:bool\", revision,"         \
    " listing, failing AS \"failing:bool\", last_error, failed_at AS \"failed_at:time\","          \
    " listed_at AS \"listed_at:time\", protocol FROM mcp_servers"
#define HOLDS_KEYS                                                                                 \
    "(json_extract(config, '$.env') <> '{}' OR json_extract(config, '$.headers') <> '{}')"
#define NEEDS_KEYS "json_array_length(config, '$.needs') > 0"

json_t *mcp_servers_list(struct db *db)
{
    return db_rows(db, ROW " ORDER BY id");
}

json_t *mcp_server_get(struct db *db, const char *id)
{
    return db_row(db, ROW " WHERE id = ?", id);
}

json_t *mcp_server_tools(struct db *db, const char *id)
{
    return db_rows(db,
                   "SELECT name, json_extract(row, '$.description') AS description"
                   " FROM added_tools WHERE source = ? AND owner = ? ORDER BY name",
                   TOOL_MCP, id);
}

static void stop_listing(struct db *db, const char *id)
{
    errand_cancel(db, db_text(db, "SELECT listing FROM mcp_servers WHERE id = ?", id));
    mcp_server_end_listing(db, id, false);
}

static void stop(struct db *db, const char *id)
{
    stop_listing(db, id);
    db_exec(db, "UPDATE mcp_servers SET revision = ?, protocol = NULL WHERE id = ?", secret_uuid(),
            id);
    db_alert_workers(db);
}

bool mcp_server_list_tools(struct db *db, const char *id, const json_t *input, struct error *err)
{
    stop_listing(db, id);

    const char *errand =
        errand_add(db, ERRAND_MCP_TOOLS, json_merge(OBJECT(KV("server", id)), input), NULL, err);
    db_exec(db, "UPDATE mcp_servers SET listing = ? WHERE id = ?", errand, id);
    return errand != NULL;
}

void mcp_server_end_listing(struct db *db, const char *id, bool listed)
{
    db_exec(
        db,
        "UPDATE mcp_servers SET listing = NULL, listed_at = coalesce(?, listed_at) WHERE id = ?",
        db_int_if(listed, clock_now()), id);
}

bool mcp_server_restart(struct db *db, const char *id, struct error *err)
{
    stop(db, id);
    return json_bool(mcp_server_get(db, id), "disabled") ||
           mcp_server_list_tools(db, id, NULL, err);
}

static void forget(struct db *db, const char *id)
{
    stop(db, id);
    db_exec(db, "DELETE FROM mcp_servers WHERE id = ?", id);
}

bool mcp_server_remove(struct db *db, const char *id, struct error *err)
{
    forget(db, id);
    return toolbox_replace(db, TOOL_MCP, id, NULL, err);
}

bool mcp_server_put(struct db *db, const json_t *server, struct error *err)
{
    const char *id = json_str(server, "id");
    const char *name = json_str(server, "name");
    const char *other = json_str(mcp_server_get(db, id), "name");

    if (other && !text_is(other, name))
        return fail(err, ERR_CONFLICT,
                    "The tools of \"%s\" would be named as those of \"%s\" are. Rename one.", name,
                    other);
    if (!other && db_int(db, "SELECT count(*) FROM mcp_servers") >= MOST_SERVERS)
        return fail(err, ERR_CONFLICT, "There can be at most %d MCP servers.", MOST_SERVERS);

    /* Its tools stay until they are listed again, or a run that began meanwhile would have none. */
    if (json_bool(server, "disabled") && !toolbox_replace(db, TOOL_MCP, id, NULL, err))
        return false;
    forget(db, id);
    db_exec(db, "INSERT INTO mcp_servers (id, name, config, disabled) VALUES (?, ?, ?, ?)", id,
            name, json_get(server, "config"), (int)json_bool(server, "disabled"));
    return mcp_server_restart(db, id, err);
}

bool mcp_server_disable(struct db *db, const char *id, bool disabled, struct error *err)
{
    if (!db_exec(db, "UPDATE mcp_servers SET disabled = ?1 WHERE id = ?2 AND disabled <> ?1",
                 (int)disabled, id))
        return true;
    return toolbox_replace(db, TOOL_MCP, id, NULL, err) && mcp_server_restart(db, id, err);
}

bool mcp_servers_note_secret(struct db *db, const char *name, struct error *err)
{
    EACH (server, mcp_servers_list(db))
        if (json_holds(json_get(json_get(server, "config"), "needs"), name) &&
            !mcp_server_restart(db, json_str(server, "id"), err))
            return false;
    return true;
}

void mcp_server_note_working(struct db *db, const char *id, const char *protocol)
{
    db_exec(db, "UPDATE mcp_servers SET failing = 0, protocol = ? WHERE id = ?", protocol, id);
}

/* The protocol is forgotten, since the failure may be that the server has changed it. */
void mcp_server_note_failure(struct db *db, const char *id, const char *error)
{
    db_exec(db,
            "UPDATE mcp_servers SET failing = 1, last_error = ?, failed_at = ?, protocol = NULL"
            " WHERE id = ?",
            error, clock_now(), id);
}

json_t *mcp_servers_revisions(struct db *db)
{
    return db_value(db, "SELECT json_group_object(id, revision) AS \"all:json\" FROM mcp_servers"
                        " WHERE NOT disabled");
}

json_t *mcp_servers_keyed(struct db *db)
{
    return db_rows(db, "SELECT id, config FROM mcp_servers WHERE " HOLDS_KEYS " OR " NEEDS_KEYS
                       " ORDER BY id");
}

int64_t mcp_servers_erase_keys(struct db *db)
{
    EACH (server, mcp_servers_keyed(db)) {
        stop(db, json_str(server, "id"));
        mcp_server_note_failure(db, json_str(server, "id"),
                                "The vault's reset erased its env, headers and secrets. Edit "
                                "the server to give them again.");
    }
    return db_exec(db, "UPDATE mcp_servers SET config = json_remove(config, '$.env', '$.headers')"
                       " WHERE " HOLDS_KEYS);
}
