#include "keeper/append.h"

#include "keeper/counters.h"
#include "keeper/intents.h"
#include "keeper/pulse.h"
#include "keeper/warrants.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/budgets.h"
#include "sql/store/journal.h"
#include "sql/store/leases.h"
#include "sql/store/rates.h"
#include "sql/store/routes.h"
#include "sql/store/slots.h"

json_t *append_page(struct keeper *keeper, const struct run *run, const char *type, int64_t from,
                    const json_t *route)
{
    json_t *records = journal_page(keeper->db, run->id, from);
    int64_t total = journal_length(keeper->db, run->id);
    size_t count = json_array_size(records);
    json_t *page = OBJECT(KV("type", type), KV("run", run->id), KV("fence", run->fence),
                          KV("from", from), KV("total", total), KV("records", records));
    const json_t *last = json_array_get(records, count - 1);
    struct error err;

    /* Only what was started under this lease is carried out. */
    if (text_is(type, "answer") || (text_is(type, "page") && run->append_no > 0))
        warrants_attach(keeper->db, run, records, run->answer_from - from);
    if (from + (int64_t)count < total || record_kind(last) != RECORD_MODEL_CALL)
        return page;

    const json_t *slot = route ? NULL : slot_of_run(keeper->db, run->id, json_int(last, "slot"));
    if (slot)
        route = route_resolve_in(keeper->db, run->cluster_id, slot, &err);
    PUT(page, "route", route);
    return page;
}

/* Loads the run that a message is about, if its sender still has the lease; else says so. */
static bool load_leased(struct keeper *keeper, const json_t *message, struct run *run)
{
    const char *worker = json_str(message, "worker");
    int64_t fence = json_int(message, "fence");

    if (run_load(keeper->db, json_int(message, "run"), run) && text_is(run->worker, worker) &&
        run->fence == fence)
        return true;
    if (worker)
        turn_tell(keeper, worker,
                  OBJECT(KV("type", "lost"), KV("run", run->id), KV("fence", fence)));
    return false;
}

static void note_model_error(struct db *db, struct run *run, const json_t *fact)
{
    if (json_int(fact, "retry_ms") > 0) {
        run->not_before = clock_now() + json_int(fact, "retry_ms");
        lease_delay(db, run->id, run->not_before);
    }
    if (json_get(fact, "learn"))
        slot_learn(db, run->id, json_get(fact, "learn"));
}

static void store_fact(struct db *db, struct run *run, const json_t *fact)
{
    enum record_kind kind = record_kind(fact);
    json_t *record = json_copy((json_t *)fact);

    if (kind == RECORD_MODEL_REPLY || kind == RECORD_MODEL_ERROR) {
        const json_t *usage = json_get(fact, "usage");
        int64_t tokens = json_int(usage, "input") + json_int(usage, "output");
        int64_t streamed_ms = json_get(fact, "first_ms")
                                  ? max64(json_int(fact, "ms") - json_int(fact, "first_ms"), 0)
                                  : 0;

        if (run->at_gates)
            rates_settle(db, run->id, usage ? tokens : -1, clock_now() - streamed_ms);
        PUT(record, "cost", budget_settle(db, run, usage));
        pulse_count_tokens(tokens);
        counters_note_call(run->provider, run->model, record);
    }
    if (kind == RECORD_MODEL_ERROR)
        note_model_error(db, run, fact);
    else if (json_bool(fact, "adjusted"))
        slot_confirm(db, run->id);
    journal_append(db, run, record);
}

/* Returns whether the worker still has the run. */
static bool store_append(struct db *db, struct run *run, const json_t *message,
                         const json_t **route)
{
    bool step = false;

    EACH (fact, json_get(message, "facts")) {
        store_fact(db, run, fact);
        step = step || record_kind(fact) != RECORD_STARTED;
    }
    run->answer_from = journal_length(db, run->id);
    lease_note_append(db, run->id, json_int(message, "n"), run->answer_from, step);
    if (run->has_mail)
        mail_deliver(db, run);
    EACH (intent, json_get(message, "intents"))
        if (!intent_decide(db, run, intent, route))
            return false;

    if (json_bool(message, "release"))
        lease_release(db, run->id);
    else if (json_get(message, "park") && journal_length(db, run->id) == run->answer_from)
        lease_park(db, run->id, json_str(message, "park"), 0);
    else
        return true;
    return false;
}

void append_commit(struct keeper *keeper, const json_t *message)
{
    int64_t number = json_int(message, "n");
    const json_t *route = NULL;
    struct run run;

    if (!load_leased(keeper, message, &run) || number < run.append_no || number > run.append_no + 1)
        return;

    bool kept = number == run.append_no || store_append(keeper->db, &run, message, &route);
    json_t *answer = kept ? append_page(keeper, &run, "answer", run.answer_from, route)
                          : OBJECT(KV("type", "lost"), KV("run", run.id), KV("fence", run.fence));
    PUT(answer, "n", number);
    turn_tell(keeper, json_str(message, "worker"), answer);
}

void append_read(struct keeper *keeper, const json_t *message)
{
    struct run run;

    if (load_leased(keeper, message, &run))
        turn_tell(keeper, run.worker,
                  append_page(keeper, &run, "page", json_int(message, "from"), NULL));
}
