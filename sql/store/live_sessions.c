#include "sql/store/live_sessions.h"

#include <inttypes.h>

#include "lib/text.h"
#include "sql/store/activity.h"
#include "sql/store/audit.h"
#include "sql/store/errands.h"
#include "sql/store/privacy.h"
#include "sql/store/rates.h"

#define ITS_ACCOUNTS " WHERE id IN (SELECT value ->> 'id' FROM json_each(?))"

struct session {
    const char *id;
    const json_t *row;
    struct price price;
    struct live_tokens used, held;
};

static bool load(struct db *db, const char *id, struct session *session)
{
    const json_t *row =
        db_row(db,
               "SELECT agent_id, cluster_id, accounts AS \"accounts:json\","
               " price AS \"price:json\", input, output, cost, held_input,"
               " held_output, gate AS \"gate:json\" FROM live_sessions WHERE errand = ?",
               id);

    *session = (struct session){id,
                                row,
                                money_price(json_get(row, "price")),
                                live_tokens_of(row),
                                {json_int(row, "held_input"), json_int(row, "held_output")}};
    return row != NULL;
}

static int64_t sum(struct live_tokens tokens)
{
    return tokens.input + tokens.output;
}

static struct live_tokens beyond(struct live_tokens more, struct live_tokens less)
{
    return (struct live_tokens){max64(more.input - less.input, 0),
                                max64(more.output - less.output, 0)};
}

static micro_usd cost_of(const struct session *session, struct live_tokens tokens)
{
    return money_cost(session->price, tokens.input, tokens.output);
}

static void set_hold(struct db *db, const struct session *session, struct live_tokens held)
{
    db_exec(db, "UPDATE accounts SET held = held + ?, tokens_held = tokens_held + ?" ITS_ACCOUNTS,
            cost_of(session, held) - cost_of(session, session->held),
            sum(held) - sum(session->held), json_get(session->row, "accounts"));
    db_exec(db, "UPDATE live_sessions SET held_input = ?, held_output = ? WHERE errand = ?",
            held.input, held.output, session->id);
}

/* What the gate's other sessions hold. */
static json_t *others_at(struct db *db, const json_t *gate, const char *id)
{
    return db_row(db,
                  "SELECT count(*) AS requests, sum(held_input + held_output) AS tokens"
                  " FROM live_sessions WHERE gate ->> 'name' = ? AND errand <> ?",
                  json_str(gate, "name"), id);
}

static bool rate_reached(const char *why, struct error *err)
{
    return fail(err, ERR_RATE_LIMIT, "A rate limit is reached: %s.", why);
}

bool live_session_admit(struct db *db, const json_t *gate, struct live_tokens least,
                        struct error *err)
{
    if (!gate)
        return true;

    /* The open sessions' requests are counted already, so they weigh only on the concurrency. */
    const json_t *others = others_at(db, gate, "");
    const json_t *at_once = OBJECT(KV("label", json_get(gate, "label")),
                                   KV("concurrency", json_get(gate, "concurrency")));
    const char *why = rates_window_is_full(
        db, gate, OBJECT(KV("tokens", json_get(others, "tokens"))), sum(least));

    why = why ? why : rates_gate_is_full(db, at_once, others, 0);
    return !why || rate_reached(why, err);
}

