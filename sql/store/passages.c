#include "sql/store/passages.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/sha.h"
#include "lib/text.h"
#include "lib/vectors.h"
#include "sql/acting.h"
#include "sql/store/agents.h"

#define MOST_SWEPT 50

#define PASSAGES                                                                                   \
    "SELECT p.id, s.id AS scope_id, s.kind AS scope, nullif(owner, '') AS owner,"                  \
    " nullif(origin, '') AS origin,"                                                               \
    " private AS \"private:bool\", document, file, place, mission AS mission_id,"                  \
    " untrusted AS \"untrusted:bool\", created_at, text"                                           \
    " FROM open_scopes s JOIN passages p ON p.scope = s.id"

const char *memory_origin(struct db *db, const struct memory_scope *scope)
{
    if (text_is(scope->kind, SCOPE_CLUSTER))
        return scope->owner;
    if (scope->origin || !text_is(scope->kind, SCOPE_AGENT))
        return scope->origin;
    return agent_cluster(db, scope->owner);
}

static int64_t scope_id(struct db *db, const struct memory_scope *scope)
{
    const char *owner = text_or(scope->owner, "");
    const char *origin = text_or(memory_origin(db, scope), "");
    int given = text_is(scope->kind, SCOPE_AGENT) && !scope->origin;
    int64_t id = db_int(db,
                        "SELECT id FROM memory_scopes WHERE kind = ? AND owner = ? AND origin = ?"
                        " AND given = ? AND NOT retired",
                        scope->kind, owner, origin, given);

    return id ? id
              : db_insert(db,
                          "INSERT INTO memory_scopes (kind, owner, origin, given)"
                          " VALUES (?, ?, ?, ?)",
                          scope->kind, owner, origin, given);
}

static int64_t hash_of(const char *text)
{
    unsigned char digest[SHA256_BYTES];
    int64_t hash = 0;

    sha256(digest, text, strlen(text), "", 0);
    memcpy(&hash, digest, sizeof hash);
    return hash;
}

int64_t passage_put(struct db *db, const struct passage *passage)
{
    int64_t scope = scope_id(db, &passage->scope);
    int64_t hash = hash_of(passage->text);
    int64_t id = passage->document
                     ? db_int(db,
                              "SELECT id FROM passages WHERE document = ? AND hash = ?"
                              " AND +scope = ? AND text = ?",
                              passage->document, hash, scope, passage->text)
                     : db_int(db,
                              "SELECT id FROM passages WHERE document IS NULL AND scope = ?"
                              " AND hash = ? AND text = ?",
                              scope, hash, passage->text);

    if (!id)
        return db_insert(db,
                         "INSERT INTO passages (scope, hash, document, untrusted, created_at,"
                         " mission, file, place, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                         scope, hash, db_int_if(passage->document, passage->document),
                         passage->untrusted, clock_now(), passage->mission, passage->file,
                         passage->place, passage->text);
    db_exec(db,
            "UPDATE passages SET file = ?1, place = ?2"
            " WHERE id = ?3 AND (file IS NOT ?1 OR place IS NOT ?2)",
            passage->file, passage->place, id);
    return id;
}

json_t *passage_get(struct db *db, int64_t id)
{
    return db_row(db, PASSAGES " WHERE p.id = ?", id);
}

void passage_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM passages WHERE id = ?", id);
}

json_t *passages_of_document(struct db *db, int64_t document)
{
    return db_column(db, "SELECT id FROM passages WHERE document = ?", document);
}

json_t *passages_noted(struct db *db, const char *kind, const char *owner, int64_t most)
{
    return db_rows(db,
                   PASSAGES " WHERE kind = ? AND owner = ? AND document IS NULL"
                            " ORDER BY p.id DESC LIMIT ?",
                   kind, text_or(owner, ""), most);
}

void passages_retire(struct db *db, const char *kind, const char *owner)
{
    db_exec(db, "UPDATE memory_scopes SET retired = 1 WHERE kind = ? AND owner = ? AND NOT retired",
            kind, text_or(owner, ""));
}

bool passages_sweep(struct db *db)
{
    int64_t scope = db_int(db, "SELECT id FROM memory_scopes WHERE retired");

    if (scope && db_exec(db,
                         "DELETE FROM passages WHERE id IN"
                         " (SELECT id FROM passages WHERE scope = ? LIMIT ?)",
                         scope, MOST_SWEPT) < MOST_SWEPT)
        db_exec(db, "DELETE FROM memory_scopes WHERE id = ?", scope);
    return scope != 0;
}

json_t *passages_to_embed(struct db *db, int64_t space, bool embedder_is_local,
                          const json_t *passed_over, int64_t most, size_t bytes)
{
    /* The newest scope first, so that a running mission's does not wait for a large folder. */
    return db_page(db, bytes,
                   PASSAGES
                   " WHERE space < ?1 AND s.id = (SELECT id FROM open_scopes o"
                   " WHERE (?2 OR NOT private) AND o.id NOT IN (SELECT value FROM json_each(?4))"
                   " AND EXISTS (SELECT 1 FROM passages"
                   " WHERE scope = o.id AND space < ?1) ORDER BY id DESC) LIMIT ?3",
                   space, embedder_is_local, most, passed_over);
}

