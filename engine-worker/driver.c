#include "engine-worker/driver.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#include "engine-worker/providers/call.h"
#include "engine-worker/run/ask.h"
#include "engine-worker/run/checking.h"
#include "engine-worker/run/compact.h"
#include "engine-worker/run/prompt.h"
#include "engine-worker/run/sequence.h"
#include "engine-worker/tools/act.h"
#include "engine-worker/tools/pool.h"
#include "engine-worker/worker.h"
#include "lib/hooks.h"
#include "lib/pack.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"

/* A reply may hold any number of calls, and each hook is a process. */
#define MOST_CALLS_IN_HOOKS 8

/* A turn's results may together be more than a message holds, so an append stops past this. */
#define APPEND_BYTES (8 * MIB)

struct fact {
    char *record; /* JSON */
    struct fact *prev, *next;
};

struct job {
    int64_t run, fence;
    const char *mission, *topic, *agent, *cluster; /* in the state's arena */
    struct run_state state;
    int64_t total;      /* the journal's length, as far as is known */
    char *route;        /* JSON, for a recorded model call that is yet to be made */
    struct buf request; /* packed, while unanswered */
    int64_t appends, sent_at;
    struct fact *unsent;
    bool has_mail, held_back;
    struct model_call *model_call;
    UT_hash_handle hh;
};

static struct job *jobs;

static void advance(struct job *job, const json_t *fact, const json_t *route);

static struct job *find(int64_t run)
{
    struct job *job;

    HASH_FIND(hh, jobs, &run, sizeof run, job);
    return job;
}

static bool is_asking(const struct job *job)
{
    return job->request.len > 0;
}

static void replace_text(char **held, const json_t *value)
{
    free(*held);
    *held = value ? xstrdup(json_text(value)) : NULL;
}

static void note_fact(struct job *job, const json_t *record)
{
    struct fact *fact = xalloc(sizeof *fact);

    replace_text(&fact->record, record);
    DL_APPEND(job->unsent, fact);
}

static void forget_first_fact(struct job *job)
{
    struct fact *fact = job->unsent;

    DL_DELETE(job->unsent, fact);
    free(fact->record);
    free(fact);
}

/* Those that are left belong to calls that still count as running, so the run stays busy. */
static json_t *take_unsent(struct job *job)
{
    json_t *records = json_array();

    for (size_t bytes = 0; job->unsent && bytes < APPEND_BYTES; forget_first_fact(job)) {
        bytes += strlen(job->unsent->record);
        PUSH(records, json_read_own(job->unsent->record));
    }
    return records;
}

static void drop(struct job *job)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links */
    HASH_DEL(jobs, job);
    if (job->model_call)
        model_call_cancel(job->model_call);
    pool_disown(job);
    acts_disown(job);
    while (job->unsent)
        forget_first_fact(job);
    run_state_free(&job->state);
    free(job->route);
    buf_free(&job->request);
    free(job);
    worker_note_drop();
}

static void on_text(void *context, const char *delta)
{
    const struct job *job = context;

    if (!topic_watched(job->topic))
        return;

    const char *frame =
        strf("event: delta\ndata: %s\n\n",
             json_text(OBJECT(KV("kind", "delta"), KV("run_id", job->run),
                              KV("agent_id", job->agent), KV("turn", job->state.turns + 1),
                              KV("attempt", job->state.attempts), KV("text", delta))));
    topic_publish(worker_bus(), job->topic, FRAME_TEXT, frame, strlen(frame));
}

static void on_model_record(void *context, json_t *record)
{
    struct job *job = context;

    job->model_call = NULL;
    sequence_spell_out(&job->state, record);
    PUT(record, "slot", job->state.steering.slot);
    if (job->state.steering.adjustments > 0)
        PUT(record, "adjusted", json_true());
    advance(job, record, NULL);
}

static void on_act_done(void *owner, int64_t index, json_t *outcome)
{
    struct job *job = owner;
    const struct tool *tool = run_tool(&job->state, job->state.last->calls[index].name);

    advance(job, json_merge(record_tool_result(index, tool->name, NULL, false), outcome), NULL);
}

static void launch_reader(struct job *job, int64_t index, const json_t *warrant)
{
    const struct tool *tool = NULL;
    struct error ignored; /* it passed this check when it was launched */
    const json_t *arguments =
        run_check_call(&job->state, &job->state.last->calls[index], &tool, &ignored);

    act_start(&(struct order){job, index, on_act_done, tool->name, job->cluster, job->agent,
                              job->mission, arguments, warrant, worker_may_act});
}

void job_tool_done(void *owner, int64_t call, json_t *record)
{
    struct job *job = owner;

    if (!record)
        job->state.last->calls[call].launched = false;
    if (json_get(record, "warrant"))
        launch_reader(job, call, json_get(record, "warrant"));
    else
        advance(job, record, NULL);
}

