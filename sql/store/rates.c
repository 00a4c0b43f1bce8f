#include "sql/store/rates.h"

#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/leases.h"

/* Use is added up in steps, so that a check reads a bounded number of rows. */
static const struct window {
    int64_t span, step;
    const char *requests, *tokens, *words;
} windows[] = {{DAY, 15 * MINUTE, "rpd", "tpd", "a day"},
               {MINUTE, SECOND, "rpm", "tpm", "a minute"}};

json_t *rates_in(const json_t *given)
{
    static const char *const names[] = {"rpm", "tpm", "rpd", "tpd", "concurrency"};
    json_t *limits = json_object();

    for (size_t i = 0; i < COUNT(names); i++)
        if (json_int(given, names[i]) > 0)
            PUT(limits, names[i], json_get(given, names[i]));
    return json_object_size(limits) > 0 ? limits : NULL;
}

static void add_gate(json_t *gates, json_t *limits, const char *name, const char *label)
{
    PUSH(gates, json_merge(limits, OBJECT(KV("name", name), KV("label", label))));
}

json_t *rates_gates(const char *provider, const char *model, const json_t *model_limits,
                    const json_t *slot_limits, int64_t provider_concurrency)
{
    json_t *gates = json_array();
    json_t *of_model = rates_in(model_limits);
    json_t *of_slot = rates_in(slot_limits);
    const char *label = strf("%s at %s", model, provider);

    if (of_model)
        add_gate(gates, of_model, strf("%s\n%s", provider, model), label);
    if (of_slot)
        add_gate(gates, of_slot, strf("%s\n%s\n%s", provider, model, json_text(of_slot)),
                 strf("this slot's use of %s", label));
    if (provider_concurrency > 0)
        add_gate(gates, OBJECT(KV("concurrency", provider_concurrency)), provider, provider);
    return gates;
}

const json_t *rates_model_gate(const json_t *gates)
{
    const json_t *first = json_array_get(gates, 0);

    return first && strchr(json_str(first, "name"), '\n') ? first : NULL;
}

int64_t rates_largest_call(const json_t *gates)
{
    int64_t least = INT64_MAX;

    EACH (gate, gates)
        for (size_t i = 0; i < COUNT(windows); i++)
            if (json_get(gate, windows[i].tokens))
                least = min64(least, json_int(gate, windows[i].tokens));
    return least == INT64_MAX ? 0 : least;
}

static const char *limited(const json_t *gate, const char *limit, const char *unit, const char *per)
{
    int64_t most = json_int(gate, limit);

    return strf("%s is limited to %" PRId64 " %s%s %s", json_str(gate, "label"), most, unit,
                most == 1 ? "" : "s", per);
}

static const char *window_is_full(struct db *db, const json_t *gate, const struct window *window,
                                  const json_t *taken, int64_t tokens)
{
    int64_t most_requests = json_int(gate, window->requests);
    int64_t most_tokens = json_int(gate, window->tokens);

    if (!most_requests && !most_tokens)
        return NULL;

    const json_t *used = db_row(db,
                                "SELECT sum(requests) AS requests, sum(tokens) AS tokens"
                                " FROM rate_used WHERE gate = ? AND span = ? AND ends_at > ?",
                                json_str(gate, "name"), window->span, clock_now());
    if (most_requests && json_int(used, "requests") + json_int(taken, "requests") >= most_requests)
        return limited(gate, window->requests, "request", window->words);

    /* A worst case above the limit would wait for ever, so such a call goes alone instead. */
    if (most_tokens && json_int(used, "tokens") + json_int(taken, "tokens") >
                           most_tokens - min64(tokens, most_tokens))
        return limited(gate, window->tokens, "token", window->words);
    return NULL;
}

const char *rates_window_is_full(struct db *db, const json_t *gate, const json_t *taken,
                                 int64_t tokens)
{
    const char *why = NULL;

    for (size_t i = 0; !why && i < COUNT(windows); i++)
        why = window_is_full(db, gate, &windows[i], taken, tokens);
    return why;
}

const char *rates_day_is_full(struct db *db, const json_t *gate, int64_t tokens)
{
    return window_is_full(db, gate, &windows[0], NULL, tokens);
}

const char *rates_gate_is_full(struct db *db, const json_t *gate, const json_t *taken,
                               int64_t tokens)
{
    const char *why = rates_window_is_full(db, gate, taken, tokens);

    if (!why && json_get(gate, "concurrency") &&
        json_int(taken, "requests") >= json_int(gate, "concurrency"))
        why = limited(gate, "concurrency", "call", "at a time");
    return why;
}

static const char *gate_is_full(struct db *db, const json_t *gate, int64_t tokens)
{
    const json_t *taken = db_row(
        db, "SELECT count(*) AS requests, sum(tokens) AS tokens FROM rate_taken WHERE gate = ?",
        json_str(gate, "name"));

    return rates_gate_is_full(db, gate, taken, tokens);
}

/* Others' requests in flight are as good as counted. Their tokens are not, being worst cases. */
const char *rates_spent_for_today(struct db *db, int64_t run, const json_t *gates, int64_t tokens)
{
    const char *why = NULL;

    EACH (gate, gates) {
        const json_t *taken =
            json_get(gate, windows[0].requests)
                ? db_row(db,
                         "SELECT count(*) AS requests FROM rate_taken WHERE gate = ? AND run <> ?",
                         json_str(gate, "name"), run)
                : NULL;
        why = why ? why : window_is_full(db, gate, &windows[0], taken, tokens);
    }
    return why;
}

