#include <inttypes.h>
#include <string.h>

#include "engine-worker/run/checking.h"
#include "engine-worker/run/compact.h"
#include "engine-worker/run/sequence.h"
#include "engine-worker/run/size.h"
#include "engine-worker/run/state.h"
#include "lib/hooks.h"
#include "lib/text.h"

/* Each may return a page of text, and all of it goes into the next prompt. */
#define MOST_WORKER_CALLS 64

static const char *offered_names(const struct run_state *state)
{
    json_t *names = json_array();

    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (state->offered[i])
            PUSH(names, tools[i].name);
    for (size_t i = 0; i < state->added_count; i++)
        PUSH(names, state->added[i].name);
    return text_or(json_join(names, ", "), "none");
}

const struct tool *run_tool(const struct run_state *state, const char *name)
{
    const struct tool *tool = tool_find(name);

    for (size_t i = 0; i < state->added_count; i++)
        if (text_is(name, state->added[i].name))
            return &state->added[i];
    return tool && state->offered[tool_id(tool)] ? tool : NULL;
}

static bool is_the_workers(const struct tool *tool)
{
    return tool && (tool->place == TOOL_IN_WORKER || tool->place == TOOL_ON_LOOP);
}

static bool over_the_turns_share(const struct run_state *state, const struct call *call)
{
    int earlier = 0;

    for (const struct call *other = state->last->calls; other < call && earlier < MOST_WORKER_CALLS;
         other++)
        earlier += is_the_workers(run_tool(state, other->name));
    return earlier == MOST_WORKER_CALLS;
}

json_t *run_check_call(const struct run_state *state, const struct call *call,
                       const struct tool **tool, struct error *err)
{
    *tool = run_tool(state, call->name);
    if (!*tool) {
        fail(err, ERR_NOT_FOUND, "You have no tool called \"%s\". Your tools: %s.",
             text_clip(call->name, 64), offered_names(state));
        return NULL;
    }
    if (is_the_workers(*tool) && over_the_turns_share(state, call)) {
        fail(err, ERR_TOO_LARGE,
             "%s did not run: one turn may make %d such calls. Ask again in your next.", call->name,
             MOST_WORKER_CALLS);
        return NULL;
    }
    json_t *given = json_parse(call->arguments, strlen(call->arguments), err);
    json_t *checked = given ? tool_check(*tool, given, err) : NULL;

    if (!checked)
        fail(err, ERR_INVALID, "%s did not run, because of its arguments. %s%s", call->name,
             err->detail,
             !given && state->last->cut_off ? " Your reply was cut off: send less at once." : "");
    return checked;
}

bool run_is_busy(const struct run_state *state)
{
    for (size_t i = 0; state->last && i < state->last->call_count; i++)
        if (state->last->calls[i].state == CALL_RUNNING || call_is_in_hooks(&state->last->calls[i]))
            return true;
    return state->calling || state->check.running;
}

static void start_call(const struct run_state *state, const struct call *call, int64_t index,
                       struct step *step)
{
    const struct tool *tool = NULL;
    struct error err;
    const char *refusal = sequence_refusal(state, call);

    if (refusal) {
        PUSH(step->facts, json_merge(record_tool_result(index, call->name, refusal, true),
                                     OBJECT(KV("refused", json_true()))));
        return;
    }
    json_t *arguments = run_check_call(state, call, &tool, &err);
    if (!arguments) {
        PUSH(step->facts, record_tool_result(index, call->name, err.detail, true));
        return;
    }
    json_t *intent = record_new(RECORD_TOOL_START, OBJECT(KV("call", index), KV("name", tool->name),
                                                          KV("arguments", arguments)));
    if (call->approval)
        PUT(intent, "approval", call->approval);
    if (call->again)
        PUT(intent, "again", call->again);
    PUSH(step->intents, intent);
}

/* No file has these names. The second is for listings and searches, which wait only for code. */
#define ANY_FILE "/"
#define SOME_FILES "//"

/* The file that a call uses, if any. Paths that differ only in their folders' spelling end alike.
 */
static const char *file_name_of(const struct run_state *state, const struct call *call)
{
    const struct tool *tool = NULL;
    struct error ignored;
    const char *path = json_str(run_check_call(state, call, &tool, &ignored), "filename");

    if (tool && (tool->runs_code || tool->reads_any))
        return ANY_FILE;
    if (path)
        return basename(path);
    return tool && tool->place == TOOL_IN_WORKER ? SOME_FILES : NULL;
}

