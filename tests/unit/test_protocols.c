#include "tests/unit/unit.h"

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/protocol.h"

#define DELTA(members) "{'choices':[{'delta':{" members "}}]},"
#define CALL(members) DELTA("'tool_calls':[{" members "}]")
#define STOP "{'choices':[{'delta':{},'finish_reason':'stop'}]}"

/* The record of a stream, with its usage and with how it ended. */
static json_t *decode(const struct protocol *protocol, const char *pieces)
{
    struct reply reply;

    reply_init(&reply);
    EACH (piece, unit_json(strf("[%s]", pieces)))
        protocol_decode(protocol, &reply, "", json_text(piece), strlen(json_text(piece)));

    json_t *record =
        json_merge(reply_record(&reply, protocol->wire),
                   OBJECT(KV("usage", reply_usage(&reply, 1000, 500)),
                          KV("complete", reply.complete), KV("failure", buf_text(&reply.failure))));
    reply_free(&reply);
    return record;
}

static const char *calls_in(const json_t *record)
{
    json_t *calls = json_array();

    EACH (call, json_get(record, "calls"))
        PUSH(calls, strf("%s(%s)", json_str(call, "name"), json_str(call, "arguments")));
    return json_join(calls, " ");
}

static void calls_are_assembled_however_they_are_keyed(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {CALL("'index':0,'id':'a','function':{'name':'f','arguments':'1'}")
             CALL("'index':1,'id':'b','function':{'name':'g','arguments':'3'}")
                 CALL("'index':0,'id':'','function':{'name':'','arguments':'2'}"),
         "f(12) g(3)"},
        {CALL("'index':0,'id':'a','function':{'name':'f','arguments':'1'}")
             CALL("'index':0,'id':'b','function':{'name':'g','arguments':'2'}"),
         "f(1) g(2)"},
        {CALL("'id':'a','function':{'name':'f','arguments':'1'}")
             CALL("'function':{'arguments':'2'}") CALL("'id':'b','function':{'name':'g'}"),
         "f(12) g({})"},
        {CALL("'id':'a','function':{'name':'f','arguments':{'n':1}}"), "f({\"n\":1})"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_text(calls_in(decode(&openai_protocol, strf("%s" STOP, cases[i][0]))), cases[i][1]);
}

static void a_stream_needs_its_end_marker(UNUSED void **state)
{
    assert_false(json_bool(decode(&openai_protocol, DELTA("'content':'Hi'") "{}"), "complete"));
    assert_true(json_bool(decode(&openai_protocol, DELTA("'content':'Hi'") STOP), "complete"));
    assert_false(json_bool(decode(&ollama_protocol, "{'message':{'content':'Hi'}}"), "complete"));
    assert_text(json_str(decode(&ollama_protocol, "{'error':'out of memory'}"), "failure"),
                "{\"error\":\"out of memory\"}");
}

static void usage_is_reported_or_bounded(UNUSED void **state)
{
    assert_json(json_get(decode(&openai_protocol, STOP ",{'choices':[],'usage':{'prompt_tokens':9,"
                                                       "'completion_tokens':2,'total_tokens':20}}"),
                         "usage"),
                "{'input':9,'output':11}");
    assert_json(json_get(decode(&openai_protocol, DELTA("'content':'four'") STOP), "usage"),
                "{'input':1000,'output':4,'estimated':true}");
    assert_json(json_get(decode(&ollama_protocol, "{'done':true,'eval_count':3}"), "usage"),
                "{'input':0,'output':3}");
}

static void thinking_is_kept_out_of_the_answer(UNUSED void **state)
{
    json_t *record = decode(&openai_protocol,
                            DELTA("'content':'<thi'") DELTA("'content':'nk>hm</think> Yes.'") STOP);

    assert_text(json_str(record, "text"), "Yes.");
    assert_text(json_str(record, "reasoning"), "hm");
}

static void ollama_calls_get_ids_of_their_own(UNUSED void **state)
{
    json_t *record = decode(
        &ollama_protocol, "{'message':{'tool_calls':[{'function':{'name':'f','arguments':{'n':1}}},"
                          "{'function':{'name':'g'}}]},'done':true}");
    json_t *calls = json_get(record, "calls");

    assert_text(calls_in(record), "f({\"n\":1}) g({})");
    assert_string_not_equal(json_str(json_array_get(calls, 0), "id"),
                            json_str(json_array_get(calls, 1), "id"));
}

static void constrained_replies_become_neutral_records(UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"{\"name\":\"f\",\"arguments\":{}}", "", "f({})"},
        {"{\"tool_calls\":[{\"name\":\"f\"},{\"name\":\"g\"}]}", "", "f({}) g({})"},
        {"{\"answer\":\"Done.\"}", "Done.", ""},
        {"Plain words.", "Plain words.", ""},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        json_t *record = OBJECT(KV("text", cases[i][0]));
        assert_true(constrained_read(record));
        assert_text(json_str(record, "text"), cases[i][1]);
        assert_text(calls_in(record), cases[i][2]);
    }
    assert_false(constrained_read(OBJECT(KV("text", "{\"name\":\"f\",\"argu"))));
    assert_false(constrained_read(OBJECT(KV("text", "{\"tool_calls\":[]}"))));
    assert_false(
        constrained_read(OBJECT(KV("text", "{\"answer\":\"<your reply, in plain words>\"}"))));
}

