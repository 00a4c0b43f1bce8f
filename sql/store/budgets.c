#include "sql/store/budgets.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/activity.h"
#include "sql/store/leases.h"
#include "sql/store/rates.h"

/* A reply cut shorter than this is not worth paying for. */
#define OUTPUT_FLOOR 256

#define OF_THE_RUN " WHERE id IN (?, ?, ?, ?)"
#define ITS_ACCOUNTS(run)                                                                          \
    run->account, run->mission_account, run->payer_account, run->cluster_account

static const char *owner_of(const struct run *run, const json_t *account)
{
    int64_t id = json_int(account, "id");

    return id == run->mission_account ? "The mission"
           : id == run->payer_account ? strf("Agent %s", run->payer_id)
                                      : strf("Cluster %s", run->cluster_id);
}

/* What is left under a cap; INT64_MAX if there is none. */
static int64_t left(const json_t *account, const char *cap, const char *spent)
{
    return json_get(account, cap) ? max64(0, json_int(account, cap) - json_int(account, spent))
                                  : INT64_MAX;
}

/* Lowers *output until the call fits what this account has left, holds aside. */
static bool fit_output(const struct run *run, const json_t *account, struct call_size call,
                       int64_t *output, struct error *err)
{
    struct price price = money_price(call.price);
    int64_t floor = min64(call.wanted_output, OUTPUT_FLOOR);
    micro_usd money = left(account, "cap", "spent");
    int64_t tokens = left(account, "token_cap", "tokens_spent");

    if (json_get(account, "cap") && !call.price)
        return fail(err, ERR_INVALID, "%s has a dollar budget", owner_of(run, account));

    *output = money_affordable(price, call.input_bound, *output + call.extra_output, money) -
              call.extra_output;
    if (*output < floor)
        return fail(err, ERR_BUDGET,
                    "%s has %s left of its %s budget, and the next model call needs up to %s.",
                    owner_of(run, account), money_text(money), money_text(json_int(account, "cap")),
                    money_text(money_cost(price, call.input_bound, floor + call.extra_output)));

    *output = min64(*output, tokens - call.input_bound - call.extra_output);
    if (*output < floor)
        return fail(err, ERR_BUDGET,
                    "%s has %" PRId64 " left of its budget of %" PRId64
                    " tokens, and the next model call needs up to %" PRId64 ".",
                    owner_of(run, account), tokens, json_int(account, "token_cap"),
                    call.input_bound + floor + call.extra_output);
    return true;
}

/* Whether a call must wait at this account: for other calls' holds, or behind calls that already
 * wait there, which smaller ones would otherwise overtake for ever. */
static bool must_wait(struct db *db, const json_t *account, micro_usd amount, int64_t tokens,
                      int64_t place)
{
    bool needs_money = amount > 0 && json_get(account, "cap");

    if (!needs_money && !json_get(account, "token_cap"))
        return false;
    return (needs_money && amount > left(account, "cap", "spent") - json_int(account, "held")) ||
           tokens > left(account, "token_cap", "tokens_spent") - json_int(account, "tokens_held") ||
           db_int(db, "SELECT 1 FROM holds WHERE blocker = ? AND id < ?", json_int(account, "id"),
                  place);
}

struct ruling {
    enum hold_verdict verdict;
    int64_t output;  /* if granted */
    int64_t blocker; /* if it waits: at which account */
};

/* `place` is the call's in the queue: only waiting holds with lower ids go before it. */
static struct ruling judge(struct db *db, const struct run *run, struct call_size call,
                           int64_t place, struct error *err)
{
    json_t *capped = db_rows(
        db,
        "SELECT id, cap, spent, held, token_cap, tokens_spent, tokens_held FROM accounts" OF_THE_RUN
        " AND (cap IS NOT NULL OR token_cap IS NOT NULL) ORDER BY id DESC",
        ITS_ACCOUNTS(run));
    int64_t output = call.wanted_output;

    EACH (account, capped)
        if (!fit_output(run, account, call, &output, err))
            return (struct ruling){HOLD_REFUSED};

    int64_t most = output + call.extra_output;
    micro_usd amount = money_cost(money_price(call.price), call.input_bound, most);
    EACH (account, capped)
        if (must_wait(db, account, amount, call.input_bound + most, place))
            return (struct ruling){HOLD_WAITS, .blocker = json_int(account, "id")};
    return (struct ruling){HOLD_GRANTED, output};
}

/* Sets nothing aside unless the call is granted. */
static void write_hold(struct db *db, const struct run *run, const char *state,
                       struct call_size call, struct ruling ruling)
{
    bool granted = ruling.verdict == HOLD_GRANTED;
    int64_t most = ruling.output + call.extra_output;
    micro_usd amount = granted ? money_cost(money_price(call.price), call.input_bound, most) : 0;
    int64_t tokens = granted ? call.input_bound + most : 0;

