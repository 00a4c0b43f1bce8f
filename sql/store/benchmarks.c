#include "sql/store/benchmarks.h"

#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/rates.h"

#define RESULT "SELECT id, test_id, created_at AS \"created_at:time\", result AS \"result:json\""

/* No real row has a negative id. */
#define STAND_IN (-1)
#define CALL_TOKENS ((int64_t)1000)

static json_t *flatten(json_t *row)
{
    if (row) {
        json_merge(row, json_get(row, "result"));
        (void)json_object_del(row, "result");
    }
    return row;
}

json_t *benchmark_add(struct db *db, const json_t *result, int64_t created_at)
{
    static const char *const members[] = {
        "name",    "category", "source",     "mean_ms",   "p50_ms",       "p95_ms", "p99_ms",
        "samples", "failures", "per_second", "target_ms", "target_value", "status", "metadata"};
    const char *id = text_or(json_str(result, "id"), secret_uuid());
    const char *test_id = json_str(result, "test_id");
    json_t *kept = json_object();

    for (size_t i = 0; i < COUNT(members); i++)
        PUT(kept, members[i], json_get(result, members[i]));
    if (!db_exec(db,
                 "INSERT INTO benchmarks (id, test_id, created_at, result) VALUES (?, ?, ?, ?)"
                 " ON CONFLICT (id) DO NOTHING",
                 id, test_id, created_at, kept))
        return NULL;
    db_exec(db,
            "DELETE FROM benchmarks WHERE test_id = ?1 AND number <= (SELECT number FROM benchmarks"
            " WHERE test_id = ?1 ORDER BY number DESC LIMIT 1 OFFSET ?2)",
            test_id, MOST_RESULTS_OF_A_TEST);
    db_exec(db,
            "DELETE FROM benchmarks WHERE number <="
            " (SELECT number FROM benchmarks ORDER BY number DESC LIMIT 1 OFFSET ?)",
            MOST_RESULTS);
    return flatten(db_row(db, RESULT " FROM benchmarks WHERE id = ?", id));
}

json_t *benchmarks_list(struct db *db, const char *test_id, int64_t most)
{
    json_t *rows = db_rows(db,
                           RESULT " FROM benchmarks WHERE ?1 IS NULL OR test_id = ?1"
                                  " ORDER BY created_at DESC, number DESC LIMIT ?2",
                           test_id, most);

    EACH (row, rows)
        flatten(row);
    return rows;
}

int64_t benchmark_read_time(struct db *db, const char *text)
{
    return db_int(db,
                  "SELECT CAST(round((julianday(?1) - 2440587.5) * 86400000) AS INTEGER)"
                  " WHERE ?1 LIKE '____-__-__T__:__:__%'",
                  text);
}

json_t *benchmark_under_way(struct db *db)
{
    return db_row(db,
                  "SELECT json_extract(input, '$.test_id') AS test_id,"
                  " coalesce(json_extract(progress, '$.done'), 0) AS done"
                  " FROM errands WHERE ended_at IS NULL AND kind = ?",
                  ERRAND_BENCHMARK);
}

bool benchmark_time_commit(struct db *db, const char *errand, int64_t *micros, struct error *err)
{
    int64_t began = clock_steady_micros();

    db_begin(db);
    db_exec(db, "UPDATE errands SET reports = reports + 1 WHERE id = ?", errand);

    bool committed = db_commit(db, err);
    *micros = clock_steady_micros() - began;
    return committed;
}

/* A place belongs to a live run, which needs all of these. */
static void add_stand_in_run(struct db *db)
{
    db_exec(db, "INSERT INTO accounts (id) VALUES (?)", STAND_IN);
    db_exec(db,
            "INSERT INTO missions (number, id, agent_id, cluster_id, account, cluster_account,"
            " trace_id, created_at, options) VALUES (?1, '', '', '', ?1, ?1, '', 0, '{}')",
            STAND_IN);
    db_exec(db,
            "INSERT INTO runs (id, mission, depth, agent_id, agent_name, ephemeral, payer_id,"
            " payer_account, account, created_at, profile, task)"
            " VALUES (?1, ?1, 0, '', '', 1, '', ?1, ?1, 0, '{}', '')",
            STAND_IN);
    db_exec(db, "INSERT INTO live (run, mission, payer_id) VALUES (?1, ?1, '')", STAND_IN);
}

bool benchmark_time_rate_limit(struct db *db, int64_t *micros, struct error *err)
{
    const json_t *limits = OBJECT(KV("rpm", 10), KV("rpd", 10), KV("tpm", 10 * CALL_TOKENS),
                                  KV("tpd", 10 * CALL_TOKENS), KV("concurrency", 10));
    const json_t *gates = rates_gates("", "benchmark", limits, NULL, 0); /* no provider's id */
    bool is_news = false;

    db_begin(db);
    add_stand_in_run(db);

    int64_t began = clock_steady_micros();
    const char *why = rates_take(db, STAND_IN, gates, CALL_TOKENS, &is_news);
    rates_settle(db, STAND_IN, CALL_TOKENS, clock_now());
    *micros = clock_steady_micros() - began;

    db_rollback(db);
    return db_check(db, err) && (!why || fail(err, ERR_INTERNAL, "It got no place: %s.", why));
}
