#include "sql/store/comparison.h"

#include <inttypes.h>

#include "lib/text.h"
#include "sql/store/receipts.h"

#define IS(kind) " record GLOB '{\"kind\":\"" kind "\"*' "
#define OWN " FROM journal WHERE mission = ?1 AND record ->> 'inherited' IS NULL AND"

static const char *const sides[] = {"left", "right"};

/* clang-format off */
static json_t *figures_of(struct db *db, int64_t mission)
{
    return db_row(
        db,
        "SELECT count(*) AS turns, count(record ->> 'inherited') AS inherited_turns,"
        " (SELECT json_group_array(DISTINCT record ->> 'model')" OWN IS("model_call") ")"
        "  AS \"models:json\","
        " (SELECT json_group_object(name, calls) FROM (SELECT record ->> 'name' AS name,"
        "  count(*) AS calls" OWN IS("tool_result") "GROUP BY 1)) AS \"tools:json\","
        " (SELECT count(*)" OWN IS("tool_result") "AND record ->> 'failed') AS failed_calls"
        " FROM journal WHERE mission = ?1 AND" IS("model_reply"),
        mission);
}

/* The ids of calls are the provider's, and say nothing. */
static json_t *replies_of(struct db *db, int64_t run)
{
    return db_column(db,
                     "SELECT json_array(record ->> 'text', (SELECT json_group_array(json_array("
                     " value ->> 'name', value ->> 'arguments')) FROM json_each(record, '$.calls')))"
                     " FROM journal WHERE run = ? AND" IS("model_reply") "ORDER BY seq",
                     run);
}

static json_t *runs_of(struct db *db, int64_t mission)
{
    return db_rows(db,
                   "SELECT r.id, r.parent, depth, coalesce(outcome, state) AS status,"
                   " coalesce(step_label, agent_name) AS name,"
                   " coalesce('step ' || step_label, 'agent ' || agent_id) AS part,"
                   " (SELECT count(*) FROM journal WHERE run = r.id AND" IS("model_reply") ") AS turns"
                   " FROM runs r LEFT JOIN live ON run = r.id WHERE r.mission = ? ORDER BY r.id",
                   mission);
}
/* clang-format on */

static int64_t same_turns(struct db *db, int64_t left, int64_t right)
{
    size_t same = 0;
    SCOPE;
    const json_t *ours = replies_of(db, left), *theirs = replies_of(db, right);

    while (json_equal(json_array_get(ours, same), json_array_get(theirs, same)))
        same++;
    return (int64_t)same;
}

/* A run's place in its tree, which is the same for its twin: the pair that its parent is in, its
 * part, and how many such came before it. */
static void add_runs(struct db *db, json_t *pairs, int64_t mission, const char *side)
{
    json_t *numbers = json_object(), *seen = json_object();

    EACH (run, runs_of(db, mission)) {
        const char *kin = json_get(run, "parent")
                              ? strf("%" PRId64 " %s",
                                     json_int(numbers, strf("%" PRId64, json_int(run, "parent"))),
                                     json_str(run, "part"))
                              : "root";
        const char *place = strf("%" PRId64 " %s", json_int(seen, kin), kin);

        PUT(seen, kin, json_int(seen, kin) + 1);
        if (!json_get(pairs, place))
            PUT(pairs, place,
                OBJECT(KV("number", (int64_t)json_object_size(pairs)),
                       KV("name", json_get(run, "name")), KV("depth", json_get(run, "depth")),
                       KV("left", json_null()), KV("right", json_null())));

        json_t *pair = json_get(pairs, place);
        PUT(numbers, strf("%" PRId64, json_int(run, "id")), json_get(pair, "number"));
        PUT(pair, side,
            OBJECT(KV("id", json_get(run, "id")), KV("status", json_get(run, "status")),
                   KV("turns", json_get(run, "turns"))));
    }
}

static void add_files(struct db *db, json_t *files, int64_t mission, const char *side)
{
    EACH (file, receipt_deliverables(receipt_of(db, mission, 0))) {
        const char *path = json_str(file, "path");

        if (!json_get(files, path))
            PUT(files, path,
                OBJECT(KV("path", path), KV("left", json_null()), KV("right", json_null())));
        PUT(json_get(files, path), side,
            OBJECT(KV("sha256", json_get(file, "sha256")), KV("bytes", json_get(file, "bytes")),
                   KV("inherited", json_bool(file, "inherited"))));
    }
}

static json_t *are_same(const json_t *left, const json_t *right)
{
    if (!left || !right)
        return json_false();
    if (!json_get(left, "sha256") || !json_get(right, "sha256"))
        return json_null();
    return json_boolean(json_equal(json_get(left, "sha256"), json_get(right, "sha256")));
}

json_t *comparison_of(struct db *db, int64_t left, int64_t right)
{
    const int64_t missions[] = {left, right};
    json_t *comparison = json_object(), *pairs = json_object(), *files = json_object();

    for (size_t i = 0; i < COUNT(sides); i++) {
        PUT(comparison, sides[i], figures_of(db, missions[i]));
        add_runs(db, pairs, missions[i], sides[i]);
        add_files(db, files, missions[i], sides[i]);
    }
    EACH (pair, json_values(pairs)) {
        int64_t same = same_turns(db, json_int(json_get(pair, "left"), "id"),
                                  json_int(json_get(pair, "right"), "id"));

        PUT(pair, "same_turns", same);
        (void)json_object_del(pair, "number");
    }
    EACH (file, json_values(files))
        PUT(file, "same", are_same(json_get(file, "left"), json_get(file, "right")));
    return json_merge(comparison,
                      OBJECT(KV("runs", json_values(pairs)), KV("files", json_values(files))));
}
