#include "lib/schema.h"

#include "lib/expect.h"
#include "lib/placeholder.h"
#include "lib/verdicts.h"
#include "tests/unit/unit.h"

static const char *verdict(const char *schema, const char *value)
{
    struct error err = {0};

    return schema_check(unit_json(schema), unit_json(value), &err) ? "ok" : strf("%s", err.detail);
}

static void a_fault_is_named_by_its_place(UNUSED void **state)
{
    const char *order = "{'type':'object','required':['lines'],'additionalProperties':false,"
                        "'properties':{'lines':{'items':{'properties':{'count':{'type':'integer'},"
                        "'unit':{'enum':['kg',1]}}}}}}";

    assert_text(verdict(order, "{'lines':[{'count':2.0,'unit':1.0,'note':'x'}]}"), "ok");
    assert_holds(verdict(order, "{}"), "\"lines\" is missing");
    assert_holds(verdict(order, "{'lines':[],'total':1}"), "\"total\" is not expected");
    assert_holds(verdict(order, "{'lines':[{},{'count':2.5}]}"), "\"lines[1].count\"");
    assert_holds(verdict(order, "{'lines':[{'unit':'g'}]}"), "\"lines[0].unit\" must be one of");
}

static void bounds_hold_for_their_own_types(UNUSED void **state)
{
    const char *closed = "{'minimum':1,'maximum':5,'minLength':1,'maxLength':2,'maxItems':1}";
    const char *open = "{'exclusiveMinimum':0,'exclusiveMaximum':1,'minItems':2}";

    assert_text(verdict(strf("{'items':%s}", closed), "[1,5.0,'éé',[9],null,true,{}]"), "ok");
    assert_text(verdict(strf("{'items':%s}", open), "[0.5,'',[1,2]]"), "ok");
    assert_holds(verdict(closed, "0"), "must be at least 1.");
    assert_holds(verdict(closed, "5.5"), "must be at most 5.");
    assert_holds(verdict(closed, "''"), "at least 1 characters");
    assert_holds(verdict(closed, "'abc'"), "at most 2 characters");
    assert_holds(verdict(closed, "[1,2]"), "at most 1 items");
    assert_holds(verdict(open, "0"), "more than 0");
    assert_holds(verdict(open, "1"), "less than 1");
    assert_holds(verdict(open, "[1]"), "at least 2 items");
}

static const char *vetted(const char *schema)
{
    struct error err = {0};

    return schema_vet(unit_json(schema), "", &err) ? "ok" : strf("%s: %s", err.field, err.detail);
}

static const char *faults(const char *schema, const char *value)
{
    assert_text(vetted(schema), "ok");
    return text_or(json_join(schema_faults(unit_json(schema), unit_json(value)), " "), "ok");
}

static void what_would_not_be_enforced_is_refused_by_name(UNUSED void **state)
{
    static const char *const refusals[][2] = {
        {"{'properties':{'a':{'requried':[]}}}", "/properties/a/requried: "},
        {"{'$defs':{'unused':{'dependencies':{}}}}", "/$defs/unused/dependencies: "},
        {"{'anyOf':[true,{'$dynamicRef':'#a'}]}", "/anyOf/1/$dynamicRef: "},
        {"{'not':{'$id':'inner'}}", "/not/$id: "},
        {"{'format':'iban'}", "date, time"},
        {"{'type':'float'}", "/type: "},
        {"{'type':[]}", "/type: "},
        {"{'enum':[]}", "/enum: "},
        {"{'minimum':'1'}", "must be a number"},
        {"{'minimum':0,'exclusiveMinimum':true}", "must be a number"},
        {"{'maxItems':null}", "/maxItems: "},
        {"{'multipleOf':0}", "above 0"},
        {"{'properties':{'a':{'required':true}}}", "an array of names"},
        {"{'properties':{'a':'string'}}", "an object of schemas"},
        {"{'items':[{}]}", "prefixItems"},
        {"{'then':false}", "without \"if\""},
        {"{'pattern':'('}", "broken regular expression"},
        {"{'patternProperties':{'[':true}}", "broken regular expression"},
        {"{'$ref':'other.json#/a'}", "within this one"},
        {"{'$ref':'#/$defs/none'}", "within this one"},
        {"{'default':{'typo':1},'items':{'$ref':'#/default'}}", "within this one"},
        {"{'$defs':{'a':{'not':{'$ref':'#'}}},'$ref':'#/$defs/a'}", "circle"},
    };

    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_holds(vetted(refusals[i][0]), refusals[i][1]);
    assert_text(vetted("{'properties':{'typo':{'const':{'typo':null}},'kids':{'$ref':'#'}}}"),
                "ok");
}

