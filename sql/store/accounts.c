#include "sql/store/accounts.h"

#include "lib/clock.h"
#include "lib/money.h"
#include "sql/acting.h"

/* The end of `period`, given the time now as ?1. */
#define NEXT_RESET(period)                                                                         \
    "1000 * CASE " period                                                                          \
    " WHEN 'daily' THEN strftime('%s', ?1 / 1000, 'unixepoch', 'start of day', '+1 day')"          \
    " WHEN 'monthly' THEN strftime('%s', ?1 / 1000, 'unixepoch', 'start of month', '+1 month')"    \
    " END"

static struct db_arg usd_arg(const json_t *usd)
{
    return db_int_if(json_is_number(usd), money_from_usd(json_number_value(usd)));
}

static struct db_arg int_arg(const json_t *number)
{
    return db_int_if(json_is_integer(number), json_integer_value(number));
}

int64_t account_open(struct db *db)
{
    return db_insert(db, "INSERT INTO accounts DEFAULT VALUES");
}

void account_set_limits(struct db *db, int64_t account, const json_t *limits)
{
    const json_t *usd = json_object_get(limits, "budget_usd");
    const json_t *tokens = json_object_get(limits, "budget_tokens");
    const char *period = json_str(limits, "reset_period");

    if (usd)
        db_exec(db, "UPDATE accounts SET cap = ? WHERE id = ?", usd_arg(usd), account);
    if (tokens)
        db_exec(db, "UPDATE accounts SET token_cap = ? WHERE id = ?", int_arg(tokens), account);
    if (period)
        db_exec(db,
                "UPDATE accounts SET period = ?2, next_reset_at = " NEXT_RESET(
                    "?2") " WHERE id = ?3 AND period <> ?2",
                clock_now(), period, account);
}

void account_set_totals(struct db *db, int64_t account, const json_t *totals)
{
    db_exec(db,
            "UPDATE accounts SET cost = coalesce(?1, cost), spent = coalesce(?1, spent),"
            " input_tokens = coalesce(?2, input_tokens),"
            " output_tokens = coalesce(?3, output_tokens) WHERE id = ?4",
            usd_arg(json_get(totals, "cost_usd")), int_arg(json_get(totals, "input_tokens")),
            int_arg(json_get(totals, "output_tokens")), account);
}

#define QUOTAS(table)                                                                              \
    "SELECT CAST(a.id AS TEXT) AS id, e.id AS entity_id, cap AS \"budget_usd:usd\","               \
    " spent AS \"used_usd:usd\", held AS \"held_usd:usd\", token_cap AS budget_tokens,"            \
    " tokens_spent AS used_tokens, period AS reset_period,"                                        \
    " last_reset_at AS \"last_reset_at:time\", next_reset_at AS \"next_reset_at:time\""            \
    " FROM " table " e JOIN accounts a ON a.id = account ORDER BY e.rowid"

json_t *accounts_of_agents(struct db *db)
{
    return db_rows(db, QUOTAS("(SELECT rowid, * FROM agents g WHERE " AGENT_IN_REACH("g.id") ")"));
}

json_t *accounts_of_clusters(struct db *db)
{
    return db_rows(
        db, QUOTAS("(SELECT rowid, * FROM clusters WHERE copy_of IS NULL AND " IN_REACH("id") ")"));
}

void accounts_reset_due(struct db *db)
{
    if (!db_int(db, "SELECT 1 FROM accounts WHERE next_reset_at <= ?", clock_now()))
        return;
    db_exec(db,
            "UPDATE accounts SET spent = 0, tokens_spent = 0, last_reset_at = ?1,"
            " next_reset_at = " NEXT_RESET("period") " WHERE next_reset_at <= ?1",
            clock_now());
}
