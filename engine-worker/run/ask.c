#include "engine-worker/run/ask.h"

#include "engine-worker/run/compact.h"
#include "engine-worker/run/forked.h"
#include "engine-worker/run/sequence.h"
#include "lib/text.h"

#define UNSEEN "\n[An image is left out here, since you cannot see images. Say so if it matters.]"
#define ONE_IMAGE "\n[A script shows only its first image. Ask for this one by itself.]"

static json_t *offered_tools(const struct run_state *state)
{
    json_t *offered = json_array();

    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (state->offered[i])
            PUSH(offered, tool_declaration(&tools[i]));
    for (size_t i = 0; i < state->added_count; i++)
        PUSH(offered, tool_declaration(&state->added[i]));
    return offered;
}

/* A script's result is its steps', with the first image among them. */
static struct ask_call show_call(const struct run_state *state, const struct turn *turn,
                                 const struct call *call)
{
    struct ask_call shown = {call->id, call->name, call->arguments};
    size_t steps = call->failed ? 0 : sequence_steps(turn, call);
    json_t *parts = json_array();

    for (const struct call *part = steps ? call + 1 : call; part <= call + steps; part++) {
        const char *output = compact_output(turn, part);

        if (part->image && (state->blind || shown.image))
            output = strf("%s%s", output, state->blind ? UNSEEN : ONE_IMAGE);
        else if (part->image)
            shown.image = part->image;
        shown.failed = shown.failed || part->failed;
        shown.result = output;
        if (steps)
            PUSH(parts, strf("Step %td, %s:\n%s", part - call, part->name, output));
    }
    if (steps)
        shown.result = json_join(parts, "\n\n");
    return shown;
}

/* Reasoning and signatures go back only to the model that made them. */
static struct ask_turn show_turn(const struct run_state *state, const struct turn *turn)
{
    struct ask_call *calls = scope_alloc(turn->call_count * sizeof *calls);
    bool own = text_is(turn->model, state->model) && turn->number > state->reasoning_forgotten;
    struct ask_turn shown = {turn->text, own ? turn->reasoning : NULL, own ? turn->raw : NULL,
                             calls, .instruction = turn->instruction};

    for (const struct call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        if (call->is_step)
            continue;
        calls[shown.call_count] = show_call(state, turn, call);
        calls[shown.call_count++].extra = own ? call->extra : NULL;
    }

    /* A report that is handed back keeps its calls, and the reason follows their results. */
    if (turn->call_count == 0)
        shown.hand_back = turn->hand_back;
    else if (turn->hand_back)
        shown.instruction =
            text_trim(strf("%s\n\n%s", turn->hand_back, text_or(turn->instruction, "")));
    return shown;
}

static json_t *shown_history(const struct run_state *state)
{
    json_t *shown = json_array();

    EACH (exchange, state->exchanges ? json_read_own(state->history) : NULL)
        if ((int64_t)exchange_index >= state->history_dropped)
            PUSH(shown, exchange);
    return shown;
}

/* A fallback model has the first slot's prompt, and none of its options: they may not suit it. */
static struct slot slot_in_use(const struct run_state *state)
{
    int64_t number = state->steering.slot;

    return number >= 1 && number <= OWN_SLOTS ? state->slots[number - 1] : (struct slot){0};
}

static const char *system_for(const struct run_state *state, struct slot slot)
{
    if (!slot.prompt)
        return state->system;
    return strf("%.*s%s%s", (int)state->prompt_from, state->system, slot.prompt,
                state->system + state->prompt_to);
}

struct ask run_ask(const struct run_state *state)
{
    struct ask_turn *turns = scope_alloc((size_t)state->turns * sizeof *turns);
    struct slot slot = slot_in_use(state);
    bool unseen = state->blind && state->image_count > 0;
    size_t count = 0;

    for (const struct turn *turn = state->first; turn; turn = turn->next)
        if (turn->number > state->turns_dropped)
            turns[count++] = show_turn(state, turn);
    return (struct ask){
        .system = system_for(state, slot),
        .history = shown_history(state),
        .task = strf("%s%s%s%s", state->task, unseen ? UNSEEN : "",
                     forked_early_instructions(state), text_or(state->note, "")),
        .images = state->images,
        .image_count = unseen ? 0 : state->image_count,
        .turns = turns,
        .turn_count = count,
        .tools = offered_tools(state),
        .options = json_read(slot.options),
        .max_output = state->max_output,
        .input_bound = state->input_bound,
        .failures = state->steering.failures,
    };
}