static void formats_are_enforced(UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"date", "2024-02-29", "2100-02-29"},
        {"date", "2025-12-31", "2025-12-31\\n"},
        {"time", "23:59:60.5+01:00", "12:00:00"},
        {"date-time", "2025-04-30T08:00:00Z", "2025-04-31T08:00:00Z"},
        {"email", "a.b+c@example.org", "a..b@example.org"},
        {"hostname", "a-1.example", "-a.example"},
        {"uri", "urn:a:b%20c?d=[1]", "/a b"},
        {"uuid", "00000000-0000-4000-8000-00000000000F", "00000000000040008000000000000000"},
        {"ipv4", "192.0.2.1", "192.0.2.256"},
        {"ipv6", "2001:db8::1", "2001::db8::1"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *schema = strf("{'format':'%s'}", cases[i][0]);

        assert_text(faults(schema, strf("'%s'", cases[i][1])), "ok");
        assert_holds(faults(schema, strf("'%s'", cases[i][2])), "must have the format");
    }
}

static void faults_say_how_to_mend_a_value(UNUSED void **state)
{
    const char *cents = "{'items':{'anyOf':[{'type':'number','multipleOf':0.01},{'const':null}]}}";

    assert_text(faults(cents, "[19.99,0.07,1234567.89,-4.35,0,null]"), "ok");
    assert_text(faults(cents, "[1,0.015]"), "\"[1]\" fits none of its forms. Either: \"[1]\" must "
                                            "be a multiple of 0.01. Or: \"[1]\" must be null.");
    assert_holds(faults("{'uniqueItems':true}", "[{'a':1,'b':2},{'b':2.0,'a':1}]"), "twice");
}

static void giving_up_is_never_a_pass(UNUSED void **state)
{
    const char *deep = "1";

    for (int i = 0; i < 150; i++)
        deep = strf("[%s]", deep);
    assert_holds(faults("{'$defs':{'a':{'type':'array','items':{'$ref':'#/$defs/a'}}},"
                        "'not':{'not':{'$ref':'#/$defs/a'}}}",
                        deep),
                 "too deeply nested");
    assert_holds(faults("{'not':{'pattern':'^(a|aa)+$'}}",
                        "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'"),
                 "too slow");
}

static void an_answers_json_is_all_of_it_or_its_only_block(UNUSED void **state)
{
    const char *two = "```\n1\n```\nor\n```\n2\n```", *quoted = "{\"a\": \"```json\\n1\\n```\"}";
    json_t *checks = json_array();

    assert_text(expect_json_in("So:\r\n```JSON\r\n[1]\r\n```\r\nDone."), "[1]");
    assert_text(expect_json_in(two), two);
    assert_text(expect_json_in(quoted), quoted);
    assert_text(expect_json_in("```json\n[1"), "```json\n[1");
    verdicts_on_answer(checks, unit_json("{'schema':{}}"), "{\"a\": 1, \"a\": 2}");
    assert_holds(expect_faults(checks), "duplicate");
}

static void placeholders_are_found_in_order(UNUSED void **state)
{
    struct placeholder found;

    assert_true(placeholder_next("$A ${} ${1x} ${open ${KEY_1}${_b}", &found));
    assert_text(found.name, "KEY_1");
    assert_true(placeholder_next(found.end, &found));
    assert_text(found.name, "_b");
    assert_false(placeholder_next(found.end, &found));
    assert_false(placeholder_next(NULL, &found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_fault_is_named_by_its_place),
        TEST(bounds_hold_for_their_own_types),
        TEST(what_would_not_be_enforced_is_refused_by_name),
        TEST(formats_are_enforced),
        TEST(faults_say_how_to_mend_a_value),
        TEST(giving_up_is_never_a_pass),
        TEST(an_answers_json_is_all_of_it_or_its_only_block),
        TEST(placeholders_are_found_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
