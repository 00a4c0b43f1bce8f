#include "engine-worker/errands/lists.h"
#include "engine-worker/errands/trouble.h"
#include "tests/unit/unit.h"

static void each_vendors_entry_is_read(UNUSED void **state)
{
    static const struct {
        const char *wire, *entry, *details, *model;
    } cases[] = {
        /* OpenRouter */
        {"openai",
         "{'id':'a/b','context_length':9000,'top_provider':{'max_completion_tokens':800},"
         "'supported_parameters':['seed'],"
         "'architecture':{'input_modalities':['text','image'],'output_modalities':['text']}}",
         NULL,
         "{'name':'a/b','context_window':9000,'max_output_tokens':800,'supports_tools':false,"
         "'supports_vision':true}"},
        /* Groq, vLLM, Mistral, Together */
        {"openai", "{'id':'m','active':true,'context_window':9000,'max_completion_tokens':800}",
         NULL, "{'name':'m','context_window':9000,'max_output_tokens':800}"},
        {"openai", "{'id':'m','max_model_len':9000}", NULL, "{'name':'m','context_window':9000}"},
        {"openai",
         "{'id':'m','type':'base','max_context_length':9000,"
         "'capabilities':{'completion_chat':true,'function_calling':true,'vision':false}}",
         NULL, "{'name':'m','context_window':9000,'supports_tools':true,'supports_vision':false}"},
        {"openai", "{'id':'m','type':'chat','context_length':-1}", NULL, "{'name':'m'}"},
        {"openai", "{'id':'m','meta':{'n_ctx_train':9000}}", NULL, "{'name':'m'}"},
        {"anthropic",
         "{'id':'m','max_input_tokens':9000,'capabilities':{'image_input':{'supported':true}}}",
         NULL, "{'name':'m','context_window':9000,'supports_vision':true}"},
        {"gemini",
         "{'name':'models/m','inputTokenLimit':9000,'outputTokenLimit':800,"
         "'supportedGenerationMethods':['generateContent']}",
         NULL, "{'name':'m','context_window':9000,'max_output_tokens':800}"},
        {"ollama", "{'name':'m','size':5}", "{'capabilities':['completion','vision']}",
         "{'name':'m','size':5,'remote':false,'supports_tools':false,'supports_vision':true}"},

        {"openai", "{'id':'text-embedding-3-small'}"},
        {"openai", "{'id':'whisper-large-v3'}"},
        {"openai", "{'id':'m','active':false}"},
        {"openai", "{'id':'m','type':'image'}"},
        {"openai", "{'id':'m','architecture':{'output_modalities':['image']}}"},
        {"openai", "{'id':'m','capabilities':{'completion_chat':false}}"},
        {"openai", "{'id':'two\\nlines'}"},
        {"openai", "7"},
        {"gemini", "{'name':'models/aqa','supportedGenerationMethods':['generateAnswer']}"},
        {"ollama", "{'name':'m'}", "{'capabilities':['embedding']}"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_json(list_model(cases[i].wire, unit_json(cases[i].entry),
                               cases[i].details ? unit_json(cases[i].details) : NULL),
                    unit_shown(cases[i].model));
}

static void pages_lead_to_the_next(UNUSED void **state)
{
    assert_text(list_path("gemini", unit_json("{'nextPageToken':'a&b='}")),
                "/models?pageSize=1000&pageToken=a%26b%3D");
    assert_null(list_path("anthropic", unit_json("{'last_id':'m','has_more':false}")));
    assert_json(list_entries("openai", unit_json("[{'id':'m'}]")), "[{'id':'m'}]");
    assert_json(list_entries("ollama", unit_json("{'models':null}")), "[]");
    assert_null(list_entries("ollama", unit_json("{'data':[]}")));
}

static void each_trouble_has_its_advice(UNUSED void **state)
{
    static const struct {
        struct egress_outcome outcome;
        const char *code, *words;
    } cases[] = {
        {{.failure = "SSL certificate problem: self-signed certificate", .body = ""},
         "PROVIDER-UNREACHABLE",
         "not trusted"},
        {{.failure = "Could not resolve host: p.test", .body = ""}, "PROVIDER-UNREACHABLE", "DNS"},
        {{.failure = "public", .blocked = true, .body = ""}, "PRIVACY-BLOCKED", "Nothing was sent"},
        {{400, .body = "Incorrect API key provided"}, "PROVIDER-REFUSED", "refused the API key"},
        {{401, .body = "Bad key. See your billing page."}, "PROVIDER-REFUSED", "Bad key"},
        {{400, .body = "Your credit balance is too low"}, "PROVIDER-QUOTA", "out of quota"},
        {{429, .body = "Rate limit reached. See billing."}, "PROVIDER-QUOTA", "in a minute"},
        {{301, .body = ""}, "PROVIDER-PROTOCOL", "redirects"},
        {{502, .body = "<html>"}, "PROVIDER-FAILED", "a web page"},
    };
    const json_t *route = unit_json(
        "{'provider':'p','wire':'openai','key':'k','base_url':'https://p.test/v1?key=hidden'}");

    for (size_t i = 0; i < COUNT(cases); i++) {
        const json_t *failure = trouble_of_reply(route, &cases[i].outcome);
        assert_text(json_str(failure, "code"), cases[i].code);
        assert_holds(json_str(failure, "error"), cases[i].words);
        assert_null(strstr(json_text(failure), "hidden"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_vendors_entry_is_read),
        TEST(pages_lead_to_the_next),
        TEST(each_trouble_has_its_advice),
    };

    return cmocka_run_group_tests_name("model lists", tests, NULL, NULL);
}