struct obstacle {
    const char *gate, *why; /* NULL if there is none */
};

/* `place` is the call's in line: only those with lower ids go before it. */
static struct obstacle find_obstacle(struct db *db, const json_t *gates, int64_t tokens,
                                     int64_t place)
{
    EACH (gate, gates) {
        const char *name = json_str(gate, "name");
        const char *why = gate_is_full(db, gate, tokens);

        if (!why)
            why = db_text(db, "SELECT why FROM rate_queue WHERE gate = ? AND id < ?", name, place);
        if (why)
            return (struct obstacle){name, why};
    }
    return (struct obstacle){0};
}

static void pass(struct db *db, int64_t run, const json_t *gates, int64_t tokens)
{
    EACH (gate, gates)
        db_exec(db, "INSERT INTO rate_taken VALUES (?, ?, ?)", run, json_str(gate, "name"), tokens);
    db_exec(db, "DELETE FROM rate_queue WHERE run = ?", run);
}

const char *rates_take(struct db *db, int64_t run, const json_t *gates, int64_t tokens,
                       bool *is_news)
{
    /* A call that rates_wake let through has had its wait, and swaps that place for this one. */
    bool woken = db_exec(db, "DELETE FROM rate_taken WHERE run = ?", run) > 0;
    const json_t *queued = db_row(db, "SELECT id, why FROM rate_queue WHERE run = ?", run);
    int64_t place = woken ? 0 : queued ? json_int(queued, "id") : INT64_MAX;
    struct obstacle obstacle = find_obstacle(db, gates, tokens, place);

    *is_news = !text_is(obstacle.why, json_str(queued, "why"));
    if (obstacle.why)
        db_exec(db,
                "INSERT INTO rate_queue (run, gate, gates, tokens, why, spent)"
                " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (run)"
                " DO UPDATE SET gate = ?2, gates = ?3, tokens = ?4, why = ?5, spent = ?6",
                run, obstacle.gate, gates, tokens, obstacle.why,
                rates_spent_for_today(db, run, gates, tokens) != NULL);
    else if (queued || json_array_size(gates) > 0)
        pass(db, run, gates, tokens);
    return obstacle.why;
}

void rates_count(struct db *db, const char *gate, int64_t requests, int64_t tokens,
                 int64_t arrived_by)
{
    for (const struct window *window = windows; window < windows + COUNT(windows); window++) {
        db_exec(db, "DELETE FROM rate_used WHERE gate = ? AND span = ? AND ends_at <= ?", gate,
                window->span, clock_now());
        db_exec(db,
                "INSERT INTO rate_used VALUES (?1, ?2, ?3, ?5, ?4) ON CONFLICT"
                " DO UPDATE SET requests = requests + ?5, tokens = tokens + ?4",
                gate, window->span, (arrived_by / window->step + 1) * window->step + window->span,
                tokens, requests);
    }
}

void rates_settle(struct db *db, int64_t run, int64_t tokens, int64_t arrived_by)
{
    json_t *taken = db_rows(db, "SELECT gate, tokens FROM rate_taken WHERE run = ?", run);

    EACH (row, taken)
        rates_count(db, json_str(row, "gate"), 1, tokens < 0 ? json_int(row, "tokens") : tokens,
                    arrived_by);
    if (json_array_size(taken) > 0)
        db_exec(db, "DELETE FROM rate_taken WHERE run = ?", run);
}

/* Deals with the first in a gate's line. False once the line is empty or cannot move. */
static bool serve_first(struct db *db, const char *gate)
{
    const json_t *first = db_row(db,
                                 "SELECT id, run, gates AS \"gates:json\", tokens, spent"
                                 " FROM rate_queue WHERE gate = ? ORDER BY id",
                                 gate);
    if (!first)
        return false;

    int64_t run = json_int(first, "run");
    struct obstacle obstacle = find_obstacle(db, json_get(first, "gates"),
                                             json_int(first, "tokens"), json_int(first, "id"));
    if (text_is(obstacle.gate, gate)) {
        if (!json_int(first, "spent") &&
            rates_spent_for_today(db, run, json_get(first, "gates"), json_int(first, "tokens")))
            EACH (
                each,
                db_column(db, "UPDATE rate_queue SET spent = 1 WHERE gate = ? RETURNING run", gate))
                lease_wake(db, json_integer_value(each));
        return false;
    }
    if (obstacle.gate) {
        db_exec(db, "UPDATE rate_queue SET gate = ?, why = ? WHERE run = ?", obstacle.gate,
                obstacle.why, run);
    } else {
        pass(db, run, json_get(first, "gates"), json_int(first, "tokens"));
        lease_wake(db, run);
    }
    return true;
}

void rates_wake(struct db *db)
{
    const char *gate = "";

    while ((gate = db_text(db, "SELECT min(gate) FROM rate_queue WHERE gate > ?", gate)))
        while (serve_first(db, gate))
            continue;
}

json_t *rates_throttled_agents(struct db *db)
{
    return db_column(db, "SELECT DISTINCT payer_id FROM rate_queue CROSS JOIN live USING (run)");
}

void rates_reconsider(struct db *db)
{
    EACH (run, db_column(db, "SELECT run FROM rate_queue ORDER BY id"))
        lease_wake(db, json_integer_value(run));
}
