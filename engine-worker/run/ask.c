#include "engine-worker/run/ask.h"

#include "engine-worker/run/compact.h"
#include "engine-worker/run/forked.h"
#include "lib/text.h"

#define UNSEEN "\n[An image is left out here, since you cannot see images. Say so if it matters.]"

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

/* Reasoning and signatures go back only to the model that made them. */
static struct ask_turn show_turn(const struct run_state *state, const struct turn *turn)
{
    struct ask_call *calls = scope_alloc(turn->call_count * sizeof *calls);
    bool own = text_is(turn->model, state->model) && turn->number > state->reasoning_forgotten;

    for (size_t i = 0; i < turn->call_count; i++) {
        const struct call *call = &turn->calls[i];
        const char *output = compact_output(turn, call);
        bool unseen = call->image && state->blind;

        calls[i] = (struct ask_call){call->id,
                                     call->name,
                                     call->arguments,
                                     own ? call->extra : NULL,
                                     unseen ? strf("%s" UNSEEN, output) : output,
                                     call->failed,
                                     unseen ? NULL : call->image};
    }
    return (struct ask_turn){turn->text,
                             own ? turn->reasoning : NULL,
                             own ? turn->raw : NULL,
                             calls,
                             turn->call_count,
                             turn->hand_back,
                             turn->instruction};
}

static json_t *shown_history(const struct run_state *state)
{
    json_t *shown = json_array();

    EACH (exchange, state->exchanges ? json_read(state->history) : NULL)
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
