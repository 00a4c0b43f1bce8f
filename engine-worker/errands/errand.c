#include "engine-worker/errands/errand.h"

#include <stdlib.h>
#include <utlist.h>

#include "engine-worker/errands/trouble.h"
#include "engine-worker/map/asking.h"
#include "engine-worker/voice/voice.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

/* Each report is a commit. */
#define REPORT_EVERY_MS 500

static const struct errand_kind *const kinds[] = {
    &trace_errand,       &sync_errand,       &pull_errand,      &search_errand,
    &benchmark_errand,   &delivery_errand,   &mcp_tools_errand, &embed_errand,
    &embed_query_errand, &source_errand,     &git_errand,       &deploy_errand,
    &export_errand,      &mesh_call_errand,  &mesh_sync_errand, &mesh_scan_errand,
    &live_errand,        &transcribe_errand, &speak_errand,     &map_errand,
};

static struct errand *held;

static void report(void *context)
{
    struct errand *errand = context;

    timer_cancel(errand->report);
    errand->reported_at = clock_steady();
    worker_send(OBJECT(KV("type", "errand_report"), KV("errand", errand->id),
                       KV("fence", errand->fence), KV("progress", json_read(errand->progress)),
                       KV("outcome", json_read_own(errand->outcome))));
}

void errand_progress(struct errand *errand, const json_t *progress)
{
    const char *text = json_text(progress);
    int64_t wait = errand->reported_at + REPORT_EVERY_MS - clock_steady();

    if (text_is(text, errand->progress))
        return;
    free(errand->progress);
    errand->progress = xstrdup(text);
    if (wait > 0)
        timer_after(errand->report, wait);
    else
        report(errand);
}

void errand_step(struct errand *errand, int64_t number, const json_t *question)
{
    worker_send(OBJECT(KV("type", "errand_report"), KV("errand", errand->id),
                       KV("fence", errand->fence), KV("step", number), KV("question", question)));
}

void errand_answer(const json_t *message)
{
    struct errand *errand;

    LL_FOREACH (held, errand)
        if (text_is(errand->id, json_str(message, "errand")) &&
            errand->fence == json_int(message, "fence") && errand->begun && errand->kind->answer)
            errand->kind->answer(errand, message);
}

void errand_end(struct errand *errand, json_t *outcome)
{
    /* Out of touch with the keeper, this worker holds its requests back: no fault of the errand. */
    if (json_get(outcome, "error") && !worker_may_act())
        PUT(outcome, "retry_ms", 1);
    free(errand->outcome);
    errand->outcome = xstrdup(json_text(outcome));
    report(errand);
}

void errand_request(struct errand *errand, struct egress_request request)
{
    struct error err;

    request.route = request.route ? request.route : errand->route;
    request.context = errand;
    request.may_send = worker_may_act;
    errand->egress = egress_start(&request, &err);
    if (!errand->egress)
        errand_end(errand, trouble_starting(&err));
}

void errand_list(struct errand *errand, listing_fn *on_done)
{
    errand->listing = listing_start(errand->route, worker_may_act, on_done, errand);
}

static void drop(struct errand *errand)
{
    LL_DELETE(held, errand);
    if (errand->egress)
        egress_cancel(errand->egress);
    if (errand->listing)
        listing_cancel(errand->listing);
    if (errand->call)
        model_call_cancel(errand->call);
    if (errand->begun && errand->kind->release)
        errand->kind->release(errand);
    timer_free(errand->report);
    arena_free(&errand->arena);
    free(errand->progress);
    free(errand->outcome);
    free(errand);
}

static void begin(struct errand *errand)
{
    if (errand->begun || !worker_may_act())
        return;
    errand->begun = true;
    errand->kind->begin(errand);
}

void errand_stop(const json_t *message)
{
    struct errand *errand;
    struct errand *next;

    LL_FOREACH_SAFE (held, errand, next)
        if (text_is(errand->id, json_str(message, "errand")) &&
            errand->fence <= json_int(message, "fence"))
            drop(errand);
}

void errand_take(const json_t *grant)
{
    struct errand *errand = xalloc(sizeof *errand);

    errand_stop(grant); /* an earlier try at it */
    LL_APPEND(held, errand);
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_is(kinds[i]->name, json_str(grant, "kind")))
            errand->kind = kinds[i];
    errand->id = arena_strdup(&errand->arena, json_str(grant, "errand"));
    errand->fence = json_int(grant, "fence");
    errand->tries = json_int(grant, "tries");
    errand->report = timer_new(report, errand);
    if (!errand->kind) {
        errand_end(errand, errand_failure(FAULT_UNAVAILABLE, "The worker is of another version "
                                                             "than the keeper. Restart it."));
        return;
    }
    scope_enter(&errand->arena);
    errand->input = json_deep_copy(json_get(grant, "input"));
    errand->route = json_deep_copy(json_get(grant, "route"));
    errand->state = scope_alloc(errand->kind->state_size + 1);
    scope_leave(&errand->arena);
    begin(errand);
}

json_t *errands_held(void)
{
    json_t *list = json_array();
    const struct errand *errand;

    LL_FOREACH (held, errand)
        PUSH(list, OBJECT(KV("errand", errand->id), KV("fence", errand->fence)));
    return list;
}

void errands_resume(void)
{
    struct errand *errand;

    LL_FOREACH (held, errand) {
        if (errand->outcome)
            report(errand);
        else
            begin(errand);
    }
}

void errands_drop_all(void)
{
    while (held)
        drop(held);
}
