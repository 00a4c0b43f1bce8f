#include "lib/procedure.h"

#include "lib/glob.h"
#include "tests/unit/unit.h"

static json_t *parsed(const char *text)
{
    struct error err;
    json_t *procedure = procedure_parse(text, &err);

    assert_non_null(procedure);
    return procedure;
}

static const char *each(const char *text, const char *member)
{
    json_t *all = json_array();

    EACH (step, json_get(parsed(text), "steps"))
        PUSH(all, json_get(step, member));
    return json_join(all, "|");
}

static void a_numbered_list_gives_steps(UNUSED void **state)
{
    const char *text =
        "---\nname: x\n---\n# Close\n> Monthly.\n\n1. Count\n   1. Coins\n- Notes\n\n"
        "Twice.\n2) Bank\n```\n3. Not a step\n```\n10. Sign\n\nAsk Ann if unsure.\n";

    assert_text(each(text, "title"), "Count|Bank|Sign");
    assert_holds(each(text, "text"), "Coins\n- Notes\n\nTwice.|Bank\n```\n3. Not a step\n```|Sign");
    assert_text(json_str(parsed(text), "context"), "# Close\n> Monthly.\n\nAsk Ann if unsure.");
    assert_text(each("## Aim\n1. Be fair\n## Steps\n1. A\n2. B\n## Notes\nN", "title"), "A|B");
}

static void headings_give_steps(UNUSED void **state)
{
    const char *text = "Intro\n## Gather\n### Mail\n1. a\n2. b\n#### Deep\nd\n### Post ##\np\n"
                       "## \n## Learn C#\n##\nNameless";

    assert_text(each(text, "title"), "Gather: Mail|Gather: Post|Learn C#|Step 4");
    assert_holds(each(text, "text"), "2. b\n#### Deep\nd|");
    assert_text(each("Just be kind.", "text"), "Just be kind.");
}

static void step_headings_make_the_rest_context(UNUSED void **state)
{
    const char *text =
        "## Aim\nAA\n## Work\n### 📥 Step 1: Read\nr\n#### Tip\nt\n### **STEP 2** Write\n"
        "## Stepping back\nSS";

    assert_text(each(text, "text"), "📥 Step 1: Read\n\nr\n#### Tip\nt|**STEP 2** Write");
    assert_text(json_str(parsed(text), "context"), "## Aim\nAA\n## Work\n## Stepping back\nSS");
}

/* Any of the fences may be left open, and any may name its language. */
static void open_fences_hide_no_step(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS / 4; round++) {
        bool numbered = unit_below(2);
        const char *text = "";
        json_t *titles = json_array();

        for (int number = 1; number <= 6; number++) {
            const char *title = strf("%s %d", numbered ? "Step" : "Part", number);

            PUSH(titles, title);
            text = strf("%s## %s\n\nLike so:\n```%s\n# a comment\nrun\n%s\n", text, title,
                        unit_below(2) ? "sh" : "", unit_below(2) ? "```\n" : "");
        }
        assert_text(each(text, "title"), json_join(titles, "|"));
    }
}

static void headings_in_a_closed_fence_are_a_sample(UNUSED void **state)
{
    assert_text(each("## Step 1\n```md\n## Step 2\nx\n```\n\n## Step 2\ny", "title"),
                "Step 1|Step 2");
    assert_text(each("## A\n```\n## Summary\nx\n```\n\n## B\ny", "title"), "A|B");
}

static void any_text_parses_or_is_refused(UNUSED void **state)
{
    static const char *const pieces[] = {"\n",  "\n",  "```", "~~~", "## ", "#",    "Step 1",
                                         "1. ", "---", " ",   "a:",  "é",   "Steps"};

    for (int round = 0; round < ROUNDS; round++) {
        struct error err;
        const json_t *procedure = procedure_parse(unit_jumble(pieces, COUNT(pieces), 20), &err);

        if (procedure)
            assert_false(
                text_blank(json_str(json_array_get(json_get(procedure, "steps"), 0), "text")));
        else
            assert_holds(err.detail, "this has 0");
    }
}

static void patterns_match_paths(UNUSED void **state)
{
    assert_true(glob_matches("*.pdf", "A.PDF"));
    assert_true(glob_matches("./in/**/*.txt", "in/a.txt"));
    assert_true(glob_matches("**/q?/**", "a/b/q1/c/d"));
    assert_false(glob_matches("*.pdf", "in/a.pdf"));
    assert_false(glob_matches("**/*.pdf", ".trash/a.pdf"));
    assert_false(glob_matches("in/*", "in/._a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_numbered_list_gives_steps),
        TEST(headings_give_steps),
        TEST(step_headings_make_the_rest_context),
        TEST(open_fences_hide_no_step),
        TEST(headings_in_a_closed_fence_are_a_sample),
        TEST(any_text_parses_or_is_refused),
        TEST(patterns_match_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
