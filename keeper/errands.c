#include "keeper/errands.h"

#include <inttypes.h>
#include <utlist.h>

#include "keeper/benchmarks.h"
#include "keeper/deliveries.h"
#include "keeper/export.h"
#include "keeper/indexing.h"
#include "keeper/lookups.h"
#include "keeper/map.h"
#include "keeper/mcp.h"
#include "keeper/mesh.h"
#include "keeper/speech.h"
#include "keeper/workers.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/deliveries.h"
#include "sql/store/errands.h"
#include "sql/store/privacy.h"
#include "sql/store/speech_cache.h"

#define SWEEP_EVERY_MS MINUTE

static const struct errand_rules *const kinds[] = {
    &trace_rules,     &sync_rules,      &pull_rules,       &search_rules,      &benchmark_rules,
    &delivery_rules,  &mcp_tools_rules, &embed_rules,      &embed_query_rules, &source_rules,
    &git_rules,       &deploy_rules,    &export_rules,     &mesh_call_rules,   &mesh_sync_rules,
    &mesh_scan_rules, &live_rules,      &transcribe_rules, &speak_rules,       &map_rules,
};

static const struct errand_rules *rules_of(const json_t *errand)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_is(kinds[i]->kind, json_str(errand, "kind")))
            return kinds[i];
    return NULL;
}

static bool is_running(const json_t *errand)
{
    return text_is(json_str(errand, "status"), "running");
}

static void stop(struct keeper *keeper, const char *worker, const char *id, int64_t fence)
{
    turn_tell(keeper, worker,
              OBJECT(KV("type", "errand_stop"), KV("errand", id), KV("fence", fence)));
}

static void notify(struct keeper *keeper, const json_t *errand)
{
    replays_notify(keeper, strf(TOPIC_ERRAND "%s", json_str(errand, "id")));
}

static void finish(struct keeper *keeper, const json_t *errand, const json_t *outcome)
{
    const struct errand_rules *rules = rules_of(errand);

    errand_finish(keeper->db, json_str(errand, "id"), outcome);
    if (rules && rules->ended)
        rules->ended(keeper->db, errand, outcome);
    if (is_running(errand))
        stop(keeper, json_str(errand, "worker"), json_str(errand, "id"), json_int(errand, "fence"));
    notify(keeper, errand);
}

static void audit(struct db *db, const char *kind, const json_t *errand, const json_t *route)
{
    audit_add(
        db, kind, text_or(json_str(errand, "asked_by"), ACTOR_ENGINE),
        text_or(address_host(json_str(route, "base_url")), text_or(json_str(route, "host"), "")),
        OBJECT(KV("purpose", rules_of(errand)->purpose), KV("errand", json_get(errand, "id")),
               KV("provider", json_get(route, "provider")), KV("model", json_get(route, "model"))));
}

void errands_heartbeat(struct keeper *keeper, const json_t *message)
{
    const char *worker = json_str(message, "worker");
    json_t *listed = json_object();

    EACH (held, json_get(message, "errands"))
        PUT(listed, text_or(json_str(held, "errand"), ""), held);
    EACH (errand, errands_of_worker(keeper->db, worker)) {
        const char *id = json_str(errand, "id");
        int64_t fence = json_int(errand, "fence");

        if (json_int(json_get(listed, id), "fence") == fence)
            (void)json_object_del(listed, id);
        else if (fence <= json_int(message, "seen"))
            errand_requeue(keeper->db, id, 0); /* the grant was lost */
    }
    EACH (held, worker ? json_values(listed) : NULL)
        stop(keeper, worker, json_str(held, "errand"), json_int(held, "fence"));
}

static void take_outcome(struct keeper *keeper, json_t *errand, json_t *outcome)
{
    const struct errand_rules *rules = rules_of(errand);
    const char *id = json_str(errand, "id");

    if (errand_failed_with(outcome, FAULT_PRIVACY))
        audit(keeper->db, AUDIT_BLOCKED, errand, rules->prepare(keeper->db, errand));
    if (!json_get(outcome, "error")) {
        finish(keeper, errand,
               rules->settle ? rules->settle(keeper->db, errand, outcome) : outcome);
    } else if (json_get(outcome, "retry_ms") && json_int(errand, "tries") < rules->most_tries) {
        errand_requeue(keeper->db, id, json_int(outcome, "retry_ms"));
        stop(keeper, json_str(errand, "worker"), id, json_int(errand, "fence"));
    } else {
        finish(keeper, errand, outcome);
    }
}

static void answer(struct keeper *keeper, const json_t *errand, const json_t *message)
{
    turn_tell(
        keeper, json_str(errand, "worker"),
        json_merge(OBJECT(KV("type", "errand_answer"), KV("errand", json_get(errand, "id")),
                          KV("fence", json_get(errand, "fence")),
                          KV("step", json_get(message, "step"))),
                   rules_of(errand)->answer(keeper->db, errand, json_get(message, "question"))));
}

void errands_report(struct keeper *keeper, const json_t *message)
{
    json_t *errand = errand_get(keeper->db, json_str(message, "errand"));

    if (!is_running(errand) || json_int(errand, "fence") != json_int(message, "fence"))
        return;
    if (json_get(message, "progress")) {
        errand_set_progress(keeper->db, json_str(errand, "id"), json_get(message, "progress"));
        notify(keeper, errand);
    }
    if (json_get(message, "step") && rules_of(errand) && rules_of(errand)->step)
        rules_of(errand)->step(keeper, errand, json_int(message, "step"));
    if (json_get(message, "question") && rules_of(errand) && rules_of(errand)->answer)
        answer(keeper, errand, message);
    if (json_is_object(json_get(message, "outcome")))
        take_outcome(keeper, errand, json_deep_copy(json_get(message, "outcome")));
}