static void launch_model_call(struct job *job, const json_t *route)
{
    struct model_listener listener = {on_text, on_model_record, job, worker_may_act};
    struct ask ask = run_ask(&job->state);
    json_t *failed = NULL;

    job->state.launched = true;
    job->model_call =
        model_call_start(&ask, route ? route : json_read(job->route), listener, &failed);
    replace_text(&job->route, NULL);
    if (failed)
        note_fact(job, failed);
}

static void launch_tool(struct job *job, int64_t index)
{
    struct call *call = &job->state.last->calls[index];
    const struct tool *tool = NULL;
    struct error err = {.detail = "This worker cannot run that tool."};
    const json_t *arguments = run_check_call(&job->state, call, &tool, &err);

    call->launched = true;
    if (arguments && action_for(tool)) {
        pool_submit(job, index, tool, job->cluster, arguments);
        return;
    }
    if (arguments && tool->place == TOOL_ON_LOOP) {
        act_start(&(struct order){job, index, on_act_done, tool->name, job->cluster, job->agent,
                                  job->mission, arguments, json_read(call->warrant),
                                  worker_may_act});
        return;
    }
    bool pages = arguments && tool_id(tool) == TOOL_READ_OUTPUT;
    const char *page = pages ? compact_read(&job->state, arguments, &err) : NULL;
    note_fact(job, record_tool_result(index, call->name, page ? page : err.detail, !page));
}

static void on_hooks_done(void *owner, int64_t index, json_t *outcome)
{
    struct job *job = owner;
    const struct call *call = &job->state.last->calls[index];
    json_t *about = OBJECT(KV("call", index), KV("name", run_tool(&job->state, call->name)->name),
                           KV("stage", call->state == CALL_DONE ? HOOK_POST : HOOK_PRE));

    advance(job, record_new(RECORD_HOOK_RESULT, json_merge(about, outcome)), NULL);
}

static void launch_hooks_of(struct job *job, int64_t index)
{
    struct call *call = &job->state.last->calls[index];
    const struct tool *tool = NULL;
    struct error ignored; /* it passed this check before it reached the gate */
    json_t *told = OBJECT(KV("params", run_check_call(&job->state, call, &tool, &ignored)));

    if (call->state == CALL_DONE)
        PUT(told, "result", OBJECT(KV("text", call->result), KV("failed", call->failed)));
    call->launched = true;
    act_start(&(struct order){job, index, on_hooks_done, tool->name, job->cluster, job->agent,
                              job->mission, told, json_read(call->warrant), worker_may_act});
}

static void launch_hooks(struct job *job, const struct turn *turn)
{
    size_t going = 0;

    for (size_t i = 0; i < turn->call_count; i++)
        going += call_is_in_hooks(&turn->calls[i]) && turn->calls[i].launched;
    for (size_t i = 0; i < turn->call_count && going < MOST_CALLS_IN_HOOKS; i++)
        if (call_is_in_hooks(&turn->calls[i]) && !turn->calls[i].launched) {
            launch_hooks_of(job, (int64_t)i);
            going++;
        }
}

static void on_checked(void *owner, UNUSED int64_t index, json_t *outcome)
{
    struct job *job = owner;

    advance(job, checking_record(&job->state, outcome), NULL);
}

static void launch_check(struct job *job)
{
    struct check *check = &job->state.check;
    const json_t *arguments =
        OBJECT(KV("expect", json_read(check->expect)), KV("answer", checking_answer(&job->state)));

    check->launched = true;
    act_start(&(struct order){job, 0, on_checked, NULL, job->cluster, job->agent, job->mission,
                              arguments, json_read(check->warrant), worker_may_act});
}

/* Acts on the intents that the keeper has recorded. */
static void launch(struct job *job, const json_t *route)
{
    const struct turn *turn = job->state.last;

    job->held_back = !worker_may_act();
    if (job->held_back && route)
        replace_text(&job->route, route);
    if (job->held_back)
        return;
    if (job->state.calling && !job->state.launched)
        launch_model_call(job, route);
    for (size_t i = 0; turn && i < turn->call_count; i++)
        if (turn->calls[i].state == CALL_RUNNING && !turn->calls[i].launched)
            launch_tool(job, (int64_t)i);
    if (turn)
        launch_hooks(job, turn);
    if (job->state.check.running && !job->state.check.launched)
        launch_check(job);
}

static void send_again(struct job *job)
{
    job->sent_at = clock_steady();
    bus_send_packed(worker_bus(), CHANNEL_KEEPER, &job->request);
}

static void send_request(struct job *job, const char *type, json_t *request)
{
    PUT(request, "type", type);
    PUT(request, "worker", worker_id());
    PUT(request, "run", job->run);
    PUT(request, "fence", job->fence);
    job->request = BUF(MOST_MESSAGE_BYTES);
    pack_json(&job->request, request);
    send_again(job);
}