static void every_error_shape_gives_its_message(UNUSED void **state)
{
    static const char *const bodies[] = {"{'error':{'message':'M'}}", "[{'error':{'message':'M'}}]",
                                         "{'error':'M'}", "{'message':'M'}",
                                         "{'detail':[{'msg':'M'}]}"};

    for (size_t i = 0; i < COUNT(bodies); i++)
        assert_text(failure_message(unit_json(bodies[i])), "M");
}

static void only_passing_failures_are_tried_again(UNUSED void **state)
{
    static const struct {
        long status;
        const char *body;
        int64_t earlier, wait_ms;
        bool again;
    } cases[] = {
        {500, "", 0, 0, true},       {429, "", 2, 0, true},
        {429, "", 3, 0, false},      {429, "insufficient_quota", 0, 0, false},
        {429, "", 0, 900000, false}, {400, "", 0, 0, false},
        {401, "", 0, 0, false},      {400, "x does not support tools", 0, 0, true},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct egress_outcome outcome = {cases[i].status, .body = cases[i].body,
                                         .retry_after_ms = cases[i].wait_ms};
        json_t *record = failure_record(failure_of_status(&outcome), "m", cases[i].earlier, NULL);
        assert_int_equal(json_int(record, "retry_ms") > 0, cases[i].again);
        assert_int_equal(json_bool(record, "fatal"), !cases[i].again);
    }
}

static void extra_parameters_cannot_raise_the_cost(UNUSED void **unused)
{
    struct ask ask = {.system = "S", .task = "T", .max_output = 10};

    ask.options = unit_json("{'extra_parameters':{'seed':1,'n':9,'num_predict':99,"
                            "'max_completion_tokens':99,'model':'dear'}}");
    assert_json(openai_protocol.build(&ask, unit_json("{'model':'m'}")),
                "{'seed':1,'model':'m','messages':[{'role':'system','content':'S'},"
                "{'role':'user','content':'T'}],'max_tokens':10,'stream':true,"
                "'stream_options':{'include_usage':true}}");
    assert_int_equal(
        json_int(json_get(ollama_protocol.build(&ask, NULL), "options"), "num_predict"), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(calls_are_assembled_however_they_are_keyed),
        TEST(a_stream_needs_its_end_marker),
        TEST(usage_is_reported_or_bounded),
        TEST(thinking_is_kept_out_of_the_answer),
        TEST(ollama_calls_get_ids_of_their_own),
        TEST(constrained_replies_become_neutral_records),
        TEST(every_error_shape_gives_its_message),
        TEST(only_passing_failures_are_tried_again),
        TEST(extra_parameters_cannot_raise_the_cost),
    };

    return cmocka_run_group_tests_name("protocols", tests, NULL, NULL);
}
