#include "sql/store/embedder.h"

#include "lib/clock.h"
#include "lib/money.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/passages.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"
#include "sql/store/routes.h"

#define FIRST_WAIT_MS (2 * SECOND)
#define LONGEST_WAIT_MS (5 * MINUTE)
#define LONGEST_ASKED_MS (60 * MINUTE)

json_t *embedder_get(struct db *db)
{
    return db_row(db,
                  "SELECT provider, model, price, account, space, dimensions, baseline,"
                  " failures, retry_at, error, held_back, rates AS \"rates:json\" FROM embedder");
}

void embedder_start_over(struct db *db)
{
    db_exec(db, "UPDATE embedder SET space = space + 1, dimensions = 0");
    embedder_note_success(db);
}

void embedder_choose(struct db *db, const char *provider, const char *model, const json_t *price)
{
    db_exec(db, "UPDATE embedder SET provider = ?, model = ?, price = ?, held_back = NULL",
            provider, model, db_int_if(price != NULL, json_integer_value(price)));
    embedder_note_success(db);
    if (provider &&
        db_exec(db, "UPDATE embedder SET indexed_with = ?1 WHERE indexed_with IS NOT ?1",
                strf("%s %s", provider, model)))
        embedder_start_over(db);
}

void embedder_set_rates(struct db *db, const json_t *rates)
{
    db_exec(db, "UPDATE embedder SET rates = ?", rates_in(rates));
}

void embedder_refresh(struct db *db)
{
    const char *model = text_or(setting_text(SET_EMBEDDING_MODEL), NULL);
    const char *provider = model ? setting_text(SET_EMBEDDING_PROVIDER) : NULL;
    micro_usd cap = setting_int(SET_EMBEDDING_BUDGET);

    if (!json_get(embedder_get(db), "account"))
        db_exec(db, "UPDATE embedder SET account = ?", account_open(db));
    if (db_exec(db, "UPDATE embedder SET budgeted = ?1 WHERE budgeted IS NOT ?1", cap))
        account_set_limits(
            db, json_int(embedder_get(db), "account"),
            OBJECT(KV("budget_usd", money_to_usd(cap)), KV("reset_period", "monthly")));
    if (db_exec(db, "UPDATE embedder SET configured = ?1 WHERE configured IS NOT ?1",
                provider ? strf("%s %s", provider, model) : NULL))
        embedder_choose(db, provider, model, NULL);
    db_exec(db, "UPDATE embedder SET retry_at = 0 WHERE retry_at"); /* a key may have been set */
}

static bool can_embed(const json_t *provider, const char *word, struct error *err)
{
    if (setting_int(SET_NULL_PROVIDERS))
        return fail(err, ERR_UNAVAILABLE, "No model is called while TADPOLE_NULL_PROVIDERS is on.");
    if (!provider)
        return fail(err, ERR_INVALID, "There is no provider \"%s\" to embed with.", word);
    if (text_is(json_str(provider, "wire"), "anthropic"))
        return fail(err, ERR_INVALID,
                    "%s has no embedding models. Use Ollama, Gemini or an OpenAI-compatible one.",
                    json_str(provider, "name"));
    if (!provider_check_address(provider, err))
        return false;
    return !provider_lacks_key(provider) ||
           fail(err, ERR_UNAVAILABLE,
                "Provider %s has no API key. Enter one, or set %s and restart.",
                json_str(provider, "id"), json_str(provider, "key_setting"));
}

json_t *embedder_route(struct db *db, const json_t *embedder, struct error *err)
{
    const char *word = json_str(embedder, "provider");
    const json_t *provider = word ? provider_named(db, word) : NULL;

    if (!word)
        fail(err, ERR_UNAVAILABLE, "No embedder is set.");
    if (!word || !can_embed(provider, word, err))
        return NULL;

    json_t *route = route_to(db, provider, json_str(embedder, "model"));
    PUT(route, "gates",
        rates_gates(json_str(provider, "id"), json_str(route, "model"), json_get(embedder, "rates"),
                    NULL, 0));
    if (json_get(embedder, "price")) {
        PUT(route, "price", json_array());
        PUSH(json_get(route, "price"), json_get(embedder, "price"));
    }
    return route;
}

void embedder_note_failure(struct db *db, const char *error, int64_t wait_ms)
{
    /* Calls that were in flight together count once. */
    db_exec(db,
            "UPDATE embedder SET error = ?1, failures = failures + 1,"
            " retry_at = ?2 + max(?3, min(?4 << min(failures, 10), ?5))"
            " WHERE coalesce(retry_at, 0) <= ?2",
            error, clock_now(), min64(wait_ms, LONGEST_ASKED_MS), FIRST_WAIT_MS, LONGEST_WAIT_MS);
}

void embedder_note_success(struct db *db)
{
    db_exec(db, "UPDATE embedder SET error = NULL, failures = 0, retry_at = NULL WHERE failures");
}

void embedder_note_trial(struct db *db, int64_t dimensions, int64_t baseline)
{
    db_exec(db, "UPDATE embedder SET dimensions = ?, baseline = ?", dimensions, baseline);
}

void embedder_note_held_back(struct db *db, const char *why)
{
    db_exec(db, "UPDATE embedder SET held_back = ?1 WHERE held_back IS NOT ?1", why);
}

void embedder_skip(struct db *db, int64_t passage, int64_t space, const char *why)
{
    passage_set_vector(db, passage, space, NULL, 0);
    db_exec(db, "INSERT OR REPLACE INTO unembedded SELECT id, ?, ? FROM passages WHERE id = ?",
            space, why, passage);
}

json_t *embedder_skipped(struct db *db, int64_t space)
{
    return db_row(db,
                  "SELECT count(*) AS skipped, why, max(passage) FROM unembedded u"
                  " CROSS JOIN passages p ON p.id = passage CROSS JOIN open_scopes s"
                  " ON s.id = p.scope WHERE u.space = ?",
                  space);
}

json_t *embedder_spending(struct db *db)
{
    return db_row(db, "SELECT cap AS \"budget_usd:usd\", spent AS \"used_usd:usd\""
                      " FROM embedder JOIN accounts ON id = account");
}

json_t *embedder_pulse(struct db *db)
{
    return db_row(
        db, "SELECT (SELECT max(id) FROM passages) AS newest,"
            " iif(provider IS NULL, 0, space) AS space,"
            " EXISTS (SELECT 1 FROM memory_scopes WHERE retired) AS sweep,"
            " EXISTS (SELECT 1 FROM embedding_holds) AS holds,"
            " EXISTS (SELECT 1 FROM lookups WHERE due_at IS NOT NULL) AS lookups FROM embedder");
}