static const char *least_busy(struct keeper *keeper)
{
    const struct worker *worker;
    const char *best = NULL;
    size_t least = SIZE_MAX;

    LL_FOREACH (keeper->workers, worker) {
        size_t load = json_array_size(errands_of_worker(keeper->db, worker->id));
        if (worker_runs_errands(keeper, worker) && load < least) {
            best = worker->id;
            least = load;
        }
    }
    return best;
}

static const char *worker_for(struct keeper *keeper, const json_t *errand)
{
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker)
        if (worker_is_available(worker) &&
            text_is(worker->id, json_str(json_get(errand, "input"), "worker")))
            return worker->id;
    return least_busy(keeper);
}

static void grant(struct keeper *keeper, const char *id)
{
    json_t *errand = errand_get(keeper->db, id);
    const char *worker = worker_for(keeper, errand);
    const struct errand_rules *rules = rules_of(errand);
    json_t *route = rules ? rules->prepare(keeper->db, errand) : NULL;
    bool private = privacy_applies(keeper->db, NULL) || json_bool(route, "private");

    if (!route)
        return;
    if (json_get(route, "error")) {
        finish(keeper, errand, route);
        return;
    }
    if (private && (rules->goes_out || !json_bool(route, "local"))) {
        audit(keeper->db, AUDIT_BLOCKED, errand, route);
        finish(keeper, errand,
               errand_failure(FAULT_PRIVACY,
                              strf("Privacy mode blocked %s, since that reaches outside your "
                                   "network. Switch it off in Settings to go ahead.",
                                   rules->purpose)));
        return;
    }
    PUT(route, "private", private);
    if (!rules->stays_in && !json_bool(route, "stays_in"))
        audit(keeper->db, AUDIT_EGRESS, errand, route);
    turn_tell(keeper, worker,
              OBJECT(KV("type", "errand"), KV("errand", id), KV("kind", rules->kind),
                     KV("fence", errand_lease(keeper->db, id, worker, private)),
                     KV("tries", json_int(errand, "tries") + 1),
                     KV("input", json_get(errand, "input")), KV("route", route)));
}

/* Why an errand must be given up, or NULL. A restarted keeper has yet to hear from its workers. */
static const char *reason_to_give_up(struct keeper *keeper, const json_t *errand)
{
    const struct errand_rules *rules = rules_of(errand);
    int64_t now = clock_now();
    int64_t waited = min64(now - json_int(errand, "due_at"), clock_steady() - keeper->started_at);

    if (!rules)
        return "This version of the engine cannot do it.";
    if (now - json_int(errand, "created_at") > rules->most_ms)
        return strf("It was given up after %" PRId64 " minutes. Check that the server at the other "
                    "end is at work, and try again.",
                    rules->most_ms / MINUTE);
    if (is_running(errand))
        return NULL;
    if (json_int(errand, "tries") >= rules->most_tries)
        return strf("It was broken off %" PRId64 " times by the loss of its worker. See the "
                    "engine's log, and try again.",
                    rules->most_tries);
    return !rules->patient && waited > 2 * lease_ms() && !least_busy(keeper) ? NO_WORKER : NULL;
}

static void sweep(struct db *db)
{
    static int64_t swept_at;

    if (swept_at && clock_steady() - swept_at < SWEEP_EVERY_MS)
        return;
    swept_at = clock_steady();
    for (size_t i = 0; i < COUNT(kinds); i++)
        errands_sweep(db, kinds[i]->kind, clock_now() - kinds[i]->keep_ms);
    speech_cache_expire(db, clock_now());
}

void errands_step(struct keeper *keeper)
{
    bool delivering = deliveries_step(keeper->db);

    EACH (errand, errands_unfinished(keeper->db)) {
        const struct errand_rules *rules = rules_of(errand);
        const char *reason = reason_to_give_up(keeper, errand);

        if (reason)
            finish(keeper, errand, errand_failure(FAULT_UNAVAILABLE, reason));
        else if (!is_running(errand) && json_int(errand, "due_at") <= clock_now() &&
                 errands_count_running(keeper->db, rules->kind) < rules->most_at_once &&
                 least_busy(keeper))
            grant(keeper, json_str(errand, "id"));
    }
    if (delivering)
        deliveries_collect(keeper->db);
    speech_step(keeper->db);
    sweep(keeper->db);
}

/* The steps are Test Trace's. One that was cut short has only those in its progress. */
static void replay_failure(const json_t *errand, const json_t *failure, struct replay_page *page)
{
    const json_t *steps = json_get(failure, "steps");
    json_t *problem = errand_problem(failure, json_str(json_get(errand, "input"), "path"));

    steps = steps ? steps : json_get(json_get(errand, "progress"), "steps");
    PUT(problem, "steps", steps ? steps : json_array());
    replay_details(page, problem);
}

void errands_replay(struct db *db, const char *name, struct replay_page *page)
{
    const json_t *errand = errand_get(db, name);
    const json_t *outcome = json_get(errand, "outcome");
    const struct errand_rules *rules = rules_of(errand);

    if (!rules)
        replay_failure(NULL, errand_failure(FAULT_GONE, "Its outcome is no longer kept."), page);
    else if (rules->replay_stored)
        rules->replay_stored(db, errand, page);
    else if (rules->replay)
        rules->replay(errand, page);
    else if (json_get(outcome, "error"))
        replay_failure(errand, outcome, page);
    else if (outcome && rules->resumes)
        replay_resume(page, name);
    else if (outcome)
        replay_json(page, json_get(outcome, "reply"));
}

void errands_deserted(struct db *db, const char *name)
{
    const struct errand_rules *rules = rules_of(errand_get(db, name));

    if (!rules || !rules->outlives_client)
        errand_cancel(db, name);
}
