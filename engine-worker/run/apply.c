#include <string.h>
#include <utlist.h>

#include "engine-worker/run/checking.h"
#include "engine-worker/run/compact.h"
#include "engine-worker/run/forked.h"
#include "engine-worker/run/size.h"
#include "engine-worker/run/state.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "lib/untrusted.h"

/* Changed requests to one model at one turn, before it is given up. */
#define MOST_ADJUSTMENTS 8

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

static int64_t bytes_of(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

static int64_t digits_in(const char *text)
{
    int64_t digits = 0;

    for (; text && *text; text++)
        digits += *text >= '0' && *text <= '9';
    return digits;
}

static const char *keep_json(struct run_state *state, const json_t *value)
{
    return value ? keep(state, json_text(value)) : NULL;
}

static struct image *keep_image(struct run_state *state, struct image *image, const json_t *given)
{
    image->media_type = keep(state, text_or(json_str(given, "media_type"), ""));
    image->data = keep(state, text_or(json_str(given, "data"), ""));
    return image;
}

/* Returns the most bytes that a slot adds to the prompt: a schema in its options is billed too. */
static int64_t apply_slots(struct run_state *state, const json_t *record)
{
    const json_t *range = json_get(record, "prompt_at");
    int64_t first = min64(max64(json_int(record, "slot"), 1), OWN_SLOTS);
    int64_t most = 0;

    state->prompt_to =
        text_boundary(state->system, (size_t)json_integer_value(json_array_get(range, 1)));
    state->prompt_from =
        (size_t)min64(json_integer_value(json_array_get(range, 0)), (int64_t)state->prompt_to);
    for (int64_t number = 1; number <= OWN_SLOTS; number++) {
        const json_t *given = number == first
                                  ? record
                                  : json_array_get(json_get(record, "slots"), (size_t)number - 1);
        struct slot *slot = &state->slots[number - 1];

        slot->prompt = keep(state, json_str(given, "prompt"));
        slot->options = keep_json(state, json_get(given, "options"));
        most = max64(most, bytes_of(slot->prompt) + bytes_of(slot->options));
    }
    state->steering.home = first;
    state->steering.has_debugger = state->slots[DEBUGGER_SLOT - 1].options != NULL;
    return most;
}

static int64_t declared_bytes(const struct tool *tool)
{
    return bytes_of(json_text(tool_declaration(tool)));
}

static void apply_tools(struct run_state *state, const json_t *record)
{
    struct size *size = &state->opening;

    state->pager_bytes = 2 * declared_bytes(&tools[TOOL_READ_OUTPUT]);
    EACH (name, json_get(record, "tools")) {
        const struct tool *tool = tool_find(json_string_value(name));
        if (!tool)
            continue;
        state->offered[tool_id(tool)] = true;
        size->bytes += declared_bytes(tool);
        size->messages += 2;
    }
    state->added_count = json_array_size(json_get(record, "added"));
    state->added = keep_zeroed(state, state->added_count * sizeof *state->added);
    EACH (declared, json_get(record, "added")) {
        const struct tool *tool = tool_from_row(declared);

        state->added[declared_index] = (struct tool){.name = keep(state, tool->name),
                                                     .summary = keep(state, tool->summary),
                                                     .schema = keep(state, tool->schema),
                                                     .runs_code = tool->runs_code,
                                                     .place = TOOL_ON_LOOP};
        size->bytes += declared_bytes(tool);
        size->messages += 2;
    }
}

static void apply_reply(struct run_state *state, const json_t *record);

static void apply_only_call(struct run_state *state, const json_t *call)
{
    json_t *calls = json_array();

    PUSH(calls, OBJECT(KV("name", json_get(call, "name")),
                       KV("arguments", json_text(json_get(call, "arguments")))));
    state->only_call = true;
    apply_reply(state, OBJECT(KV("calls", calls)));
}

static void apply_started(struct run_state *state, const json_t *record)
{
    struct size *size = &state->opening;

    state->system = keep(state, text_or(json_str(record, "system"), ""));
    state->task = keep(state, text_or(json_str(record, "task"), ""));
    state->max_turns = json_int(record, "max_turns");
    size->bytes = bytes_of(state->system) + bytes_of(state->task) + apply_slots(state, record);
    size->digits = digits_in(state->system) + digits_in(state->task);
    size->messages = 1;

    state->history = keep_json(state, json_get(record, "history"));
    state->exchanges = (int64_t)json_array_size(json_get(record, "history"));
    state->exchange_sizes = keep_zeroed(state, (size_t)state->exchanges * sizeof(struct size));
    EACH (exchange, json_get(record, "history")) {
        const char *text = json_text(exchange);
        state->exchange_sizes[exchange_index] = (struct size){bytes_of(text), digits_in(text)};
    }

    state->image_count = json_array_size(json_get(record, "images"));
    state->images = keep_zeroed(state, state->image_count * sizeof *state->images);
    EACH (image, json_get(record, "images"))
        (void)keep_image(state, &state->images[image_index], image);
    size->images = (int64_t)state->image_count;
    size->messages += 2 * size->images;

    apply_tools(state, record);
    state->check.expect = keep_json(state, json_get(record, "expect"));
    if (json_get(record, "draft"))
        apply_reply(state, OBJECT(KV("text", json_get(record, "draft"))));
    if (json_get(record, "only_call"))
        apply_only_call(state, json_get(record, "only_call"));
}

static void apply_model_call(struct run_state *state, const json_t *record)
{
    const char *model = strf("%s at %s", text_or(json_str(record, "model"), ""),
                             text_or(json_str(record, "provider"), ""));

    steering_note_call(&state->steering, record);
    if (!text_is(model, state->model))
        state->model = keep(state, model);
    if (state->steering.slot != state->room_slot)
        state->room = 0;
    state->calling = true;
    state->launched = false;
    state->attempts++;
    state->input_bound = json_int(record, "input_bound");
    state->max_output = json_int(record, "max_output");
    state->blind = json_bool(record, "blind");
}

static void apply_reply(struct run_state *state, const json_t *record)
{
    const json_t *calls = json_get(record, "calls");
    const json_t *usage = json_get(record, "usage");
    struct turn *turn = keep_zeroed(state, sizeof *turn);

    /* No prompt is empty: a server that says 0 has not counted. */
    if (json_int(usage, "input") > 0 && !json_bool(usage, "estimated") && !state->blind)
        state->counted = (struct count){run_size(state, run_view(state)), json_int(usage, "input"),
                                        state->steering.slot};
    turn->number = ++state->turns;
    turn->model = state->model;
    turn->text = keep(state, text_or(json_str(record, "text"), ""));
    turn->reasoning = keep(state, json_str(record, "reasoning"));
    turn->raw = keep_json(state, json_get(record, "raw"));
    turn->cut_off = json_bool(record, "cut_off");
    turn->call_count = json_array_size(calls);
    turn->calls = keep_zeroed(state, turn->call_count * sizeof *turn->calls);

    turn->bytes = bytes_of(turn->text) + bytes_of(turn->reasoning);

    /* Signed reasoning may stand for more than it shows, but for no more than was paid for. */
    bool is_signed = turn->raw || json_get(json_array_get(calls, 0), "extra");
    turn->hidden_tokens = is_signed ? json_int(usage, "output") : 0;
    EACH (item, calls) {
        struct call *call = &turn->calls[item_index];
        call->id = keep(state, text_or(json_str(item, "id"), ""));
        call->name = keep(state, text_or(json_str(item, "name"), ""));
        call->arguments = keep(state, text_or(json_str(item, "arguments"), "{}"));
        call->extra = keep_json(state, json_get(item, "extra"));
        call->is_step = item_index > 0 && json_get(item, "step");
        if (call->is_step) { /* its script holds its arguments */
            turn->bytes += bytes_of(call->name);
            continue;
        }
        turn->digits += digits_in(call->arguments);
        turn->bytes += bytes_of(call->id) + bytes_of(call->name) +
                       bytes_of(json_text(json_get(item, "arguments")));
    }
    *(state->last ? &state->last->next : &state->first) = turn;
    state->last = turn;
    state->calling = false;
    state->attempts = 0;
    state->room_is_news = false;
    steering_note_reply(&state->steering);
}

static void set_room(struct run_state *state, int64_t slot, int64_t room, const char *limit)
{
    state->room_slot = slot;
    state->room_is_news = true;
    state->room = max64(room, 1);
    state->room_limit = keep(state, limit);
}

/* Changes the request as the error asks. False if that is of no use. */
static bool adjust(struct run_state *state, const json_t *record)
{
    int64_t estimate = run_estimate(state, run_size(state, run_view(state)));

    state->counted.slot = 0; /* the prompt is about to be written another way */
    if (json_bool(record, "forget_reasoning")) {
        if (state->reasoning_forgotten == state->turns)
            return false;
        state->reasoning_forgotten = state->turns;
    }
    if (json_bool(record, "overflow")) {
        set_room(state, state->steering.slot, estimate - estimate / 3,
                 strf("what %s accepts", state->model));
        if (!compact_plan(state))
            return false;
    }
    return ++state->steering.adjustments <= MOST_ADJUSTMENTS;
}

static void apply_model_error(struct run_state *state, const json_t *record)
{
    const char *error = text_or(json_str(record, "error"), "The model failed.");
    bool overflow = json_bool(record, "overflow");
    bool adjusts = overflow || json_get(record, "learn") || json_bool(record, "forget_reasoning");

    state->calling = false;
    state->steering.failures += !adjusts;
    if (!json_bool(record, "fatal") && (!adjusts || adjust(state, record)))
        return;
    state->room = 0;
    steering_give_up(&state->steering, &state->arena,
                     overflow
                         ? strf("%s The prompt cannot be made short enough: shorten the task or "
                                "the agent's prompt, or use a model with a larger context window.",
                                error)
                         : error);
}

/* Once every call of the turn has its result: is a failure still to be mended? */
static void judge_turn(struct run_state *state, const struct turn *turn)
{
    const char **mending = &state->steering.mending;
    const char *failed = NULL;

    for (const struct call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        const struct tool *tool = run_tool(state, call->name);

        if (!call->failed && (text_is(*mending, "") || text_is(*mending, tool ? tool->name : NULL)))
            *mending = NULL;
        else if (call->failed && !call->refused && !failed)
            failed = tool ? tool->name : "";
    }
    if (!*mending)
        *mending = failed;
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
    if (json_get(record, "findings"))
        call->findings = keep(state, json_str(record, "findings"));
    call->any_child_completed = call->any_child_completed || completed;
    if (--call->children_left == 0)
        call->state = CALL_ANSWERED;
}

/* A built-in tool marks the part that strangers wrote. An added one's is theirs throughout, and is
 * marked here, where a model is to read it, so that the record and a try keep it as it came. */
static const char *text_of_result(const struct run_state *state, const struct call *call,
                                  const json_t *record)
{
    const char *text = text_or(json_str(record, "text"), "");

    if (!json_bool(record, "untrusted") || state->only_call)
        return text;

    const struct tool *tool = run_tool(state, call->name);
    return (tool && tool->source) || !tool_find(call->name) ? untrusted_wrap(text) : text;
}

/* A delegation's result has no text of its own: the children's words are in the journal already. */
static void apply_result(struct run_state *state, struct call *call, const json_t *record)
{
    struct buf text = BUF(MOST_REPORTS_BYTES);
    const struct report *report;

    buf_puts(&text, json_bool(record, "failed") ? RESULT_FAILED : "");
    buf_puts(&text, text_of_result(state, call, record));
    LL_FOREACH (call->reports, report)
        buf_printf(&text, "%s%s", report->text, report->next ? "\n\n" : "");
    if (call->findings)
        buf_printf(&text, "\n\nFindings that they shared:\n%s", call->findings);
    call->result = keep(state, buf_text(&text));
    buf_free(&text);
    call->failed = json_bool(record, "failed");
    call->state = CALL_DONE;
    call->refused = json_bool(record, "refused") || call->refusal;
    call->untrusted = json_bool(record, "untrusted");
    call->result_bytes = call->shown = bytes_of(call->result);
    call->result_digits = digits_in(call->result);
    call->had_image = json_get(record, "image") != NULL;
    if (call->had_image)
        call->image =
            keep_image(state, keep_zeroed(state, sizeof *call->image), json_get(record, "image"));
    if (++state->last->done_count == state->last->call_count)
        judge_turn(state, state->last);
}

static void apply_decision(struct run_state *state, struct call *call, const json_t *record)
{
    const char *decision = json_str(record, "decision");
    const char *reason = json_str(record, "reason");

    if (text_is(json_str(record, "type"), "question"))
        return; /* its result follows */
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

static void apply_hooks(struct run_state *state, struct call *call, const json_t *record)
{
    bool starts = record_kind(record) == RECORD_HOOK_START;

    if (call->state == CALL_DONE)
        call->post = starts ? POST_RUNNING : POST_NONE;
    else
        call->state = starts ? CALL_VETTING : CALL_READY;
    call->warrant = keep_json(state, json_get(record, "warrant"));
    call->launched = false;
}

static void apply_to_call(struct run_state *state, const json_t *record)
{
    size_t index = (size_t)json_int(record, "call");
    struct call *call =
        state->last && index < state->last->call_count ? &state->last->calls[index] : NULL;
    enum record_kind kind = record_kind(record);

    if (call && (kind == RECORD_HOOK_START || kind == RECORD_HOOK_RESULT))
        apply_hooks(state, call, record);
    if (!call || call->state == CALL_DONE)
        return;
    switch (kind) {
    case RECORD_TOOL_START:
        call->children_left = json_int(record, "children");
        call->state = call->children_left > 0        ? CALL_DELEGATED
                      : json_bool(record, "by_mail") ? CALL_AWAITED
                                                     : CALL_RUNNING;
        call->warrant = keep_json(state, json_get(record, "warrant"));
        call->post = json_bool(record, "post_hooks") ? POST_DUE : POST_NONE;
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
    state->calling = state->check.running = false;
    for (size_t i = 0; state->last && i < state->last->call_count; i++) {
        struct call *call = &state->last->calls[i];
        if (call->state == CALL_RUNNING) {
            call->state = CALL_READY;
            call->again = true;
        }
        if (call->state == CALL_VETTING)
            call->state = CALL_READY;
        if (call->post == POST_RUNNING)
            call->post = POST_DUE;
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
        apply_model_call(state, record);
        break;
    case RECORD_TOO_LONG:
        set_room(state, json_int(record, "slot"), json_int(record, "room"),
                 json_str(record, "limit"));
        break;
    case RECORD_COMPACTED:
        compact_apply(state, record);
        break;
    case RECORD_MODEL_REPLY:
        apply_reply(state, record);
        break;
    case RECORD_MODEL_ERROR:
        apply_model_error(state, record);
        break;
    case RECORD_CHECK_START:
    case RECORD_CHECK_RESULT:
        checking_apply(state, record);
        break;
    case RECORD_INTERRUPTED:
        apply_interrupted(state);
        break;
    case RECORD_FORKED:
        apply_interrupted(state);
        forked_apply(state, record);
        break;
    default:
        if (json_get(record, "call"))
            apply_to_call(state, record);
    }
}

void run_state_free(struct run_state *state)
{
    arena_free(&state->arena);
    *state = (struct run_state){0};
}
