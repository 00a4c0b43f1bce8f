#include "lib/schema.h"

#include "lib/placeholder.h"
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
        TEST(placeholders_are_found_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
