#include "tests/unit/unit.h"

#include "engine-worker/providers/protocol.h"
#include "engine-worker/run/ask.h"
#include "engine-worker/run/prompt.h"
#include "engine-worker/run/size.h"
#include "engine-worker/tools/actions.h"

#define STARTED                                                                                    \
    "{'kind':'started','system':'S','task':'T','max_turns':3,'options':{},"                        \
    "'tools':['read_file','write_file','delete_file','spawn_subagent']}"
#define CALLING "{'kind':'model_call','max_output':100}"
#define READS "{'id':'a','name':'read_file','arguments':'{\\'filename\\':\\'x\\'}'}"
#define SPAWNS "{'id':'b','name':'spawn_subagent','arguments':'{\\'message\\':\\'m\\'}'}"
#define REPLY(calls)                                                                               \
    CALLING ",{'kind':'model_reply','text':'','usage':{'input':50},'calls':[" calls "]}"

static struct run_state state;

static struct step after(const char *records)
{
    run_state_free(&state);
    EACH (record, unit_json(strf("[%s]", records)))
        run_apply(&state, record);
    return run_next(&state);
}

static json_t *only(const json_t *records)
{
    assert_int_equal(json_array_size(records), 1);
    return json_array_get(records, 0);
}

static int64_t input_bound(void)
{
    json_t *intent = json_object();

    run_declare_size(&state, intent);
    return json_int(json_get(intent, "known") ? json_get(intent, "known") : intent, "input_bound");
}

static void assert_idle(struct step step, const char *park)
{
    assert_json(step.facts, "[]");
    assert_json(step.intents, "[]");
    assert_text(step.park, unit_shown(park));
}

static void a_started_run_calls_its_model(UNUSED void **unused)
{
    json_t *intent = only(after(STARTED).intents);

    assert_text(json_str(intent, "kind"), "model_call");
    assert_int_equal(json_int(intent, "turn"), 1);
    assert_idle(after(STARTED "," CALLING), NULL);
}

static void an_answer_finishes_the_run(UNUSED void **unused)
{
    assert_json(after(STARTED "," CALLING ",{'kind':'model_reply','text':'Done.'}").intents,
                "[{'kind':'finished','result':'Done.'}]");
    assert_holds(json_str(only(after(STARTED "," CALLING
                                             ",{'kind':'model_reply','text':'Do','cut_off':true}")
                                   .intents),
                          "result"),
                 "cut off at the limit of 100 tokens");
}

static void the_calls_of_a_reply_start_together(UNUSED void **unused)
{
    assert_json(
        after(STARTED "," REPLY(READS "," SPAWNS)).intents,
        "[{'kind':'tool_start','call':0,'name':'read_file','arguments':{'filename':'x'}},"
        "{'kind':'tool_start','call':1,'name':'spawn_subagent','arguments':{'message':'m'}}]");
}

