#include "sql/store/embedding_holds.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/activity.h"
#include "sql/store/errands.h"
#include "sql/store/passages.h"
#include "sql/store/rates.h"

/* [{id, who}] */
static json_t *payers_of(struct db *db, const struct embedding_bill *bill)
{
    const struct run *run = bill->run;
    json_t *payers =
        run ? db_rows(db,
                      "SELECT ? AS id, 'The mission' AS who UNION ALL SELECT ?, 'Agent ' || ?"
                      " UNION ALL SELECT ?, 'Cluster ' || ?",
                      run->mission_account, run->payer_account, run->payer_id, run->cluster_account,
                      run->cluster_id)
            : db_rows(db,
                      "SELECT account AS id, 'The mission' AS who FROM missions WHERE id = ?2"
                      " AND ?1 = '" SCOPE_MISSION "' UNION ALL SELECT account, 'Agent ' || id"
                      " FROM agents WHERE id = ?2 AND ?1 = '" SCOPE_AGENT "'"
                      " UNION ALL SELECT account, 'Cluster ' || id FROM clusters WHERE id = ?3",
                      json_str(bill->passage, "scope"), json_str(bill->passage, "owner"),
                      json_str(bill->passage, "origin"));

    return json_array_size(payers)
               ? payers
               : db_rows(db, "SELECT account AS id, 'Shared memory' AS who FROM embedder");
}

static micro_usd cost_of(const json_t *price, int64_t tokens)
{
    return money_cost(money_price(price), tokens, 0);
}

static json_t *in_flight(struct db *db, const json_t *gate)
{
    return db_row(
        db,
        "SELECT count(*) AS requests, sum(tokens) AS tokens FROM embedding_holds WHERE gate = ?",
        json_str(gate, "name"));
}

bool embedding_is_crowded(struct db *db, const json_t *gate)
{
    return json_get(gate, "concurrency") &&
           json_int(in_flight(db, gate), "requests") >= json_int(gate, "concurrency");
}

bool embedding_fits(struct db *db, const struct embedding_bill *bill, struct error *err)
{
    micro_usd amount = cost_of(bill->price, bill->tokens);

    EACH (payer, payers_of(db, bill)) {
        const char *who = json_str(payer, "who");
        const json_t *left = db_row(db,
                                    "SELECT max(0, cap - spent - held) AS money,"
                                    " max(0, token_cap - tokens_spent - tokens_held) AS tokens"
                                    " FROM accounts WHERE id = ?",
                                    json_int(payer, "id"));

        if (json_get(left, "money") && !bill->price)
            return fail(err, ERR_INVALID,
                        "%s has a dollar budget, and the embedder has no known price. Give it one.",
                        who);
        if (json_get(left, "money") && amount > json_int(left, "money"))
            return fail(err, ERR_BUDGET,
                        "%s has %s of its budget left, and embedding needs up to %s.", who,
                        money_text(json_int(left, "money")), money_text(amount));
        if (json_get(left, "tokens") && bill->tokens > json_int(left, "tokens"))
            return fail(err, ERR_BUDGET,
                        "%s has %" PRId64 " tokens of its budget left, and embedding needs up to "
                        "%" PRId64 ".",
                        who, json_int(left, "tokens"), bill->tokens);
    }

    const char *full =
        bill->gate ? rates_window_is_full(db, bill->gate, in_flight(db, bill->gate), bill->tokens)
                   : NULL;
    return !full || fail(err, ERR_RATE_LIMIT, "A rate limit is reached: %s.", full);
}

void embedding_hold(struct db *db, const char *errand, const struct embedding_bill *bill)
{
    micro_usd amount = cost_of(bill->price, bill->tokens);
    json_t *accounts = json_array();

    EACH (payer, payers_of(db, bill)) {
        PUSH(accounts, json_get(payer, "id"));
        db_exec(db,
                "UPDATE accounts SET held = held + ?, tokens_held = tokens_held + ? WHERE id = ?",
                amount, bill->tokens, json_int(payer, "id"));
    }
    db_exec(db, "INSERT INTO embedding_holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", errand, accounts,
            bill->run ? bill->run->account : 0, bill->price, amount, bill->tokens,
            json_str(bill->gate, "name"), bill->cloud_from);
}

void embedding_settle(struct db *db, const char *errand, const json_t *tokens)
{
    const json_t *hold = db_row(db,
                                "SELECT accounts AS \"accounts:json\", run_account, amount, tokens,"
                                " price AS \"price:json\", gate FROM embedding_holds"
                                " WHERE errand = ?",
                                errand);
    if (!hold)
        return;

    int64_t used = json_integer_value(tokens ? tokens : json_get(hold, "tokens"));
    micro_usd cost = cost_of(json_get(hold, "price"), used);
    db_exec(db, "DELETE FROM embedding_holds WHERE errand = ?", errand);
    db_exec(
        db,
        "UPDATE accounts SET held = held - iif(id = ?1, 0, ?2),"
        " tokens_held = tokens_held - iif(id = ?1, 0, ?3), spent = spent + ?4, cost = cost + ?4,"
        " tokens_spent = tokens_spent + ?5, input_tokens = input_tokens + ?5"
        " WHERE id IN (SELECT value FROM json_each(?6) UNION ALL SELECT ?1)",
        json_int(hold, "run_account"), json_int(hold, "amount"), json_int(hold, "tokens"), cost,
        used, json_get(hold, "accounts"));
    if (json_get(hold, "gate"))
        rates_count(db, json_str(hold, "gate"), 1, used, clock_now());
    activity_note(db, (struct activity){.cost = cost, .tokens = used});
}

void embeddings_settle_lost(struct db *db)
{
    EACH (errand,
          db_column(db, "SELECT errand FROM embedding_holds WHERE NOT EXISTS"
                        " (SELECT 1 FROM errands WHERE id = errand AND status = 'running')"))
        embedding_settle(db, json_string_value(errand), NULL);
}

void embeddings_make_private(struct db *db)
{
    EACH (errand, db_column(db, "SELECT errand FROM embedding_holds"
                                " JOIN clusters ON id = cloud_from WHERE private"))
        errand_requeue(db, json_string_value(errand), 0);
}