void live_session_open(struct db *db, const char *id, const char *agent_id, const char *cluster_id,
                       const json_t *price, const json_t *gate)
{
    const json_t *accounts =
        db_rows(db,
                "SELECT account AS id, 'Agent ' || id AS who FROM agents WHERE id = ?"
                " UNION ALL SELECT account, 'Cluster ' || id FROM clusters WHERE id = ?",
                agent_id, cluster_id);

    db_exec(db,
            "INSERT INTO live_sessions (errand, agent_id, cluster_id, accounts, price, gate)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            id, agent_id, cluster_id, accounts, price, gate);
}

json_t *live_session_charge(struct db *db, const char *id, struct live_tokens used)
{
    struct session session;

    if (!load(db, id, &session))
        return NULL;

    struct live_tokens fresh = beyond(used, session.used);
    micro_usd cost = cost_of(&session, fresh);
    json_t *progress = OBJECT(KV("cost_usd", money_to_usd(json_int(session.row, "cost") + cost)),
                              KV("input_tokens", session.used.input + fresh.input),
                              KV("output_tokens", session.used.output + fresh.output));

    errand_set_progress(db, id, progress);
    if (sum(fresh) == 0)
        return progress;
    set_hold(db, &session, beyond(session.held, fresh));
    db_exec(db,
            "UPDATE accounts SET spent = spent + ?1, cost = cost + ?1,"
            " tokens_spent = tokens_spent + ?2 + ?3, input_tokens = input_tokens + ?2,"
            " output_tokens = output_tokens + ?3" ITS_ACCOUNTS,
            cost, fresh.input, fresh.output, json_get(session.row, "accounts"));
    db_exec(db,
            "UPDATE live_sessions SET input = input + ?, output = output + ?, cost = cost + ?"
            " WHERE errand = ?",
            fresh.input, fresh.output, cost, id);
    if (json_get(session.row, "gate"))
        rates_count(db, json_str(json_get(session.row, "gate"), "name"), 0, sum(fresh),
                    clock_now());
    activity_note(db, (struct activity){.cost = cost, .tokens = sum(fresh)});
    return progress;
}

static enum hold_verdict judge(struct db *db, const struct session *session, const json_t *payer,
                               struct live_tokens hold, struct error *err)
{
    const char *who = json_str(payer, "who");
    const json_t *left =
        db_row(db,
               "SELECT max(0, cap - spent) AS money, held - ? AS money_held,"
               " max(0, token_cap - tokens_spent) AS tokens,"
               " tokens_held - ? AS tokens_held FROM accounts WHERE id = ?",
               cost_of(session, session->held), sum(session->held), json_int(payer, "id"));
    int64_t money = json_get(left, "money") ? json_int(left, "money") : INT64_MAX;
    int64_t tokens = json_get(left, "tokens") ? json_int(left, "tokens") : INT64_MAX;
    micro_usd amount = cost_of(session, hold);

    if (money != INT64_MAX && !json_get(session->row, "price"))
        fail(err, ERR_INVALID,
             "%s has a dollar budget, and the live model has no known price. Give it one.", who);
    else if (amount > money)
        fail(err, ERR_BUDGET, "%s has %s of its budget left, and talking on needs up to %s.", who,
             money_text(money), money_text(amount));
    else if (sum(hold) > tokens)
        fail(err, ERR_BUDGET,
             "%s has %" PRId64 " tokens of its budget left, and talking on needs up to %" PRId64
             ".",
             who, tokens, sum(hold));
    else
        return (amount > 0 && amount > money - json_int(left, "money_held")) ||
                       sum(hold) > tokens - json_int(left, "tokens_held")
                   ? HOLD_WAITS
                   : HOLD_GRANTED;
    return HOLD_REFUSED;
}

/* Somebody is waiting to talk, so a session that has yet to begin is told why it cannot. */
static enum hold_verdict judge_rate(struct db *db, const struct session *session, int64_t tokens,
                                    struct error *err)
{
    const json_t *all = json_get(session->row, "gate");

    if (!all)
        return HOLD_GRANTED;

    const json_t *gate =
        json_merge(json_merge(json_object(), all), OBJECT(KV("rpm", 0), KV("rpd", 0)));
    const char *spent = rates_day_is_full(db, gate, tokens);
    const char *why =
        spent ? spent : rates_window_is_full(db, gate, others_at(db, gate, session->id), tokens);

    if (!why)
        return HOLD_GRANTED;
    (void)rate_reached(why, err);
    return spent || sum(session->used) == 0 ? HOLD_REFUSED : HOLD_WAITS;
}

enum hold_verdict live_session_hold(struct db *db, const char *id, struct live_tokens wanted,
                                    struct error *err)
{
    struct session session;

    if (!load(db, id, &session)) {
        fail(err, ERR_CONFLICT, "The session has ended.");
        return HOLD_REFUSED;
    }

    struct live_tokens hold = beyond(wanted, session.used);
    enum hold_verdict verdict = judge_rate(db, &session, sum(hold), err);

    if (verdict == HOLD_REFUSED)
        return verdict;
    EACH (payer, json_get(session.row, "accounts")) {
        enum hold_verdict here = judge(db, &session, payer, hold, err);

        if (here == HOLD_REFUSED)
            return here;
        if (here == HOLD_WAITS)
            verdict = here;
    }
    if (verdict == HOLD_GRANTED)
        set_hold(db, &session, hold);
    return verdict;
}

void live_session_close(struct db *db, const char *id, const json_t *used)
{
    struct session session;

    if (!load(db, id, &session))
        return;
    set_hold(db, &session, (struct live_tokens){0});

    const struct live_tokens most = {session.used.input + session.held.input,
                                     session.used.output + session.held.output};
    const json_t *total = live_session_charge(db, id, used ? live_tokens_of(used) : most);
    db_exec(db, "DELETE FROM live_sessions WHERE errand = ?", id);
    audit_add(db, AUDIT_CHANGE, text_or(json_str(errand_get(db, id), "asked_by"), ACTOR_OPERATOR),
              "live_voice_ended",
              json_merge(OBJECT(KV("errand", id), KV("agent_id", json_get(session.row, "agent_id")),
                                KV("cluster_id", json_get(session.row, "cluster_id"))),
                         total));
}

static void end(struct db *db, const char *id, const json_t *failure)
{
    live_session_close(db, id, NULL);
    errand_finish(db, id, failure);
    db_alert_workers(db);
}

void live_sessions_end(struct db *db, const json_t *failure)
{
    EACH (id,
          db_column(db, "SELECT id FROM errands WHERE ended_at IS NULL AND kind = ?", ERRAND_LIVE))
        end(db, json_string_value(id), failure);
}

void live_sessions_make_private(struct db *db)
{
    EACH (session, db_rows(db, "SELECT errand, cluster_id FROM live_sessions"
                               " JOIN errands ON id = errand WHERE NOT private"))
        if (privacy_applies(db, json_str(session, "cluster_id")))
            end(db, json_str(session, "errand"),
                errand_failure(FAULT_PRIVACY, "Privacy mode came on, which ended the session."));
}
