#include <string.h>
#include <utlist.h>

#include "engine-worker/run/state.h"
#include "lib/buf.h"
#include "lib/text.h"

/* Tokens that a provider's template may add round one message or tool, and round a request. They
 * also cover the extra wording for models without native tool calls. */
#define MESSAGE_FRAMING 48
#define REQUEST_FRAMING 512

#define MOST_REPORTS_BYTES (16 * MIB)

/* What one child had to say. */
struct report {
    int64_t run;
    const char *text;
    struct report *next;
};

static const char *keep(struct run_state *state, const char *text)
{
    return arena_strdup(&state->arena, text);
}

static void *keep_zeroed(struct run_state *state, size_t size)
{
    return memset(arena_alloc(&state->arena, size), 0, size);
}

static void count_bytes(struct run_state *state, const char *text, int64_t framing)
{
    int64_t bytes = (text ? (int64_t)strlen(text) : 0) + framing;

    state->bytes_since += bytes;
    state->bytes_in_all += bytes;
}

static void apply_started(struct run_state *state, const json_t *record)
{
    state->system = keep(state, text_or(json_str(record, "system"), ""));
    state->task = keep(state, text_or(json_str(record, "task"), ""));
    state->options = keep(state, json_text(json_get(record, "options")));
    state->history = keep(state, json_text(json_get(record, "history")));
    state->max_turns = json_int(record, "max_turns");
    count_bytes(state, state->system, REQUEST_FRAMING);
    count_bytes(state, state->task, MESSAGE_FRAMING);
    count_bytes(state, state->options, 0); /* a schema among them is billed as input */
    EACH (exchange, json_get(record, "history"))
        count_bytes(state, json_text(exchange), (int64_t)2 * MESSAGE_FRAMING);
    EACH (name, json_get(record, "tools")) {
        const struct tool *tool = tool_find(json_string_value(name));
        if (!tool)
            continue;
        state->offered[tool_id(tool)] = true;
        count_bytes(state, tool->summary, MESSAGE_FRAMING);
        count_bytes(state, json_text(fields_schema(tool->params)), MESSAGE_FRAMING);
    }
}

static void apply_reply(struct run_state *state, const json_t *record)
{
    const json_t *calls = json_get(record, "calls");
    const json_t *usage = json_get(record, "usage");
    struct turn *turn = keep_zeroed(state, sizeof *turn);

    /* No prompt is empty: a server that says 0 has not counted. */
    if (json_int(usage, "input") > 0 && !json_bool(usage, "estimated")) {
        state->reported_tokens = json_int(usage, "input");
        state->bytes_since = 0;
    }
    turn->text = keep(state, text_or(json_str(record, "text"), ""));
    turn->reasoning = keep(state, json_str(record, "reasoning"));
    turn->cut_off = json_bool(record, "cut_off");
    turn->call_count = json_array_size(calls);
    turn->calls = keep_zeroed(state, turn->call_count * sizeof *turn->calls);
    count_bytes(state, turn->text, MESSAGE_FRAMING);
    count_bytes(state, turn->reasoning, 0);
    EACH (item, calls) {
        struct call *call = &turn->calls[item_index];
        call->id = keep(state, text_or(json_str(item, "id"), ""));
        call->name = keep(state, text_or(json_str(item, "name"), ""));
        call->arguments = keep(state, text_or(json_str(item, "arguments"), "{}"));
        call->extra =
            json_get(item, "extra") ? keep(state, json_text(json_get(item, "extra"))) : NULL;
        count_bytes(state, json_text(item), MESSAGE_FRAMING);
    }
    *(state->last ? &state->last->next : &state->first) = turn;
    state->last = turn;
    state->turns++;
    state->calling = false;
    state->attempts = state->failures = 0;
}

static void apply_model_error(struct run_state *state, const json_t *record)
{
    state->calling = false;
    state->failures++;
    if (json_bool(record, "fatal"))
        state->fatal = keep(state, text_or(json_str(record, "error"), "The model failed."));

    /* The prompt is about to be written another way, so its last size says nothing. */
    if (json_bool(record, "no_native_tools")) {
        state->no_native_tools = true;
        state->reported_tokens = 0;
        state->bytes_since = state->bytes_in_all;
    }
}

static int in_starting_order(const struct report *a, const struct report *b)
{
    return (a->run > b->run) - (a->run < b->run);
}