/* Applies the unsent facts and those that follow from them, and returns them all in the step. */
static struct step next_step(struct job *job, const json_t *newest)
{
    struct step step = {take_unsent(job)};
    json_t *facts = json_array();

    if (newest)
        PUSH(step.facts, newest);
    do {
        EACH (fact, step.facts) {
            run_apply(&job->state, fact);
            PUSH(facts, fact);
        }
        step = run_next(&job->state);
    } while (json_array_size(step.facts) > 0);
    step.facts = facts;
    return step;
}

/* Takes in a new fact, or the route that came with the journal's last page; both may be NULL. Each
 * is kept only if it cannot be used at once. */
static void advance(struct job *job, const json_t *fact, const json_t *route)
{
    if (fact && (is_asking(job) || job->state.length < job->total))
        note_fact(job, fact);
    if (is_asking(job))
        return;
    if (job->state.length < job->total) {
        send_request(job, "read", OBJECT(KV("from", job->state.length)));
        return;
    }
    launch(job, route);

    struct step step = next_step(job, fact);
    bool release = false;
    if (worker_is_draining() && !step.park &&
        record_kind(json_array_get(step.intents, 0)) != RECORD_FINISHED) {
        step.intents = json_array();
        release = !run_is_busy(&job->state);
    }
    if (json_array_size(step.facts) + json_array_size(step.intents) == 0 && !step.park &&
        !release && !job->has_mail)
        return;

    job->has_mail = false;
    send_request(job, "append",
                 OBJECT(KV("n", ++job->appends), KV("facts", step.facts),
                        KV("intents", step.intents), KV("park", step.park),
                        KV("release", release)));
}

static void take_page(struct job *job, const json_t *page)
{
    EACH (record, json_get(page, "records"))
        run_apply(&job->state, record);
    job->total = json_int(page, "total");
}

void job_start(const json_t *grant)
{
    struct job *job = find(json_int(grant, "run"));

    if (job)
        drop(job);
    job = xalloc(sizeof *job);
    job->run = json_int(grant, "run");
    job->fence = json_int(grant, "fence");
    job->topic =
        arena_strdup(&job->state.arena, strf(TOPIC_MISSION "%s", json_str(grant, "mission")));
    job->mission = arena_strdup(&job->state.arena, json_str(grant, "mission"));
    job->agent = arena_strdup(&job->state.arena, json_str(grant, "agent"));
    job->cluster = arena_strdup(&job->state.arena, json_str(grant, "cluster"));
    HASH_ADD(hh, jobs, run, sizeof job->run, job);

    take_page(job, grant);
    advance(job, json_get(grant, "brief") ? prompt_start(json_get(grant, "brief")) : NULL,
            json_get(grant, "route"));
}

void job_answer(const json_t *message)
{
    struct job *job = find(json_int(message, "run"));

    /* A request that was sent twice is answered twice. A page says by its position whether it is
     * the one awaited; an answer, which may be empty, also by its number. */
    if (!job || !is_asking(job) || job->fence != json_int(message, "fence") ||
        job->state.length != json_int(message, "from"))
        return;
    if (job->state.length < job->total ? json_get(message, "n") != NULL
                                       : json_int(message, "n") != job->appends)
        return;
    buf_free(&job->request);
    take_page(job, message);
    advance(job, NULL, json_get(message, "route"));
}

void job_drop(int64_t run, int64_t fence)
{
    struct job *job = find(run);

    if (job && job->fence == fence)
        drop(job);
}

void jobs_drop_all(void)
{
    while (jobs)
        drop(jobs);
}

size_t jobs_count(void)
{
    return HASH_COUNT(jobs);
}

json_t *jobs_held(void)
{
    json_t *held = json_array();

    for (const struct job *job = jobs; job; job = job->hh.next) {
        json_t *pair = json_array();
        PUSH(pair, job->run);
        PUSH(pair, job->fence);
        PUSH(held, pair);
    }
    return held;
}

void jobs_resend(void)
{
    int64_t now = clock_steady();
    int64_t patience = heartbeat_ms() / 2;

    for (struct job *job = jobs; job; job = job->hh.next) {
        /* A large one takes the keeper longer, and every copy would add to that. */
        if (is_asking(job) &&
            now - job->sent_at >= patience * (int64_t)(1 + job->request.len / MIB))
            send_again(job);
    }
}

void jobs_resume(const json_t *with_mail)
{
    EACH (run, with_mail) {
        struct job *job = find(json_integer_value(run));
        if (job)
            job->has_mail = true;
    }
    for (struct job *job = jobs; job; job = job->hh.next)
        if (job->has_mail || job->held_back)
            advance(job, NULL, NULL);
}
