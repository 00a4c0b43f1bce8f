#include "engine-worker/run/checking.h"

#include <inttypes.h>
#include <string.h>

#include "engine-worker/run/sequence.h"
#include "lib/expect.h"
#include "lib/json_bounds.h"
#include "lib/text.h"

#define HAND_BACK "Your work was checked, and is not done yet."
#define UNSAID "Your answer lacks something that it should say. Check your facts."
#define MOST_REASON_BYTES 1500

static bool is_json(const char *text)
{
    SCOPE;
    struct error ignored;

    return json_tally_add(&(struct json_tally){0}, text, strlen(text), &ignored) &&
           json_loads(text, JSON_REJECT_DUPLICATES, NULL);
}

/* Prose that may be the result is not cut down to its code block, unless that is the JSON. */
static const char *json_part(const json_t *expect, const char *text)
{
    const char *part = expect_json_in(text);

    return !json_bool(expect, "lenient") || is_json(part) ? part : text;
}

const char *checking_answer(const struct run_state *state)
{
    const char *report = sequence_report(state);
    const char *text = report ? report : state->last->text;
    const json_t *expect = json_read(state->check.expect);

    if (state->last->cut_off && !report)
        return strf("%s\n\n[The answer was cut off at the limit of %" PRId64 " tokens.]", text,
                    state->max_output);
    return json_get(expect, "schema") ? json_part(expect, text) : text;
}

json_t *checking_intent(const struct run_state *state)
{
    return state->check.expect && !state->last->passed
               ? record_new(RECORD_CHECK_START, OBJECT(KV("try", state->check.hand_backs + 1)))
               : NULL;
}

static json_t *faults_to_tell(const json_t *checks)
{
    json_t *faults = json_array();

    EACH (check, checks) {
        const char *fault =
            text_is(json_str(check, "type"), "contains") ? UNSAID : json_str(check, "detail");

        if (!json_bool(check, "passed") && !json_holds(faults, fault))
            PUSH(faults, fault);
    }
    return faults;
}

static bool misses_only_a_lenient_schema(const struct run_state *state, const json_t *checks)
{
    bool missed = false;

    EACH (check, checks) {
        if (!json_bool(check, "passed") && !text_is(json_str(check, "type"), "schema"))
            return false;
        missed = missed || !json_bool(check, "passed");
    }
    return missed && json_bool(json_read(state->check.expect), "lenient");
}

/* NULL if the agent may try again. */
static const char *why_it_ends(const struct run_state *state, const json_t *found)
{
    const json_t *retries = json_get(json_read(state->check.expect), "retries");
    int64_t made = state->check.hand_backs;

    if (json_bool(found, "refused") || !json_get(found, "checks"))
        return "The work could not be checked.";
    if (made >= (retries ? json_integer_value(retries) : USUAL_HAND_BACKS))
        return made ? strf("The work did not meet its expectations in %" PRId64 " tries.", made + 1)
                    : "The work did not meet its expectations.";
    return state->turns >= state->max_turns
               ? "The work did not meet its expectations, and no turn was left to mend it "
                 "(MAX_TURNS, or the agent's max_turns)."
               : NULL;
}

json_t *checking_record(const struct run_state *state, const json_t *found)
{
    const json_t *checks = json_get(found, "checks");
    const json_t *faults = faults_to_tell(checks);
    json_t *record =
        record_new(RECORD_CHECK_RESULT,
                   OBJECT(KV("try", state->check.hand_backs + 1), KV("outcome", CHECK_PASSED),
                          KV("checks", checks ? checks : json_array())));

    if (checks && json_array_size(faults) == 0)
        return record;

    const char *why = why_it_ends(state, found);
    const char *reason = checks ? expect_faults(checks) : json_str(found, "text");
    if (why && misses_only_a_lenient_schema(state, checks))
        return json_merge(record, OBJECT(KV("outcome", CHECK_WARNED)));
    PUT(record, "outcome", why ? CHECK_FAILED : CHECK_HANDED_BACK);
    if (why)
        PUT(record, "error", strf("%s %s", why, text_clip(reason, MOST_REASON_BYTES)));
    else
        PUT(record, "text",
            strf(HAND_BACK "\n- %s\n\nPut that right, and then give your whole answer again.",
                 json_join(faults, "\n- ")));
    return record;
}

json_t *checking_otherwise(const struct run_state *state)
{
    return state->last && state->last->misshapen ? json_read(state->check.otherwise) : NULL;
}

void checking_apply(struct run_state *state, const json_t *record)
{
    const char *outcome = json_str(record, "outcome");
    struct turn *turn = state->last;

    if (!turn)
        return;
    state->check.running = record_kind(record) == RECORD_CHECK_START;
    state->check.launched = false;
    turn->passed = text_is(outcome, CHECK_PASSED) || text_is(outcome, CHECK_WARNED);
    turn->misshapen = misses_only_a_lenient_schema(state, json_get(record, "checks"));
    if (turn->passed)
        turn->hand_back = NULL;
    else if (turn->misshapen)
        state->check.otherwise = arena_strdup(
            &state->arena, json_text(record_new(RECORD_CHECK_RESULT,
                                                OBJECT(KV("try", json_get(record, "try")),
                                                       KV("outcome", CHECK_WARNED),
                                                       KV("checks", json_get(record, "checks"))))));
    if (json_get(record, "warrant"))
        state->check.warrant = arena_strdup(&state->arena, json_text(json_get(record, "warrant")));
    if (text_is(outcome, CHECK_FAILED))
        state->fatal = arena_strdup(&state->arena, text_or(json_str(record, "error"), outcome));
    if (text_is(outcome, CHECK_HANDED_BACK)) {
        turn->hand_back = arena_strdup(&state->arena, text_or(json_str(record, "text"), HAND_BACK));
        turn->bytes += (int64_t)strlen(turn->hand_back);
        state->opening.messages++;
        state->check.hand_backs++;
    }
}
