#include "engine-worker/mcp/catalog.h"
#include "lib/portable.h"
#include "lib/tools.h"
#include "tests/unit/unit.h"

#define OBJECT_OF(properties) "{'type':'object','properties':{" properties "}"

static void schemas_become_portable(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{'$schema':'x','required':['gone']}", OBJECT_OF("") "}"},
        {"{'properties':{'a':{'$ref':'#/$defs/A'}},'$defs':{'A':{'type':'array'}}}",
         OBJECT_OF("'a':{'type':'array','items':{}}") "}"},
        {"{'properties':{'a':{'type':'string'},'$ref':{'$ref':'#/properties/a'}}}",
         OBJECT_OF("'a':{'type':'string'},'$ref':{'type':'string'}") "}"},
        {"{'$ref':'#/$defs/N','$defs':{'N':{'properties':{'next':{'$ref':'#/$defs/N'}}}}}",
         OBJECT_OF("'next':{}") "}"},
        {"{'oneOf':[{'properties':{'k':{'const':1}},'required':['k']},"
         "{'properties':{'k':{'const':2}}}]}",
         OBJECT_OF("'k':{'anyOf':[{'const':1},{'const':2}]}") "}"},
        {"{'properties':{'a':{'minimum':0,'exclusiveMinimum':true,'required':true},"
         "'b':{'items':[true]}}}",
         OBJECT_OF("'a':{'minimum':0},'b':{'prefixItems':[{}],'items':{}}") ",'required':['a']}"},
        {"{'properties':{'a':{'type':'STRING','nullable':true},'b':{'type':['int','integer']},"
         "'c':{'type':'list'},'d':{'type':7},'e':{'type':['string','date']}}}",
         OBJECT_OF("'a':{'type':['string','null']},'b':{'type':'integer'},"
                   "'c':{'type':'array','items':{}},'d':{},'e':{}") "}"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_json(portable_schema(unit_json(cases[i][0])), cases[i][1]);
}

static void names_are_valid_and_distinct(UNUSED void **state)
{
    static const char *const pieces[] = {"a", ".", "_", "/", "é", "a-rather-long-part-of-a-name"};
    json_t *listed = json_array();
    json_t *seen = json_object();

    for (int i = 0; i < ROUNDS; i++)
        PUSH(listed, OBJECT(KV("name", unit_jumble(pieces, COUNT(pieces), 6))));
    EACH (row, catalog_rows("server", listed)) {
        assert_true(tool_name_is_valid(json_str(row, "name")));
        assert_null(json_get(seen, json_str(row, "name")));
        PUT(seen, json_str(row, "name"), row);
    }
    assert_non_null(json_get(seen, "mcp_server_a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(schemas_become_portable),
                                       TEST(names_are_valid_and_distinct)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
