#include "keeper/model_calls.h"

#include <inttypes.h>

#include "keeper/choice.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/records.h"

#include "lib/text.h"
#include "sql/store/budgets.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/rates.h"
#include "sql/store/slots.h"

/* What prompt and reply together may come to. */
struct limit {
    int64_t tokens; /* 0 for no limit */
    const char *name;
};

static struct limit lower(struct limit limit, int64_t tokens, const char *name)
{
    return tokens > 0 && (!limit.tokens || tokens < limit.tokens) ? (struct limit){tokens, name}
                                                                  : limit;
}

static struct limit limit_of(const json_t *route)
{
    struct limit limit = {0};

    limit = lower(limit, json_int(route, "usable_window"), "context window");
    limit = lower(limit, rates_largest_call(json_get(route, "gates")), "token limit");
    return lower(limit, json_int(route, "max_request_tokens"), "token limit at its provider");
}

/* Lowers *output to leave room for the prompt; up to a quarter of the limit is kept for it. Returns
 * the too_long record if the prompt must shrink first. One that cannot is tried as it is. */
static json_t *fit(const json_t *intent, const struct choice *choice, int64_t *output)
{
    struct limit limit = limit_of(choice->route);
    int64_t estimate = json_int(intent, "estimate");
    int64_t fitted = json_int(intent, "fitted");

    if (!limit.tokens)
        return NULL;

    int64_t kept = min64(*output, max64(limit.tokens / 4, 1));
    int64_t room = max64(limit.tokens - kept, 1);
    *output = min64(*output, max64(kept, limit.tokens - estimate - estimate / 8));
    if (estimate <= room || (fitted && fitted <= room))
        return NULL;
    return record_new(
        RECORD_TOO_LONG,
        OBJECT(KV("slot", json_get(choice->slot, "number")), KV("room", room),
               KV("limit", strf("%s's %s of %" PRId64, json_str(choice->route, "model"), limit.name,
                                limit.tokens))));
}

static void store(struct db *db, const struct run *run, const struct choice *choice, json_t *record)
{
    if (json_array_size(choice->notices) > 0)
        PUT(record, "notices", choice->notices);
    journal_append(db, run, record);
}

static json_t *call_record(const json_t *intent, const struct choice *choice, int64_t input,
                           int64_t output)
{
    const json_t *route = choice->route;
    const json_t *number = json_get(choice->slot, "number");
    json_t *record = record_new(
        RECORD_MODEL_CALL,
        OBJECT(KV("turn", json_get(intent, "turn")), KV("attempt", json_get(intent, "attempt")),
               KV("slot", number), KV("provider", json_get(route, "provider")),
               KV("model", json_get(route, "model")),
               KV("host", address_host(json_str(route, "base_url"))), KV("input_bound", input),
               KV("max_output", output)));

    if (json_int(intent, "images") && json_is_false(json_get(route, "vision")))
        PUT(record, "blind", json_true());
    if (json_get(intent, "debugging") && json_equal(number, json_get(intent, "slot")))
        PUT(record, "debugging", json_true());
    return record;
}

/* False if the run must wait in line, and has been parked. */
static bool take_turn(struct db *db, const struct run *run, const struct choice *choice,
                      struct call_size size)
{
    bool is_news = false;
    const char *why =
        rates_take(db, run->id, json_get(choice->route, "gates"),
                   size.input_bound + size.wanted_output + size.extra_output, &is_news);
    if (!why)
        return true;

    (void)budget_settle(db, run, NULL); /* whatever was reserved for it while it waited for that */
    if (is_news)
        store(db, run, choice, record_new(RECORD_WAITING, OBJECT(KV("why", why))));
    lease_park(db, run->id, "rate", 0);
    return false;
}

/* A run that already has an answer that will do gives that. Returns whether it goes on. */
static bool deny(struct db *db, const struct run *run, const json_t *intent, const char *outcome,
                 const char *why)
{
    json_t *otherwise = json_get(intent, "otherwise");
    bool goes_on = otherwise && record_kind(otherwise) == RECORD_CHECK_RESULT;

    if (goes_on)
        journal_append(db, run, otherwise);
    else
        run_end(db, run, outcome, why);
    return goes_on;
}

static bool admit(struct db *db, const struct run *run, const json_t *intent,
                  const struct choice *choice, struct call_size size, const json_t **route)
{
    struct error err;
    int64_t output = 0;

    /* A call that can never be paid for is not kept waiting in line to hear so. */
    bool is_limited = json_array_size(json_get(choice->route, "gates")) > 0;
    if ((is_limited ? !budget_refuses(db, run, size) : run->at_gates) &&
        !take_turn(db, run, choice, size))
        return false;

    enum hold_verdict verdict = budget_hold(db, run, size, &output, &err);
    if (verdict == HOLD_REFUSED)
        return deny(db, run, intent, OUTCOME_BUDGET, err.detail);
    if (verdict == HOLD_WAITS) {
        lease_park(db, run->id, "budget", 0);
        return false;
    }
    *route = choice->route;
    store(db, run, choice, call_record(intent, choice, size.input_bound, output));
    return true;
}

bool model_call_decide(struct db *db, const struct run *run, const json_t *intent,
                       const json_t **route)
{
    struct choice choice;
    const char *why = NULL;

    if (clock_now() < run->not_before) {
        lease_park(db, run->id, "retry", run->not_before);
        return false;
    }
    if (!choice_make(db, run, intent, &choice, &why))
        return deny(db, run, intent, OUTCOME_FAILED, why);
    slot_note_call(db, run->id, choice.slot, choice.route);

    struct call_size size = choice.size;
    json_t *too_long = fit(intent, &choice, &size.wanted_output);
    if (too_long) {
        store(db, run, &choice, too_long);
        return true;
    }
    return admit(db, run, intent, &choice, size, route);
}
