#include "lib/fields.h"

#include "tests/unit/unit.h"

static const struct field step_fields[] = {
    {"tool_name", FIELD_ID, .required = true},
    {NULL},
};

static const struct field fields[] = {
    {"message", FIELD_TEXT, .alias = "user_prompt"},
    {"title", FIELD_LINE, .nullable = true},
    {"cluster_id", FIELD_ID},
    {"base_url", FIELD_URL},
    {"depth", FIELD_INT, .min = 1, .max = 5},
    {"budget_usd", FIELD_USD},
    {"safe", FIELD_BOOL},
    {"mode", FIELD_LINE, .choices = CHOICES("fast", "slow")},
    {"skills", FIELD_LINES},
    {"steps", FIELD_OBJECTS, .fields = step_fields},
    {"model", FIELD_OBJECT, .or_line = true},
    {"extra", FIELD_ANY},
    {NULL},
};

static json_t *checked(const char *input, enum field_mode mode)
{
    struct error err;
    return fields_check(fields, unit_json(input), mode, &err);
}

/* "pointer: detail". */
static char *complaint(const struct field *table, const char *input, enum field_mode mode)
{
    struct error err = {0};

    assert_null(fields_check(table, unit_json(input), mode, &err));
    assert_int_equal(err.kind, ERR_INVALID);
    return strf("%s: %s", err.field, err.detail);
}

static void reads_every_spelling(UNUSED void **state)
{
    assert_json(checked("{'clusterId':'c','userPrompt':'hi','other':1}", FIELDS_IGNORE_UNKNOWN),
                "{'message':'hi','cluster_id':'c'}");
    assert_json(checked("{'user_prompt':'b','message':'a'}", FIELDS_REFUSE_UNKNOWN),
                "{'message':'a'}");
    assert_json(checked("{'cluster_id':null,'clusterId':'c'}", FIELDS_REFUSE_UNKNOWN),
                "{'cluster_id':'c'}");
    assert_json(checked("{'steps':[{'toolName':'t'}]}", FIELDS_REFUSE_UNKNOWN),
                "{'steps':[{'tool_name':'t'}]}");
}

static void null_is_absent_unless_nullable(UNUSED void **state)
{
    assert_json(checked("{'title':null,'depth':null}", FIELDS_IGNORE_UNKNOWN), "{'title':null}");
}

static void accepts_values_at_their_limits(UNUSED void **state)
{
    assert_json(checked("{'base_url':'','depth':5.0,'budget_usd':0,'skills':[],'model':'m'}",
                        FIELDS_IGNORE_UNKNOWN),
                "{'base_url':'','depth':5,'budget_usd':0,'skills':[],'model':'m'}");
}

static void names_the_field_and_what_it_must_be(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{'message':1}", "/message: \"message\" must be a string."},
        {"{'title':'a\\nb'}", "/title: \"title\" must be a string of one line"},
        {"{'clusterId':'../x'}", "/cluster_id: "},
        {"{'base_url':'ftp://models.example'}", "/base_url: "},
        {"{'depth':0}", "a whole number from 1 to 5."},
        {"{'depth':6}", "/depth: "},
        {"{'depth':1.5}", "/depth: "},
        {"{'depth':'2'}", "/depth: "},
        {"{'budget_usd':-0.01}", "a number from 0 to 1000000000."},
        {"{'budget_usd':1e300}", "/budget_usd: "},
        {"{'safe':1}", "true or false"},
        {"{'mode':'FAST'}", "one of: fast, slow."},
        {"{'skills':['a',1]}", "/skills: "},
        {"{'skills':'a'}", "/skills: "},
        {"{'steps':[{'tool_name':'a'},{}]}",
         "/steps/1/tool_name: \"steps/1/tool_name\" is missing"},
        {"{'model':1}", "a string or an object"},
        {"[]", "A JSON object is expected."},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_holds(complaint(fields, cases[i][0], FIELDS_IGNORE_UNKNOWN), cases[i][1]);
}

static void required_text_is_not_blank(UNUSED void **state)
{
    static const struct field table[] = {
        {"path", FIELD_TEXT, .required = true},
        {"content", FIELD_TEXT, .required = true, .may_be_empty = true},
        {NULL},
    };
    struct error err;

    assert_text(complaint(table, "{'path':' ','content':''}", FIELDS_IGNORE_UNKNOWN),
                "/path: \"path\" must not be empty.");
    assert_json(
        fields_check(table, unit_json("{'path':'p','content':''}"), FIELDS_IGNORE_UNKNOWN, &err),
        "{'path':'p','content':''}");
}

static void points_at_an_unknown_key(UNUSED void **state)
{
    assert_text(complaint(step_fields, "{'tool':'t'}", FIELDS_REFUSE_UNKNOWN),
                "/tool: \"tool\" is not known. Use: tool_name.");
    assert_text(complaint(fields, "{'steps':[{'tool':'t'}]}", FIELDS_REFUSE_UNKNOWN),
                "/steps/0/tool: \"tool\" is not known. Use: tool_name.");
}

static void reads_query_strings(UNUSED void **state)
{
    assert_json(checked("{'message':'7','depth':'3','safe':'true'}", FIELDS_FROM_STRINGS),
                "{'message':'7','depth':3,'safe':true}");
    assert_holds(complaint(fields, "{'depth':'three'}", FIELDS_FROM_STRINGS), "/depth: ");
    assert_holds(complaint(fields, "{'extra':'{'}", FIELDS_FROM_STRINGS), "/extra: ");
}

static void ids_are_safe_folder_names(UNUSED void **state)
{
    static const char *const bad[] = {NULL, "", ".", "..", "-a", "a/b", "a b", "é"};

    assert_true(field_is_id("cl-command_1.x") && field_is_id(strf("%064d", 0)));
    assert_false(field_is_id(strf("%065d", 0)));
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(field_is_id(bad[i]));
    assert_true(field_is_line("é ü") && field_is_line(strf("%01024d", 0)));
    assert_false(field_is_line(strf("%01025d", 0)) || field_is_line("a\r"));
}

static void describes_itself_as_json_schema(UNUSED void **state)
{
    const struct field table[] = {
        {"depth", FIELD_INT, "How deep.", .min = 1, .max = 5, .required = true},
        {"mode", FIELD_LINE, .choices = CHOICES("fast"), .nullable = true},
        {NULL},
    };

    assert_json(fields_schema(table),
                "{'type':'object','properties':{"
                "'depth':{'type':'integer','minimum':1,'maximum':5,'description':'How deep.'},"
                "'mode':{'anyOf':[{'type':'string','enum':['fast']},{'type':'null'}]}},"
                "'required':['depth']}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_every_spelling),
        TEST(null_is_absent_unless_nullable),
        TEST(accepts_values_at_their_limits),
        TEST(names_the_field_and_what_it_must_be),
        TEST(required_text_is_not_blank),
        TEST(points_at_an_unknown_key),
        TEST(reads_query_strings),
        TEST(ids_are_safe_folder_names),
        TEST(describes_itself_as_json_schema),
    };

    return cmocka_run_group_tests_name("fields", tests, NULL, NULL);
}
