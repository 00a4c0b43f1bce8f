#include "engine-worker/run/sequence.h"

#include "lib/text.h"

#define MOST_STEPS 64 /* in all the scripts of one turn */

static bool is_to(const struct run_state *state, const char *name, enum tool_id id)
{
    return state->offered[id] && text_is(name, tools[id].name);
}

/* NULL if they are wrong. */
static const json_t *checked(enum tool_id id, const char *arguments)
{
    struct error ignored;
    const json_t *given = json_read(arguments);

    return given ? tool_check(&tools[id], given, &ignored) : NULL;
}

void sequence_spell_out(const struct run_state *state, json_t *reply)
{
    if (!state->offered[TOOL_SCRIPT_BUILDER] || !json_get(reply, "calls"))
        return;

    json_t *calls = json_array();
    size_t room = MOST_STEPS;
    EACH (call, json_get(reply, "calls")) {
        const json_t *steps =
            is_to(state, json_str(call, "name"), TOOL_SCRIPT_BUILDER)
                ? json_get(checked(TOOL_SCRIPT_BUILDER, json_str(call, "arguments")), "steps")
                : NULL;

        PUSH(calls, call);
        if (json_array_size(steps) > room)
            continue;
        room -= json_array_size(steps);
        EACH (step, steps) {
            const json_t *params = json_get(step, "params");

            PUSH(calls, OBJECT(KV("name", json_get(step, "tool")),
                               KV("arguments", params ? json_text(params) : "{}"),
                               KV("step", (int64_t)step_index + 1)));
        }
    }
    PUT(reply, "calls", calls);
}

size_t sequence_steps(const struct turn *turn, const struct call *call)
{
    size_t count = 0;

    while (!call->is_step && call + count + 1 < turn->calls + turn->call_count &&
           call[count + 1].is_step)
        count++;
    return count;
}

static bool is_last(const struct run_state *state, const struct call *call)
{
    return call == state->last->calls + state->last->call_count - 1;
}

/* The first of the calls that this one follows, which reach up to it. */
static const struct call *first_followed(const struct run_state *state, const struct call *call)
{
    if (is_to(state, call->name, TOOL_COMPLETE_MISSION) && is_last(state, call))
        return state->last->calls;
    return call->is_step ? call - 1 : call;
}

bool sequence_holds_back(const struct run_state *state, const struct call *call)
{
    for (const struct call *other = first_followed(state, call); other < call; other++)
        if (other->state != CALL_DONE || other->post != POST_NONE)
            return true;
    return false;
}

const char *sequence_refusal(const struct run_state *state, const struct call *call)
{
    for (const struct call *other = first_followed(state, call); other < call; other++)
        if (other->failed)
            return strf("It did not run, since %s before it did not succeed.",
                        text_clip(other->name, MOST_TOOL_NAME));
    if (is_to(state, call->name, TOOL_COMPLETE_MISSION) && !is_last(state, call))
        return "It did not run: complete_mission must be the last call of its turn.";
    if (!is_to(state, call->name, TOOL_SCRIPT_BUILDER) || sequence_steps(state->last, call) > 0 ||
        !checked(TOOL_SCRIPT_BUILDER, call->arguments))
        return NULL;
    if (call->is_step || state->only_call)
        return "It did not run: only a model can call script_builder, and not as a step.";
    return strf("It did not run: a script needs a step, and one turn's may have %d in all.",
                MOST_STEPS);
}

const char *sequence_report(const struct run_state *state)
{
    const struct turn *turn = state->last;
    const struct call *call = turn->call_count ? &turn->calls[turn->call_count - 1] : NULL;

    if (!call || call->state != CALL_DONE || call->failed || turn->instruction ||
        !is_to(state, call->name, TOOL_COMPLETE_MISSION))
        return NULL;
    return json_str(checked(TOOL_COMPLETE_MISSION, call->arguments), "final_report");
}