/* Calls on one file keep their order. Otherwise a write could overtake the delete before it, which
 * waits for a person, and then be deleted. Code may use any file. `busy` gathers the files of
 * earlier unfinished calls. */
static bool must_follow(const struct run_state *state, const struct call *call, json_t *busy)
{
    const char *name = state->last->call_count > 1 ? file_name_of(state, call) : NULL;
    bool taken =
        name && ((json_get(busy, name) && !text_is(name, SOME_FILES)) || json_get(busy, ANY_FILE) ||
                 (text_is(name, ANY_FILE) && json_object_size(busy) > 0));

    if (name)
        PUT(busy, name, json_true());
    return taken;
}

static void ask_for_post_hooks(const struct run_state *state, struct step *step)
{
    for (int64_t i = 0; state->last && i < (int64_t)state->last->call_count; i++) {
        const struct call *call = &state->last->calls[i];

        if (call->state == CALL_DONE && call->post == POST_DUE)
            PUSH(step->intents,
                 record_new(RECORD_HOOK_START,
                            OBJECT(KV("call", i), KV("name", run_tool(state, call->name)->name),
                                   KV("stage", HOOK_POST))));
    }
}

/* Returns whether every call has its result, and has been through its hooks. */
static bool step_calls(const struct run_state *state, struct step *step)
{
    bool all_done = true;
    bool asking = false, searching = false;
    json_t *busy = json_object();

    for (int64_t i = 0; i < (int64_t)state->last->call_count; i++) {
        const struct call *call = &state->last->calls[i];
        bool done = call->state == CALL_DONE && call->post == POST_NONE;

        all_done = all_done && done;
        asking = asking || call->state == CALL_ASKING;
        searching = searching || call->state == CALL_AWAITED;

        bool follows = !done && must_follow(state, call, busy);
        if (call->state == CALL_READY && !follows && !sequence_holds_back(state, call))
            start_call(state, call, i, step);
        else if (call->state == CALL_ANSWERED)
            PUSH(step->facts,
                 record_tool_result(i, call->name, call->refusal, !call->any_child_completed));
    }
    if (json_array_size(step->facts) > 0)
        step->intents = json_array();
    else if (!all_done && json_array_size(step->intents) == 0 && !run_is_busy(state))
        step->park = asking ? "approval" : searching ? "memory" : "children";
    return all_done;
}

static json_t *finished(const char *key, const char *text)
{
    return record_new(RECORD_FINISHED, OBJECT(KV(key, text)));
}

static json_t *next_intent(const struct run_state *state)
{
    const struct turn *last = state->last;

    if (state->fatal)
        return finished("error", state->fatal);
    if (last && state->only_call)
        return last->calls->failed ? finished("error", last->calls->result + strlen(RESULT_FAILED))
                                   : finished("result", last->calls->result);
    if (last && (last->call_count == 0 || sequence_report(state)) && !last->hand_back) {
        json_t *check = checking_intent(state);

        return check ? check : finished("result", checking_answer(state));
    }
    if (state->turns >= state->max_turns)
        return finished("error", strf("It was still using tools after %" PRId64
                                      " turns (MAX_TURNS, or the agent's max_turns).",
                                      state->turns));

    json_t *intent = record_new(RECORD_MODEL_CALL, OBJECT(KV("turn", state->turns + 1),
                                                          KV("attempt", state->attempts + 1)));
    steering_ask(&state->steering, intent);
    run_declare_size(state, intent);
    if (compact_room(state))
        PUT(intent, "fitted", state->room);
    if (checking_otherwise(state))
        PUT(intent, "otherwise", checking_otherwise(state));
    return intent;
}

struct step run_next(const struct run_state *state)
{
    struct step step = {json_array(), json_array(), NULL};

    if (!state->system || state->calling || state->check.running)
        return step;

    /* A doomed run starts no more tools, but sees out those that it has running, and their hooks.
     */
    ask_for_post_hooks(state, &step);
    if (state->fatal ? run_is_busy(state) || json_array_size(step.intents) > 0
                     : state->last && !step_calls(state, &step))
        return step;

    json_t *intent = next_intent(state);
    json_t *compacted = record_kind(intent) == RECORD_MODEL_CALL ? compact_plan(state) : NULL;
    PUSH(compacted ? step.facts : step.intents, compacted ? compacted : intent);
    return step;
}
