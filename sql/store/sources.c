#include "sql/store/sources.h"

#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/sources.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/agents.h"
#include "sql/store/clusters.h"
#include "sql/store/errands.h"
#include "sql/store/passages.h"
#include "sql/store/source_files.h"

#define MOST_AT_ONCE 3
#define CONNECTORS "connector_configs"

#define UNDER_WAY "EXISTS (SELECT 1 FROM errands e WHERE e.id = errand AND ended_at IS NULL)"
#define SOURCES                                                                                    \
    "SELECT number, id, scope, nullif(owner, '') AS owner, type, uri,"                             \
    " created_at AS \"created_at:time\", last_sync_at AS \"last_sync_at:time\", checked_at,"       \
    " error, checked_at = 0 OR " UNDER_WAY " AS \"syncing:bool\" FROM sources WHERE NOT removed"
#define REMOVE "UPDATE sources SET removed = 1, checked_at = 0 WHERE NOT removed"

json_t *source_get(struct db *db, const char *id)
{
    return db_row(db, SOURCES " AND id = ?", id);
}

json_t *source_of_errand(struct db *db, const char *errand)
{
    return db_row(db, SOURCES " AND errand = ?", errand);
}

json_t *sources_list(struct db *db, const char *scope, const char *owner)
{
    return db_rows(db,
                   SOURCES
                   " AND (?1 IS NULL OR scope = ?1) AND (?2 IS NULL OR owner = ?2)"
                   " AND " IN_REACH("iif(scope = 'cluster', owner, NULL)") " ORDER BY number",
                   scope, owner);
}

static const char *find(struct db *db, const char *scope, const char *owner, const char *type,
                        const char *uri)
{
    return db_text(db,
                   "SELECT id FROM sources WHERE NOT removed AND scope = ? AND owner = ?"
                   " AND type = ? AND uri = ?",
                   scope, owner, type, uri);
}

static const char *find_or_insert(struct db *db, const char *scope, const char *owner,
                                  const char *type, const char *uri)
{
    db_exec(db,
            "INSERT OR IGNORE INTO sources (scope, owner, type, uri, created_at)"
            " VALUES (?, ?, ?, ?, ?)",
            scope, owner, type, uri, clock_now());
    return find(db, scope, owner, type, uri);
}

/* The parts of an agent's config that may have connector_configs. */
static json_t *holders_in(const json_t *config)
{
    json_t *holders = json_array();

    PUSH(holders, config);
    EACH (slot, json_get(config, "slots"))
        PUSH(holders, slot);
    return holders;
}

json_t *connectors_of(const json_t *config)
{
    json_t *all = json_array();

    EACH (holder, holders_in(config))
        EACH (connector, json_get(holder, CONNECTORS))
            PUSH(all, connector);
    return all;
}

void sources_follow_agent(struct db *db, const char *agent, const json_t *config)
{
    json_t *kept = json_array();

    EACH (connector, connectors_of(config)) {
        const char *id = connector_index < MOST_SOURCES
                             ? find_or_insert(db, SCOPE_AGENT, agent, json_str(connector, "type"),
                                              json_str(connector, "uri"))
                             : NULL;
        if (id)
            PUSH(kept, id);
    }
    db_exec(db,
            REMOVE " AND scope = '" SCOPE_AGENT "' AND owner = ?"
                   " AND id NOT IN (SELECT value FROM json_each(?))",
            agent, kept);
}

static void connect_agent(struct db *db, const char *id, const char *type, const char *uri)
{
    json_t *agent = agent_get(db, id);
    json_t *config = json_get(agent, "config");

    if (!json_get(config, CONNECTORS))
        PUT(config, CONNECTORS, json_array());
    PUSH(json_get(config, CONNECTORS), OBJECT(KV("type", type), KV("uri", uri)));
    (void)agent_save(db, agent);
}

static void disconnect_agent(struct db *db, const char *id, const char *type, const char *uri)
{
    json_t *agent = agent_get(db, id);

    EACH (holder, holders_in(json_get(agent, "config"))) {
        json_t *others = json_array();

        EACH (connector, json_get(holder, CONNECTORS))
            if (!text_is(json_str(connector, "type"), type) ||
                !text_is(json_str(connector, "uri"), uri))
                PUSH(others, connector);
        if (json_get(holder, CONNECTORS))
            PUT(holder, CONNECTORS, others);
    }
    if (agent)
        (void)agent_save(db, agent);
}

/* A cluster's memory is its own origin, so it would forget that the other's text is private. */
const char *source_refusal(struct db *db, const char *scope, const char *owner, const char *origin)
{
    if (!origin || !text_is(scope, SCOPE_CLUSTER) || text_is(origin, owner) ||
        (!db_int(db, "SELECT 1 FROM clusters WHERE id = ?", origin) &&
         !cluster_left_private(db, origin)))
        return NULL;
    return strf("It is in the workspace of %s, and a cluster's source cannot read another "
                "cluster's files. Add it for an agent, or for everyone.",
                origin);
}