static void wrong_calls_get_an_error_and_never_start(UNUSED void **unused)
{
    static const char *const cases[][2] = {
        {"{'name':'list_files','arguments':'{}'}", "no tool called \"list_files\""},
        {"{'name':'read_file','arguments':'{'}", "JSON is broken"},
        {"{'name':'read_file','arguments':'[]'}", "object is expected"},
        {"{'name':'read_file','arguments':'{\\'filename\\':1}'}", "\"filename\" must be"},
        {"{'name':'write_file','arguments':'{\\'path\\':\\'x\\'}'}", "\"content\" is missing"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct step step = after(strf(STARTED "," REPLY("%s"), cases[i][0]));
        assert_json(step.intents, "[]");
        assert_true(json_bool(only(step.facts), "failed"));
        assert_holds(json_str(only(step.facts), "text"), cases[i][1]);
    }
}

#define DELEGATED                                                                                  \
    STARTED "," REPLY(READS "," SPAWNS) ",{'kind':'tool_start','call':0},"                         \
                                        "{'kind':'tool_start','call':1,'children':2}"
#define READ_DONE ",{'kind':'tool_result','call':0,'text':'contents'}"

static void a_run_parks_only_with_nothing_in_flight(UNUSED void **unused)
{
    assert_idle(after(DELEGATED), NULL);
    assert_idle(after(DELEGATED READ_DONE), "children");
}

static void children_report_in_the_order_they_started(UNUSED void **unused)
{
    struct step step = after(
        DELEGATED READ_DONE
        ",{'kind':'child_ended','call':1,'run':9,'child':'b','status':'failed','text':'no model'}"
        ",{'kind':'child_ended','call':1,'run':8,'child':'a','status':'completed','text':'yes'}");

    run_apply(&state, only(step.facts));
    assert_text(state.last->calls[1].result, "a answered:\nyes\n\nb failed: no model");
    assert_int_equal(json_int(only(run_next(&state).intents), "turn"), 2);
}

static void an_interruption_repeats_only_what_was_in_flight(UNUSED void **unused)
{
    assert_int_equal(
        json_int(only(after(STARTED "," CALLING ",{'kind':'interrupted'}").intents), "attempt"), 2);
    assert_text(json_str(only(after(DELEGATED ",{'kind':'interrupted'}").intents), "name"),
                "read_file");
    assert_idle(after(DELEGATED READ_DONE ",{'kind':'interrupted'}"), "children");
}

#define DELETES "{'id':'d','name':'delete_file','arguments':'{\\'filename\\':\\'x\\'}'}"
#define ASKED STARTED "," REPLY(DELETES) ",{'kind':'approval_asked','call':0}"
#define DECISION ",{'kind':'approval_decided','call':0,'approval':'A','reason':'Why','decision':'"
#define DECIDED(decision) DECISION decision "'}"
#define UNKNOWN ASKED DECIDED("approved") ",{'kind':'tool_start','call':0},{'kind':'interrupted'}"

static void a_gated_call_waits_for_its_decision(UNUSED void **unused)
{
    assert_idle(after(ASKED), "approval");
    assert_text(json_str(only(after(ASKED DECIDED("approved")).intents), "approval"), "A");
    assert_text(json_str(only(after(ASKED DECIDED("rejected")).facts), "text"),
                "The operator rejected this call to delete_file. It did not run. Reason: Why");
}

static void an_interrupted_call_says_so(UNUSED void **unused)
{
    assert_true(json_bool(only(after(UNKNOWN).intents), "again"));
    assert_holds(json_str(only(after(UNKNOWN DECIDED("skip")).facts), "text"), "may or may not");
    assert_holds(json_str(only(after(UNKNOWN DECIDED("fail")).intents), "error"),
                 "stopped the run");
}

static void turns_are_capped(UNUSED void **unused)
{
    const char *turn = "," REPLY(READS) READ_DONE;

    assert_int_equal(json_int(only(after(strf(STARTED "%s%s", turn, turn)).intents), "turn"), 3);
    assert_holds(json_str(only(after(strf(STARTED "%s%s%s", turn, turn, turn)).intents), "error"),
                 "after 3 turns");
}

/* A token is at least a byte, so the bound must cover every byte of content that is sent. */
static void the_input_bound_covers_the_request(UNUSED void **unused)
{
    json_t *skills = json_array();

    for (size_t i = 0; i < TOOL_COUNT; i++) {
        PUSH(skills, tools[i].name);
        run_state_free(&state);
        run_apply(&state, prompt_start(OBJECT(KV("id", "1"), KV("name", "N"), KV("task", "T"),
                                              KV("skills", skills), KV("max_turns", 9))));
        for (int native = 0; native <= 1; native++) {
            struct ask ask = run_ask(&state);
            json_t *body =
                openai_protocol.build(&ask, OBJECT(KV("native_tools", json_boolean(native))));
            size_t sent = strlen(json_text(json_get(body, "messages"))) +
                          strlen(json_text(json_get(body, "tools")));
            assert_in_range(sent, 1, input_bound());
        }
    }
}

static void the_input_bound_builds_on_the_last_report(UNUSED void **unused)
{
    (void)after(STARTED "," REPLY(READS) READ_DONE);
    int64_t small = input_bound();

    assert_in_range(small, 50 + strlen("contents"), 400);
    (void)after(STARTED "," REPLY(READS) ",{'kind':'tool_result','call':0,'text':'contents12345'}");
    assert_int_equal(input_bound(), small + 5);
}

static void a_report_of_no_input_does_not_lower_the_bound(UNUSED void **unused)
{
    (void)after(STARTED);
    int64_t first = input_bound();

    run_apply(&state, record_new(RECORD_MODEL_REPLY, OBJECT(KV("usage", OBJECT(KV("input", 0))))));
    assert_true(input_bound() > first);
}

static void every_worker_tool_has_an_action(UNUSED void **unused)
{
    for (size_t i = 0; i < TOOL_COUNT; i++)
        assert_int_equal(action_for(&tools[i]) != NULL, tools[i].place == TOOL_IN_WORKER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_started_run_calls_its_model),
        TEST(an_answer_finishes_the_run),
        TEST(the_calls_of_a_reply_start_together),
        TEST(wrong_calls_get_an_error_and_never_start),
        TEST(a_run_parks_only_with_nothing_in_flight),
        TEST(children_report_in_the_order_they_started),
        TEST(an_interruption_repeats_only_what_was_in_flight),
        TEST(a_gated_call_waits_for_its_decision),
        TEST(an_interrupted_call_says_so),
        TEST(turns_are_capped),
        TEST(the_input_bound_covers_the_request),
        TEST(the_input_bound_builds_on_the_last_report),
        TEST(a_report_of_no_input_does_not_lower_the_bound),
        TEST(every_worker_tool_has_an_action),
    };
    int failures = cmocka_run_group_tests_name("run", tests, NULL, NULL);

    run_state_free(&state);
    return failures;
}
