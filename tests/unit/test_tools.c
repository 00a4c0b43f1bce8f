#include "lib/tools.h"

#include "tests/unit/unit.h"

static const enum policy undenied[] = {POLICY_NONE, POLICY_ALLOW, POLICY_PROMPT};

static void assert_always_asks(const struct tool *tool)
{
    assert_true(tool_always_asks(tool));
    for (size_t i = 0; i < COUNT(undenied); i++)
        for (int switches = 0; switches < 4; switches++)
            assert_holds(tool_why_ask(tool, undenied[i], switches & 1, switches & 2),
                         "always needs approval");
}

static void deleting_always_asks(UNUSED void **state)
{
    assert_always_asks(tool_find("delete_file"));
}

static void a_row_that_says_nothing_always_asks(UNUSED void **state)
{
    assert_always_asks(&(struct tool){.name = "new"});
}

static void a_shell_or_spending_always_asks(UNUSED void **state)
{
    for (enum approval approval = 0; approval <= APPROVAL_BY_POLICY; approval++)
        for (unsigned permissions = PERMIT_SHELL_EXECUTE;
             permissions <= (PERMIT_SHELL_EXECUTE | PERMIT_BUDGET_SPEND); permissions++)
            assert_always_asks(
                &(struct tool){.name = "new", .approval = approval, .permissions = permissions});
}

static void an_overseen_agent_always_asks(UNUSED void **state)
{
    for (size_t id = 0; id < TOOL_COUNT; id++)
        for (size_t i = 0; i < COUNT(undenied); i++)
            assert_non_null(tool_why_ask(&tools[id], undenied[i], true, true));
}

static void a_safe_tool_follows_its_policy_and_then_the_setting(UNUSED void **state)
{
    const struct tool *tool = tool_find("write_file");

    assert_null(tool_why_ask(tool, POLICY_NONE, true, false));
    assert_holds(tool_why_ask(tool, POLICY_NONE, false, false), "not approved automatically");
    assert_null(tool_why_ask(tool, POLICY_ALLOW, false, false));
    assert_holds(tool_why_ask(tool, POLICY_PROMPT, true, false), "policy for write_file");
}

static void every_tool_is_found_by_its_name(UNUSED void **state)
{
    for (size_t id = 0; id < TOOL_COUNT; id++)
        assert_ptr_equal(tool_find(tools[id].name), &tools[id]);
    assert_null(tool_find("Delete_File"));
    assert_null(tool_find(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(deleting_always_asks),
        TEST(a_row_that_says_nothing_always_asks),
        TEST(a_shell_or_spending_always_asks),
        TEST(an_overseen_agent_always_asks),
        TEST(a_safe_tool_follows_its_policy_and_then_the_setting),
        TEST(every_tool_is_found_by_its_name),
    };

    return cmocka_run_group_tests_name("tools", tests, NULL, NULL);
}