static bool check_owner(struct db *db, const char *scope, const char *owner, struct error *err)
{
    if (text_is(scope, SCOPE_GLOBAL))
        return !owner || fail_field(err, "/owner",
                                    "A source for everyone has no owner. Leave it out, or set "
                                    "\"scope\" to agent or cluster.");
    if (!text_is(scope, SCOPE_AGENT) && !text_is(scope, SCOPE_CLUSTER))
        return fail_field(err, "/scope", "\"scope\" must be global, cluster or agent.");
    if (!owner)
        return fail_field(err, "/owner", "Say which %s it is for.", scope);
    return (text_is(scope, SCOPE_AGENT) ? agent_get(db, owner) : cluster_get(db, owner)) ||
           fail_field(err, "/owner", "There is no %s \"%s\".", scope, text_clip(owner, 200));
}

const char *source_add(struct db *db, const char *scope, const char *owner, const char *type,
                       const char *uri, struct error *err)
{
    struct source_place place;
    struct source_place other;
    struct error ignored;

    if (!check_owner(db, scope, owner, err) || !source_locate(type, uri, &place, err))
        return NULL;

    const char *refusal = source_refusal(db, scope, owner, place.cluster);
    if (refusal) {
        fail_field(err, "/uri", "%s", refusal);
        return NULL;
    }

    const json_t *owned = sources_list(db, scope, owner);
    EACH (source, owned)
        if (source_locate(json_str(source, "type"), json_str(source, "uri"), &other, &ignored) &&
            text_is(other.path, place.path))
            return json_str(source, "id");
    if (json_array_size(owned) >= MOST_SOURCES) {
        fail(err, ERR_CONFLICT,
             "The limit is %d sources for each owner. Remove one, or add a folder that holds "
             "several.",
             MOST_SOURCES);
        return NULL;
    }
    if (text_is(scope, SCOPE_AGENT))
        connect_agent(db, owner, type, uri);
    return find_or_insert(db, scope, text_or(owner, ""), type, uri);
}

void source_remove(struct db *db, const json_t *source)
{
    db_exec(db, REMOVE " AND id = ?", json_str(source, "id"));
    if (text_is(json_str(source, "scope"), SCOPE_AGENT))
        disconnect_agent(db, json_str(source, "owner"), json_str(source, "type"),
                         json_str(source, "uri"));
}

void source_ask_sync(struct db *db, const char *id)
{
    db_exec(db, "UPDATE sources SET checked_at = 0, retry = 1 WHERE id = ?", id);
}

static void start_sync(struct db *db, const json_t *source)
{
    struct error err;

    if (errands_count_unfinished(db, ERRAND_SOURCE) < MOST_AT_ONCE)
        db_exec(db, "UPDATE sources SET errand = ?, checked_at = ?, retry = 0 WHERE number = ?",
                errand_add(db, ERRAND_SOURCE, source, NULL, &err), clock_now(),
                json_int(source, "number"));
}

static void sweep(struct db *db, int64_t number)
{
    errand_cancel(db, db_text(db, "SELECT errand FROM sources WHERE number = ?", number));
    if (!source_files_sweep(db, number))
        db_exec(db, "DELETE FROM sources WHERE number = ?", number);
}

bool sources_attend(struct db *db)
{
    int64_t due = max64(clock_now() - setting_int(SET_SME_SYNC_INTERVAL) * MINUTE, 0);
    bool swept = false;

    EACH (source, db_rows(db,
                          "SELECT number, type, uri, retry, removed FROM sources"
                          " WHERE checked_at <= ? AND (removed OR NOT " UNDER_WAY ")"
                          " ORDER BY removed DESC, checked_at LIMIT ?",
                          due, MOST_AT_ONCE)) {
        if (!json_int(source, "removed")) {
            start_sync(db, source);
        } else if (!swept) {
            sweep(db, json_int(source, "number"));
            swept = true;
        }
    }
    return swept;
}

const char *source_home(struct db *db, const json_t *source)
{
    if (!text_is(json_str(source, "scope"), SCOPE_AGENT))
        return NULL;
    return db_text(db,
                   "SELECT c.id FROM members JOIN clusters c ON c.id = cluster_id"
                   " WHERE agent_id = ? AND private ORDER BY c.rowid",
                   json_str(source, "owner"));
}

void source_end_sync(struct db *db, const char *errand, const char *error)
{
    db_exec(db,
            "UPDATE source_files SET stage = 'waiting' WHERE stage = 'reading'"
            " AND source = (SELECT number FROM sources WHERE errand = ?)",
            errand);
    db_exec(db,
            "UPDATE sources SET checked_at = iif(checked_at, ?1, 0),"
            " last_sync_at = iif(?2 IS NULL, ?1, last_sync_at),"
            " error = coalesce(?2, (SELECT path || ': ' || detail FROM source_files"
            "                       WHERE source = number AND blocked)) WHERE errand = ?3",
            clock_now(), error, errand);
}
