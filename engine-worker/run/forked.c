#include "engine-worker/run/forked.h"

#include <string.h>

#include "lib/persona.h"
#include "lib/text.h"

#define INSTRUCTION_OPENING "A further instruction from the operator:\n"

/* The size stays an upper bound: what the text replaces is not taken off. */
static const char *keep_counted(struct run_state *state, const char *text)
{
    state->opening.bytes += (int64_t)strlen(text);
    return arena_strdup(&state->arena, text);
}

static void reopen_calls(struct turn *turn)
{
    for (size_t i = 0; turn && i < turn->call_count; i++) {
        struct call *call = &turn->calls[i];

        if (call->state == CALL_ASKING || call->state == CALL_AWAITED)
            call->state = CALL_READY;
        call->approval = NULL;
    }
}

static void change_slot(struct run_state *state, const json_t *record)
{
    int64_t number = min64(max64(json_int(record, "slot"), 1), OWN_SLOTS);

    state->steering.home = number;
    state->steering.mending = NULL;
    state->slots[number - 1].options = keep_counted(state, json_text(json_get(record, "options")));
}

static void change_prompt(struct run_state *state, const json_t *record)
{
    const json_t *range = json_get(record, "prompt_at");
    const char *prompt = keep_counted(state, persona_paragraph(json_str(record, "prompt")));

    state->prompt_to =
        text_boundary(state->system, (size_t)json_integer_value(json_array_get(range, 1)));
    state->prompt_from =
        (size_t)min64(json_integer_value(json_array_get(range, 0)), (int64_t)state->prompt_to);
    for (size_t i = 0; i < OWN_SLOTS; i++)
        state->slots[i].prompt = prompt;
}

static void withdraw_tools(struct run_state *state, const json_t *names)
{
    size_t kept = 0;

    for (size_t i = 0; i < TOOL_COUNT; i++)
        state->offered[i] = state->offered[i] && !json_holds(names, tools[i].name);
    for (size_t i = 0; i < state->added_count; i++)
        if (!json_holds(names, state->added[i].name))
            state->added[kept++] = state->added[i];
    state->added_count = kept;

    /* Hooks are told a call's checked arguments, and there is no tool left to check them by. */
    for (size_t i = 0; state->last && i < state->last->call_count; i++)
        if (!run_tool(state, state->last->calls[i].name))
            state->last->calls[i].post = POST_NONE;
}

void forked_apply(struct run_state *state, const json_t *record)
{
    const char *instruction = json_str(record, "instruction");

    if (!state->system)
        return;
    reopen_calls(state->last);
    state->fatal = NULL;
    state->room = state->counted.slot = state->steering.ever_given_up = 0;
    if (json_get(record, "max_turns"))
        state->max_turns = json_int(record, "max_turns");
    if (json_get(record, "slot"))
        change_slot(state, record);
    if (json_get(record, "prompt"))
        change_prompt(state, record);
    if (json_get(record, "withdrawn"))
        withdraw_tools(state, json_get(record, "withdrawn"));

    /* Some models sign their reasoning together with the prompt and tools before it. */
    if (json_get(record, "prompt") || json_get(record, "withdrawn"))
        state->reasoning_forgotten = state->turns;
    if (instruction) {
        *(state->last ? &state->last->instruction : &state->instruction) =
            keep_counted(state, strf(INSTRUCTION_OPENING "%s", instruction));
        state->opening.messages += 2;
    }
}

const char *forked_early_instructions(const struct run_state *state)
{
    const char *all = state->instruction ? strf("\n\n%s", state->instruction) : "";

    for (const struct turn *turn = state->first; turn && turn->number <= state->turns_dropped;
         turn = turn->next)
        if (turn->instruction)
            all = strf("%s\n\n%s", all, turn->instruction);
    return all;
}
