#include "sql/store/budgets.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/text.h"

#include "sql/store/activity.h"
#include "sql/store/leases.h"
#include "sql/store/rates.h"
#include "sql/store/scratch.h"

/* A reply cut shorter than this is not worth paying for. */
#define OUTPUT_FLOOR 256

#define ACCOUNTS 3

/* A cap is INT64_MAX where there is none. */
struct account {
    int64_t id, cap, spent, held, token_cap, tokens_spent, tokens_held;
};

/* Those above a run that have a cap, the narrowest first. */
struct capped {
    struct account accounts[ACCOUNTS];
    size_t count;
};

static void read_account(void *context, struct db_cells *row)
{
    struct capped *capped = context;

    capped->accounts[capped->count++] = (struct account){
        db_cell_int(row, 0), db_cell_int(row, 1), db_cell_int(row, 2), db_cell_int(row, 3),
        db_cell_int(row, 4), db_cell_int(row, 5), db_cell_int(row, 6)};
}

/* Here and below, a statement for each account is several times quicker than one with IN. */
static struct capped capped_above(struct db *db, const struct run *run)
{
    const int64_t ids[] = {run->mission_account, run->payer_account, run->cluster_account};
    struct capped capped = {0};

    for (size_t i = 0; i < COUNT(ids); i++)
        (void)db_each(db, read_account, &capped,
                      "SELECT id, coalesce(cap, ?2), spent, held, coalesce(token_cap, ?2), "
                      "tokens_spent, tokens_held"
                      " FROM accounts WHERE id = ?1 AND (cap IS NOT NULL OR token_cap IS NOT NULL)",
                      ids[i], INT64_MAX);
    return capped;
}

static const char *owner_of(struct db *db, const struct run *run, const struct account *account)
{
    return account->id == run->mission_account ? "The mission"
           : account->id == run->payer_account
               ? strf("Agent %s", run->payer_id)
               : strf("Cluster %s", scratch_origin(db, run->cluster_id));
}

static int64_t left(int64_t cap, int64_t spent)
{
    return cap == INT64_MAX ? cap : max64(0, cap - spent);
}

/* Lowers *output until the call fits what this account has left, holds aside. */
static bool fit_output(struct db *db, const struct run *run, const struct account *account,
                       struct call_size call, int64_t *output, struct error *err)
{
    struct price price = money_price(call.price);
    int64_t floor = min64(call.wanted_output, OUTPUT_FLOOR);
    micro_usd money = left(account->cap, account->spent);
    int64_t tokens = left(account->token_cap, account->tokens_spent);

    if (account->cap != INT64_MAX && !call.price)
        return fail(err, ERR_INVALID, "%s has a dollar budget", owner_of(db, run, account));

    *output = money_affordable(price, call.input_bound, *output + call.extra_output, money) -
              call.extra_output;
    if (*output < floor)
        return fail(err, ERR_BUDGET,
                    "%s has %s left of its %s budget, and the next model call needs up to %s.",
                    owner_of(db, run, account), money_text(money), money_text(account->cap),
                    money_text(money_cost(price, call.input_bound, floor + call.extra_output)));

    *output = min64(*output, tokens - call.input_bound - call.extra_output);
    if (*output < floor)
        return fail(err, ERR_BUDGET,
                    "%s has %" PRId64 " left of its budget of %" PRId64
                    " tokens, and the next model call needs up to %" PRId64 ".",
                    owner_of(db, run, account), tokens, account->token_cap,
                    call.input_bound + floor + call.extra_output);
    return true;
}

/* Whether a call must wait at this account: for other calls' holds, or behind calls that already
 * wait there, which smaller ones would otherwise overtake for ever. */