void passage_set_vector(struct db *db, int64_t id, int64_t space, const float *vector,
                        size_t dimensions)
{
    size_t bytes = dimensions * sizeof *vector;
    float *unit = vector && dimensions <= MOST_DIMENSIONS
                      ? memcpy(scope_alloc_raw(bytes), vector, bytes)
                      : NULL;

    if (!db_exec(db, "UPDATE passages SET space = ?1 WHERE id = ?2 AND space <= ?1", space, id))
        return;
    db_exec(db, "DELETE FROM vectors WHERE passage = ?", id);
    if (unit && vector_normalise(unit, dimensions))
        db_exec(db,
                "INSERT INTO vectors (passage, scope, space, floats)"
                " SELECT id, scope, space, ? FROM passages WHERE id = ?",
                db_arg_bytes(unit, bytes), id);
}

json_t *passages_census(struct db *db, int64_t space, bool embedder_is_local)
{
    return db_row(db,
                  "SELECT count(*) AS passages, count(*) FILTER (WHERE space = ?1 AND space > 0)"
                  " AS embedded, count(*) FILTER (WHERE space < ?1 AND private AND NOT ?2)"
                  " AS kept_private FROM open_scopes s JOIN passages p ON p.scope = s.id",
                  space, embedder_is_local);
}

/* What people have given to the whole mesh or engine, or to an agent that is in no cluster. */
#define FOR_EVERYBODY                                                                              \
    "origin GLOB 'node:*' OR origin = '' AND (kind = '" SCOPE_GLOBAL "' OR kind = '" SCOPE_AGENT   \
    "' AND " AGENT_IN_REACH("owner") ")"

#define HOLDING_AND_NARROWED                                                                       \
    " (?1 IS NULL OR kind = ?1) AND (?2 IS NULL OR owner = ?2)"                                    \
    " AND (" FOR_EVERYBODY " OR " IN_REACH(                                                        \
        "origin") ")"                                                                              \
                  " AND EXISTS (SELECT 1 FROM passages WHERE scope = s.id) ORDER BY s.id"

static json_t *scopes_in(struct db *db, const struct memory_reach *reach)
{
    if (reach->everything)
        return db_column(db, "SELECT id FROM open_scopes s WHERE" HOLDING_AND_NARROWED,
                         reach->only_kind, reach->only_owner);
    return db_column(db,
                     "SELECT s.id FROM (VALUES ('" SCOPE_GLOBAL "', ''), ('" SCOPE_AGENT "', ?3),"
                     " ('" SCOPE_CLUSTER "', ?4), ('" SCOPE_MISSION "', ?5))"
                     " CROSS JOIN open_scopes s ON kind = column1 AND owner = column2"
                     " WHERE (NOT private OR origin = ?4) AND NOT (?6 AND kind = '" SCOPE_GLOBAL
                     "')"
                     " AND" HOLDING_AND_NARROWED,
                     reach->only_kind, reach->only_owner, reach->agent, reach->cluster,
                     reach->mission, reach->global == GLOBAL_NONE);
}

json_t *memory_scopes_in(struct db *db, const struct memory_reach *reach)
{
    struct acting before = db_act(db, (struct acting){.reach = reach->clusters});
    json_t *scopes = scopes_in(db, reach);

    (void)db_act(db, before);
    return scopes;
}

/* With every part of a long note. */
static json_t *shared_passages(struct db *db, const json_t *scopes)
{
    return db_column(db,
                     "SELECT p.id FROM (SELECT passage AS id FROM mesh_notes WHERE text IS NOT NULL"
                     "  UNION SELECT part.id FROM mesh_notes n"
                     "  CROSS JOIN long_notes l ON l.head = n.passage"
                     "  CROSS JOIN passages part ON part.document = -l.id"
                     "  WHERE n.text IS NOT NULL) shared"
                     " CROSS JOIN passages p INDEXED BY passages_scope ON p.id = shared.id"
                     " WHERE +p.scope IN (SELECT value FROM json_each(?)) ORDER BY p.id",
                     scopes);
}

struct memory_bounds memory_bounds_of(struct db *db, const struct memory_reach *reach)
{
    struct memory_reach whole = *reach;
    bool only_shared = reach->global == GLOBAL_SHARED;

    whole.global = only_shared ? GLOBAL_NONE : reach->global;
    return (struct memory_bounds){
        memory_scopes_in(db, &whole),
        only_shared ? shared_passages(db, memory_scopes_in(db, reach)) : json_array(),
        reach->hidden_mission
            ? db_column(db, "SELECT id FROM passages WHERE mission = ? ORDER BY id",
                        reach->hidden_mission)
            : json_array()};
}
