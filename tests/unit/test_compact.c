#include "tests/unit/unit.h"

#include <inttypes.h>

#include "engine-worker/run/ask.h"
#include "engine-worker/run/compact.h"
#include "engine-worker/run/size.h"

#define RUNS 150
#define MOST_TURNS 25
#define MOST_CALLS 3

static struct run_state state;

static const char *some_text(size_t most_repeats)
{
    static const char *const pieces[] = {"word ", "é", "日本語", "\n", "\"", "0123456789"};
    const char *part = unit_jumble(pieces, COUNT(pieces), 12);
    size_t len = strlen(part);
    size_t repeats = unit_below(most_repeats + 1);
    char *text = scope_alloc(len * repeats + 1);

    for (size_t i = 0; i < repeats; i++)
        memcpy(text + i * len, part, len + 1);
    return text;
}

static void start(int64_t room)
{
    json_t *history = json_array();

    for (size_t left = unit_below(4); left > 0; left--)
        PUSH(history, OBJECT(KV("message", some_text(20)), KV("answer", some_text(50))));
    run_state_free(&state);
    run_apply(&state, json_merge(unit_json("{'kind':'started','system':'S','task':'The task.',"
                                           "'max_turns':99,'tools':['read_file']}"),
                                 OBJECT(KV("history", history))));
    run_apply(&state, record_new(RECORD_TOO_LONG, OBJECT(KV("slot", 1), KV("room", room),
                                                         KV("limit", "its window"))));
}

static void take_turn(void)
{
    json_t *calls = json_array();

    for (size_t left = 1 + unit_below(MOST_CALLS); left > 0; left--)
        PUSH(calls, OBJECT(KV("id", strf("c%zu", left)), KV("name", "read_file"),
                           KV("arguments", json_text(OBJECT(KV("filename", some_text(3)))))));
    run_apply(&state, unit_json("{'kind':'model_call','slot':1}"));
    run_apply(&state, record_new(RECORD_MODEL_REPLY, OBJECT(KV("calls", calls))));
    EACH (call, calls)
        run_apply(&state, record_tool_result((int64_t)call_index, "read_file",
                                             some_text(unit_below(4) ? 10 : 600), false));
}

/* The model_call intent, once the run has done what it can to fit. */
static json_t *settle(void)
{
    struct step step = run_next(&state);

    for (int rounds = 0; json_array_size(step.facts) > 0; rounds++) {
        assert_in_range(rounds, 0, 2);
        run_apply(&state, json_array_get(step.facts, 0));
        step = run_next(&state);
    }
    return json_array_get(step.intents, 0);
}

static void assert_is_text(const char *text)
{
    assert_int_equal(text_valid_prefix(text, strlen(text)), strlen(text));
}

static size_t bytes_in(const struct ask *ask)
{
    size_t bytes = strlen(ask->system) + strlen(ask->task) + strlen(json_text(ask->tools)) +
                   strlen(json_text(ask->history));

    assert_is_text(ask->task);
    for (const struct ask_turn *turn = ask->turns; turn < ask->turns + ask->turn_count; turn++) {
        for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count;
             call++) {
            assert_is_text(call->result);
            bytes += strlen(call->arguments) + strlen(call->result);
        }
    }
    return bytes;
}

static void every_prompt_fits_and_keeps_its_task_and_last_turn(UNUSED void **unused)
{
    for (int run = 0; run < RUNS; run++) {
        SCOPE;
        int64_t room = 1500 + (int64_t)unit_below(6000);

        start(room);
        for (size_t left = unit_below(MOST_TURNS); left > 0; left--) {
            take_turn();
            const json_t *intent = settle();
            struct ask ask = run_ask(&state);

            assert_in_range(json_int(intent, "estimate"), 1, room);
            assert_in_range(bytes_in(&ask), 1, json_int(intent, "input_bound"));
            assert_true(text_starts(ask.task, "The task."));
            assert_int_equal(ask.turns[ask.turn_count - 1].call_count, state.last->call_count);
        }
    }
}

static const char *read_all(const char *id, size_t size)
{
    const char *whole = "";
    struct error err;

    do {
        const char *page =
            compact_read(&state, OBJECT(KV("id", id), KV("offset", (int64_t)strlen(whole))), &err);
        const char *cut = strstr(page, "\n[Cut to save room.");

        whole = strf("%s%s", whole, cut ? text_copy(page, (size_t)(cut - page)) : page);
    } while (strlen(whole) < size);
    return whole;
}

static void every_output_can_be_read_back_whole(UNUSED void **unused)
{
    struct error err;

    start(1500);
    for (int i = 0; i < MOST_TURNS; i++) {
        take_turn();
        (void)settle();
    }
    assert_true(state.turns_dropped > 0);
    for (const struct turn *turn = state.first; turn; turn = turn->next)
        for (size_t i = 0; i < turn->call_count; i++)
            assert_text(read_all(strf("%" PRId64 ".%zu", turn->number, i + 1),
                                 strlen(turn->calls[i].result)),
                        turn->calls[i].result);
    for (const char *const *id = CHOICES("0.1", "1.0", "1.9", "99.1", "1", "a.b", "1.-1"); *id;
         id++)
        assert_null(compact_read(&state, OBJECT(KV("id", *id)), &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_prompt_fits_and_keeps_its_task_and_last_turn),
        TEST(every_output_can_be_read_back_whole),
    };
    int failures = cmocka_run_group_tests_name("compact", tests, NULL, NULL);

    run_state_free(&state);
    return failures;
}