static bool must_wait(struct db *db, const struct account *account, micro_usd amount,
                      int64_t tokens, int64_t place)
{
    bool needs_money = amount > 0 && account->cap != INT64_MAX;

    if (!needs_money && account->token_cap == INT64_MAX)
        return false;
    return (needs_money && amount > left(account->cap, account->spent) - account->held) ||
           tokens > left(account->token_cap, account->tokens_spent) - account->tokens_held ||
           db_int(db, "SELECT 1 FROM holds WHERE blocker = ? AND id < ?", account->id, place);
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
    struct capped capped = capped_above(db, run);
    const struct account *end = capped.accounts + capped.count;
    int64_t output = call.wanted_output;

    for (const struct account *account = capped.accounts; account < end; account++)
        if (!fit_output(db, run, account, call, &output, err))
            return (struct ruling){HOLD_REFUSED};

    int64_t most = output + call.extra_output;
    micro_usd amount = money_cost(money_price(call.price), call.input_bound, most);
    for (const struct account *account = capped.accounts; account < end; account++)
        if (must_wait(db, account, amount, call.input_bound + most, place))
            return (struct ruling){HOLD_WAITS, .blocker = account->id};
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
            "INSERT INTO holds (run, state, price, input_bound, wanted_output, amount,"
            " tokens, cloud, blocker, extra_output)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
            run->id, state, call.price, call.input_bound, call.wanted_output, amount, tokens,
            call.cloud && granted, ruling.blocker, call.extra_output);

    /* A run has no cap of its own, so nothing is held on its account. */
    const int64_t ids[] = {run->mission_account, run->payer_account, run->cluster_account};
    for (size_t i = 0; granted && i < COUNT(ids); i++)
        db_exec(db,
                "UPDATE accounts SET held = held + ?, tokens_held = tokens_held + ? WHERE id = ?",
                amount, tokens, ids[i]);
}

const char *budget_dollar_cap(struct db *db, const struct run *run)
{
    struct capped capped = capped_above(db, run);

    for (size_t i = 0; i < capped.count; i++)
        if (capped.accounts[i].cap != INT64_MAX)
            return owner_of(db, run, &capped.accounts[i]);
    return NULL;
}

bool budget_refuses(struct db *db, const struct run *run, struct call_size call)
{
    struct error ignored;

    return judge(db, run, call, 0, &ignored).verdict == HOLD_REFUSED;
}

enum hold_verdict budget_hold(struct db *db, const struct run *run, struct call_size call,
                              int64_t *max_output, struct error *err)
{
    /* A call that budget_wake let through has had its wait, and swaps that hold for this one. */
    bool woken = db_int(db, "SELECT 1 FROM holds WHERE run = ?", run->id);
    if (woken)
        (void)budget_settle(db, run, NULL);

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
        if (run->at_gates)
            rates_settle(db, run->id, -1, clock_now());
    }
    struct price price = money_price(json_get(hold, "price"));
    micro_usd cost =
        !usage || json_bool(usage, "estimated")
            ? money_cost(price, input, output)
            : money_charge(price, (struct usage){input, json_int(usage, "cached"),
                                                 json_int(usage, "cache_write"), output});

    db_exec(db, "DELETE FROM holds WHERE run = ?", run->id);
    const int64_t ids[] = {run->mission_account, run->payer_account, run->cluster_account,
                           run->account};
    for (size_t i = 0; i < COUNT(ids); i++) {
        bool held = ids[i] != run->account;
        db_exec(
            db,
            "UPDATE accounts SET held = held - ?1, tokens_held = tokens_held - ?2,"
            " spent = spent + ?3, cost = cost + ?3, tokens_spent = tokens_spent + ?4 + ?5,"
            " input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5 WHERE id = ?6",
            held ? json_int(hold, "amount") : 0, held ? json_int(hold, "tokens") : 0, cost, input,
            output, ids[i]);
    }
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
            db_exec(db, "DELETE FROM holds WHERE run = ?", run.id);
            write_hold(db, &run, "reserved", call, ruling);
            lease_wake(db, run.id);
        } else if (ruling.blocker != json_int(hold, "blocker")) {
            db_exec(db, "UPDATE holds SET blocker = ? WHERE run = ?", ruling.blocker, run.id);
        }
    }
}