    db_exec(db,
            "INSERT OR REPLACE INTO holds (run, state, price, input_bound, wanted_output, amount,"
            " tokens, cloud, blocker, extra_output)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
            run->id, state, call.price, call.input_bound, call.wanted_output, amount, tokens,
            call.cloud && granted, ruling.blocker, call.extra_output);
    db_exec(db, "UPDATE accounts SET held = held + ?, tokens_held = tokens_held + ?" OF_THE_RUN,
            amount, tokens, ITS_ACCOUNTS(run));
}

const char *budget_dollar_cap(struct db *db, const struct run *run)
{
    const json_t *account =
        db_row(db, "SELECT id FROM accounts" OF_THE_RUN " AND cap IS NOT NULL ORDER BY id DESC",
               ITS_ACCOUNTS(run));

    return account ? owner_of(run, account) : NULL;
}

bool budget_refuses(struct db *db, const struct run *run, struct call_size call)
{
    struct error ignored;

    accounts_reset_due(db);
    return judge(db, run, call, 0, &ignored).verdict == HOLD_REFUSED;
}

enum hold_verdict budget_hold(struct db *db, const struct run *run, struct call_size call,
                              int64_t *max_output, struct error *err)
{
    /* A call that budget_wake let through has had its wait, and swaps that hold for this one. */
    bool woken = db_int(db, "SELECT 1 FROM holds WHERE run = ?", run->id);
    if (woken)
        (void)budget_settle(db, run, NULL);
    accounts_reset_due(db);

    struct ruling ruling = judge(db, run, call, woken ? 0 : INT64_MAX, err);
    if (ruling.verdict != HOLD_REFUSED)
        write_hold(db, run, ruling.verdict == HOLD_GRANTED ? "spending" : "waiting", call, ruling);
    *max_output = ruling.output;
    return ruling.verdict;
}

micro_usd budget_settle(struct db *db, const struct run *run, const json_t *usage)
{
    json_t *hold = db_row(db,
                          "SELECT state, price AS \"price:json\", input_bound, amount, tokens"
                          " FROM holds WHERE run = ?",
                          run->id);
    if (!hold)
        return 0;

    int64_t input = 0;
    int64_t output = 0;
    if (text_is(json_str(hold, "state"), "spending")) {
        input = usage ? json_int(usage, "input") : json_int(hold, "input_bound");
        output = usage ? json_int(usage, "output") : json_int(hold, "tokens") - input;
        rates_settle(db, run->id, -1, clock_now());
    }
    struct price price = money_price(json_get(hold, "price"));
    micro_usd cost =
        !usage || json_bool(usage, "estimated")
            ? money_cost(price, input, output)
            : money_charge(price, (struct usage){input, json_int(usage, "cached"),
                                                 json_int(usage, "cache_write"), output});

    db_exec(db, "DELETE FROM holds WHERE run = ?", run->id);
    db_exec(db,
            "UPDATE accounts SET held = held - ?1, tokens_held = tokens_held - ?2,"
            " spent = spent + ?3, cost = cost + ?3, tokens_spent = tokens_spent + ?4 + ?5,"
            " input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5" OF_THE_RUN,
            json_int(hold, "amount"), json_int(hold, "tokens"), cost, input, output,
            ITS_ACCOUNTS(run));
    activity_note(db, (struct activity){.cost = cost, .tokens = input + output});
    return cost;
}

void budget_wake(struct db *db)
{
    json_t *waiting =
        db_rows(db, "SELECT id, run, price AS \"price:json\", input_bound, wanted_output,"
                    " extra_output, blocker FROM holds WHERE state = 'waiting' ORDER BY id");

    EACH (hold, waiting) {
        struct call_size call = {json_get(hold, "price"), json_int(hold, "input_bound"),
                                 json_int(hold, "wanted_output"),
                                 .extra_output = json_int(hold, "extra_output")};
        struct run run;
        struct error refusal;

        if (!run_load(db, json_int(hold, "run"), &run))
            continue;

        /* Reserving now keeps the next in line from being woken for the same money. A refused
         * call is woken to ask again, and ends its run then. */
        struct ruling ruling = judge(db, &run, call, json_int(hold, "id"), &refusal);
        if (ruling.verdict != HOLD_WAITS) {
            write_hold(db, &run, "reserved", call, ruling);
            lease_wake(db, run.id);
        } else if (ruling.blocker != json_int(hold, "blocker")) {
            db_exec(db, "UPDATE holds SET blocker = ? WHERE run = ?", ruling.blocker, run.id);
        }
    }
}
