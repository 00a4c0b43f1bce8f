#include "sql/store/speech_bills.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/activity.h"
#include "sql/store/errands.h"
#include "sql/store/privacy.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"
#include "sql/store/routes.h"
#include "sql/store/speech_cache.h"

#define GROQ_LEAST_SECONDS 10

static json_t *unready(const struct speech_engine *engine, const json_t *provider)
{
    if (!engine->model)
        return speech_installation() ? NULL : speech_not_installed();
    if (provider && !provider_lacks_key(provider))
        return NULL;
    return errand_failure(FAULT_NO_KEY,
                          strf("%s needs an API key. Enter one for the provider \"%s\" on the "
                               "Providers page.",
                               engine->name, engine->id));
}

json_t *speech_obstacle(struct db *db, const struct speech_engine *engine, const char *cluster_id)
{
    const json_t *provider = engine->model ? provider_get(db, engine->id) : NULL;
    json_t *failure = unready(engine, provider);

    if (failure || !provider || provider_is_local(provider) || !privacy_applies(db, cluster_id))
        return failure;
    return errand_failure(
        FAULT_PRIVACY,
        strf("%s, and %s runs in the cloud. Use the local engines, Whisper and Piper.",
             privacy_applies(db, NULL) ? "Privacy mode is on" : "This cluster is private",
             engine->name));
}

json_t *speech_route(struct db *db, const struct speech_engine *table, const json_t *input)
{
    const struct speech_engine *engine = speech_engine_in(table, json_str(input, "engine"));

    if (!engine)
        return errand_failure(FAULT_GONE, "This version has no such engine.");
    if (!engine->model)
        return OBJECT(KV("local", json_true()), KV("stays_in", json_true()));

    const json_t *provider = provider_get(db, engine->id);
    json_t *failure = unready(engine, provider);
    if (failure)
        return failure;
    return json_merge(route_to(db, provider, json_str(input, "model")),
                      OBJECT(KV("private", privacy_applies(db, json_str(input, "cluster_id")))));
}

int64_t speech_seconds(const json_t *input, int64_t ms)
{
    return max64((ms + SECOND - 1) / SECOND,
                 text_is(json_str(input, "engine"), "groq") ? GROQ_LEAST_SECONDS : 1);
}

int64_t speech_characters(const char *text)
{
    int64_t count = 0;

    for (; *text; text++)
        count += ((unsigned char)*text & 0xC0) != 0x80;
    return count;
}

int64_t speech_characters_owed(struct db *db, const json_t *input)
{
    int64_t count = 0;

    EACH (sentence, json_get(input, "sentences"))
        if (!speech_cache_use(db, json_str(sentence, "key")))
            count += speech_characters(json_str(sentence, "text"));
    return count;
}

micro_usd speech_cost(const json_t *route, int64_t units)
{
    return money_cost(money_price(json_get(route, "price")), units, 0);
}

/* [{id, who, money}]; `money` is what is left, if there is a cap. */
static json_t *payers_of(struct db *db, const json_t *input)
{
    return db_rows(db,
                   "SELECT id, who, max(0, cap - spent - held) AS money FROM"
                   " (SELECT account, 'Agent ' || id AS who FROM agents WHERE id = ? UNION ALL"
                   "  SELECT account, 'Cluster ' || id FROM clusters WHERE id = ?)"
                   " JOIN accounts ON id = account",
                   json_str(input, "agent_id"), json_str(input, "cluster_id"));
}

json_t *speech_unaffordable(struct db *db, const json_t *input, const json_t *route, int64_t units)
{
    micro_usd amount = speech_cost(route, units);

    EACH (payer, units && json_get(route, "provider") ? payers_of(db, input) : NULL) {
        const char *who = json_str(payer, "who");

        if (json_get(payer, "money") && !json_get(route, "price"))
            return errand_failure(FAULT_INVALID,
                                  strf("%s has a dollar budget, and %s has no known price. Give "
                                       "it one in prices.json, or leave out \"model\".",
                                       who, json_str(input, "model")));
        if (json_get(payer, "money") && amount > json_int(payer, "money"))
            return errand_failure(
                FAULT_BUDGET, strf("%s has %s of its budget left, and this needs up to %s.", who,
                                   money_text(json_int(payer, "money")), money_text(amount)));
    }
    return NULL;
}

static const json_t *gate_of(const json_t *route)
{
    return rates_model_gate(json_get(route, "gates"));
}

json_t *speech_spent_for_today(struct db *db, const json_t *route)
{
    const char *why = rates_day_is_full(db, gate_of(route), 0);

    return why ? errand_failure(FAULT_QUOTA, strf("A rate limit is reached: %s.", why)) : NULL;
}

bool speech_must_wait(struct db *db, const json_t *route)
{
    const json_t *gate = gate_of(route);

    return gate && rates_gate_is_full(
                       db, gate,
                       db_row(db, "SELECT count(*) AS requests FROM speech_holds WHERE gate = ?",
                              json_str(gate, "name")),
                       0);
}

void speech_hold(struct db *db, const json_t *errand, const json_t *route, int64_t piece,
                 int64_t units)
{
    micro_usd amount = speech_cost(route, units);
    const json_t *input = json_get(errand, "input");
    json_t *accounts = json_array();

    EACH (payer, payers_of(db, input)) {
        PUSH(accounts, json_get(payer, "id"));
        db_exec(db, "UPDATE accounts SET held = held + ? WHERE id = ?", amount,
                json_int(payer, "id"));
    }
    db_exec(db, "INSERT INTO speech_holds VALUES (?, ?, ?, ?, ?, ?)", json_str(errand, "id"),
            accounts, amount, piece, json_str(input, "cluster_id"),
            json_str(gate_of(route), "name"));
}

json_t *speech_held_piece(struct db *db, const char *errand)
{
    return db_value(db, "SELECT piece FROM speech_holds WHERE errand = ?", errand);
}

micro_usd speech_settle(struct db *db, const char *errand, micro_usd cost)
{
    const json_t *hold = db_row(
        db, "SELECT accounts AS \"accounts:json\", amount, gate FROM speech_holds WHERE errand = ?",
        errand);
    if (!hold)
        return 0;

    if (cost == SPEECH_IN_FULL)
        cost = json_int(hold, "amount");
    db_exec(db, "DELETE FROM speech_holds WHERE errand = ?", errand);
    db_exec(db,
            "UPDATE accounts SET held = held - ?1, spent = spent + ?2, cost = cost + ?2"
            " WHERE id IN (SELECT value FROM json_each(?3))",
            json_int(hold, "amount"), cost, json_get(hold, "accounts"));
    if (json_get(hold, "gate"))
        rates_count(db, json_str(hold, "gate"), 1, 0, clock_now());
    activity_note(db, (struct activity){.cost = cost});
    return cost;
}

bool speech_settle_lost(struct db *db)
{
    EACH (errand,
          db_column(db, "SELECT errand FROM speech_holds WHERE NOT EXISTS"
                        " (SELECT 1 FROM errands WHERE id = errand AND status = 'running')"))
        (void)speech_settle(db, json_string_value(errand), SPEECH_IN_FULL);
    return db_int(db, "SELECT 1 FROM speech_holds");
}

void speech_make_private(struct db *db)
{
    EACH (errand, db_column(db, "SELECT errand FROM speech_holds h JOIN errands e ON e.id = errand"
                                " JOIN clusters c ON c.id = h.cluster"
                                " WHERE c.private AND NOT e.private"))
        errand_requeue(db, json_string_value(errand), 0);
}