static void apply_child_ended(struct run_state *state, struct call *call, const json_t *record)
{
    const char *status = json_str(record, "status");
    bool completed = text_is(status, "completed");
    const char *verb = completed                            ? "answered:\n"
                       : text_is(status, "cancelled")       ? "was cancelled: "
                       : text_is(status, "budget_exceeded") ? "ran out of budget: "
                                                            : "failed: ";
    struct report *report = keep_zeroed(state, sizeof *report);

    report->run = json_int(record, "run");
    report->text = keep(state, strf("%s %s%s", text_or(json_str(record, "child"), "It"), verb,
                                    text_or(json_str(record, "text"), "")));
    LL_INSERT_INORDER(call->reports, report, in_starting_order);
    call->any_child_completed = call->any_child_completed || completed;
    if (--call->children_left == 0)
        call->state = CALL_ANSWERED;
}

/* A delegation's result has no text of its own: the children's words are in the journal already. */
static void apply_result(struct run_state *state, struct call *call, const json_t *record)
{
    struct buf text = BUF(MOST_REPORTS_BYTES);
    const struct report *report;

    buf_puts(&text, json_bool(record, "failed") ? "Error: " : "");
    buf_puts(&text, text_or(json_str(record, "text"), ""));
    LL_FOREACH (call->reports, report)
        buf_printf(&text, "%s%s", report->text, report->next ? "\n\n" : "");
    call->result = keep(state, buf_text(&text));
    buf_free(&text);
    call->state = CALL_DONE;
    count_bytes(state, call->result, (int64_t)2 * MESSAGE_FRAMING);
}

static void apply_decision(struct run_state *state, struct call *call, const json_t *record)
{
    const char *decision = json_str(record, "decision");
    const char *reason = json_str(record, "reason");

    if (text_is(decision, "approved") || text_is(decision, "retry")) {
        call->approval = keep(state, json_str(record, "approval"));
        call->state = CALL_READY;
        return;
    }
    const char *who = text_is(decision, "expired") ? "Nobody decided in time on"
                      : text_is(decision, "skip")  ? "The operator chose not to repeat"
                      : text_is(decision, "fail")  ? "The operator stopped the run at"
                                                   : "The operator rejected";
    call->refusal =
        keep(state, strf("%s this call to %s. %s%s%s", who, call->name,
                         call->again ? "It was interrupted, and may or may not have run."
                                     : "It did not run.",
                         reason ? " Reason: " : "", text_or(reason, "")));
    call->state = CALL_ANSWERED;
    if (text_is(decision, "fail"))
        state->fatal = call->refusal;
}

static void apply_to_call(struct run_state *state, const json_t *record)
{
    size_t index = (size_t)json_int(record, "call");
    struct call *call =
        state->last && index < state->last->call_count ? &state->last->calls[index] : NULL;

    if (!call || call->state == CALL_DONE)
        return;
    switch (record_kind(record)) {
    case RECORD_TOOL_START:
        call->children_left = json_int(record, "children");
        call->state = call->children_left > 0 ? CALL_DELEGATED : CALL_RUNNING;
        call->launched = false;
        break;
    case RECORD_APPROVAL_ASKED:
        call->state = CALL_ASKING;
        break;
    case RECORD_APPROVAL_DECIDED:
        apply_decision(state, call, record);
        break;
    case RECORD_CHILD_ENDED:
        apply_child_ended(state, call, record);
        break;
    case RECORD_TOOL_RESULT:
        apply_result(state, call, record);
        break;
    default:
        break;
    }
}

static void apply_interrupted(struct run_state *state)
{
    state->calling = false;
    for (size_t i = 0; state->last && i < state->last->call_count; i++) {
        struct call *call = &state->last->calls[i];
        if (call->state == CALL_RUNNING) {
            call->state = CALL_READY;
            call->again = true;
        }
    }
}

void run_apply(struct run_state *state, const json_t *record)
{
    state->length++;
    switch (record_kind(record)) {
    case RECORD_STARTED:
        apply_started(state, record);
        break;
    case RECORD_MODEL_CALL:
        state->calling = true;
        state->launched = false;
        state->attempts++;
        state->max_output = json_int(record, "max_output");
        break;
    case RECORD_MODEL_REPLY:
        apply_reply(state, record);
        break;
    case RECORD_MODEL_ERROR:
        apply_model_error(state, record);
        break;
    case RECORD_INTERRUPTED:
        apply_interrupted(state);
        break;
    default:
        if (json_get(record, "call"))
            apply_to_call(state, record);
    }
}

int64_t run_input_bound(const struct run_state *state)
{
    return state->reported_tokens + state->bytes_since;
}

void run_state_free(struct run_state *state)
{
    arena_free(&state->arena);
    *state = (struct run_state){0};
}
