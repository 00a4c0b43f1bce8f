#include "tests/unit/unit.h"

#include "engine-worker/run/ask.h"

#define STARTED                                                                                    \
    "{'kind':'started','system':'Me.\\n\\nOld.\\n\\nRest.','task':'T','max_turns':3,'options':{}," \
    "'tools':['read_file','write_file','search_memory'],'added':[{'name':'mine','summary':'M'}]}"
#define READS "{'id':'a','name':'read_file','arguments':'{\\'filename\\':\\'x\\'}'}"
#define REPLY                                                                                      \
    ",{'kind':'model_call','model':'m','slot':1},{'kind':'model_reply','reasoning':'Hm.',"         \
    "'usage':{'input':50},'calls':[" READS "]}"
#define TURN REPLY ",{'kind':'tool_start','call':0},{'kind':'tool_result','call':0,'text':'R'}"
#define FORKED(members) ",{'kind':'forked','mission':'m'" members "}"

static struct run_state state;

static json_t *intent_after(const char *records)
{
    run_state_free(&state);
    EACH (record, unit_json(strf("[%s]", records)))
        run_apply(&state, record);
    return json_array_get(run_next(&state).intents, 0);
}

static void it_goes_on_with_the_next_turn_and_trusts_no_earlier_count(UNUSED void **unused)
{
    assert_non_null(json_get(intent_after(STARTED TURN), "known"));

    const json_t *intent = intent_after(STARTED TURN FORKED(",'slot':3,'options':{'top_k':2}"));
    assert_int_equal(json_int(intent, "turn"), 2);
    assert_int_equal(json_int(intent, "slot"), 3);
    assert_null(json_get(intent, "known"));
}

static void a_prompt_replaces_only_the_agents_own_and_is_paid_for(UNUSED void **unused)
{
    int64_t before = json_int(intent_after(STARTED TURN FORKED("")), "input_bound");

    assert_text(run_ask(&state).turns->reasoning, "Hm.");

    const json_t *intent =
        intent_after(STARTED TURN FORKED(",'prompt':'A longer one.','prompt_at':[3,9]"));
    assert_text(run_ask(&state).system, "Me.\n\nA longer one.\n\nRest.");
    assert_null(run_ask(&state).turns->reasoning);
    assert_true(json_int(intent, "input_bound") >= before + (int64_t)strlen("A longer one."));
}

static void an_instruction_keeps_its_place_and_outlives_its_turn(UNUSED void **unused)
{
    (void)intent_after(STARTED FORKED(",'instruction':'First.'"));
    assert_true(text_ends(run_ask(&state).task, "\nFirst."));

    (void)intent_after(STARTED TURN FORKED(",'instruction':'Old.'") FORKED(",'instruction':'New.'")
                           TURN);
    assert_text(run_ask(&state).task, "T");
    assert_text(run_ask(&state).turns[0].instruction,
                "A further instruction from the operator:\nNew.");
    assert_null(run_ask(&state).turns[1].instruction);

    run_apply(&state, unit_json("{'kind':'compacted','turns_dropped':1}"));
    assert_true(text_ends(run_ask(&state).task, "\nNew."));
}

static void what_was_in_flight_is_unknown_and_what_waited_asks_afresh(UNUSED void **unused)
{
    static const char *const waits[] = {
        "{'kind':'approval_asked','call':0}",
        "{'kind':'tool_start','call':0,'by_mail':true}",
        "{'kind':'approval_decided','call':0,'decision':'approved','approval':'old'}",
    };

    assert_true(json_bool(intent_after(STARTED REPLY ",{'kind':'tool_start','call':0}" FORKED("")),
                          "again"));
    for (size_t i = 0; i < COUNT(waits); i++)
        assert_json(intent_after(strf(STARTED REPLY ",%s" FORKED(""), waits[i])),
                    "{'kind':'tool_start','call':0,'name':'read_file',"
                    "'arguments':{'filename':'x'}}");
}

static void withdrawn_tools_are_not_offered(UNUSED void **unused)
{
    const json_t *intent =
        intent_after(STARTED REPLY
                     ",{'kind':'tool_start','call':0,'post_hooks':true},"
                     "{'kind':'tool_result','call':0}" FORKED(",'withdrawn':['read_file','mine']"));

    assert_text(json_str(intent, "kind"), "model_call");
    assert_null(run_tool(&state, "read_file"));
    assert_null(run_tool(&state, "mine"));
    assert_non_null(run_tool(&state, "write_file"));
}

static void inherited_turns_count_towards_the_limit(UNUSED void **unused)
{
    assert_non_null(json_get(intent_after(STARTED TURN TURN TURN FORKED("")), "error"));
    assert_int_equal(
        json_int(intent_after(STARTED TURN TURN TURN FORKED(",'max_turns':4")), "turn"), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_goes_on_with_the_next_turn_and_trusts_no_earlier_count),
        TEST(a_prompt_replaces_only_the_agents_own_and_is_paid_for),
        TEST(an_instruction_keeps_its_place_and_outlives_its_turn),
        TEST(what_was_in_flight_is_unknown_and_what_waited_asks_afresh),
        TEST(withdrawn_tools_are_not_offered),
        TEST(inherited_turns_count_towards_the_limit),
    };
    int failures = cmocka_run_group_tests_name("forked", tests, NULL, NULL);

    run_state_free(&state);
    return failures;
}
