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

static const char *warnings_of(const char *text)
{
    return json_join(json_get(parsed(text), "warnings"), "|");
}

static void the_heading_with_the_best_claim_has_the_steps(UNUSED void **state)
{
    static const char *const headings[] = {"## **Steps**", "## 3. Procedure:", "# Steps",
                                           "## Process", "## Steps to follow"};

    for (size_t i = 0; i < COUNT(headings); i++) {
        const char *text = strf("## Needs\n1. Key\n%s\n1. A\n2. B\n## Notes\nN", headings[i]);

        assert_text(each(text, "title"), "A|B");
        assert_int_equal(strstr(warnings_of(text), "only context") != NULL, i >= 3);
    }
    assert_text(each("## Steps\n1. A\n2. B\n## Checklist\n1. C", "title"), "A|B");
    assert_text(each("# Refund procedure\n1. A\n2. B\n## Notes\nN\n## Help\nH", "title"), "A|B");
    assert_text(each("## Draft\nD\n## Final checklist\n1. C", "title"), "Draft|Final checklist");
}

static void a_doubtful_reading_is_told(UNUSED void **state)
{
    assert_holds(warnings_of("Bring:\n1. Key\n2. Pen\n\nDo:\n1. A\n2. B"), "again at \"A\"");
    assert_holds(warnings_of("## A\na\n## References"), "still a step: References.");
    assert_text(warnings_of("1. A\n1. B"), "");
    assert_text(warnings_of("## A\n## B"), "");
}

static void pasted_text_and_comments_read_as_meant(UNUSED void **state)
{
    const char *commented = "<!--\n## Old\nx\n-->\n## A\na\n<!-- y -->\n## B\n```\n<!-- z -->\n```";

    assert_text(each("1.\u00a0A\n2\\. B\n<!--\n3. Old\n-->\n4. C", "text"), "A|B|C");
    assert_text(each("##\u00a0Step\u00a01\n## Step 2\n## Notes", "title"), "Step 1|Step 2");
    assert_text(each(commented, "text"), "A\n\na|B\n\n```\n<!-- z -->\n```");
    assert_text(each("<!-- never closed\n## A\n## B", "title"), "A|B");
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
    static const char *const pieces[] = {"\n",     "\n",   "```", "~~~", "## ", "#",
                                         "Step 1", "1. ",  "---", " ",   "a:",  "é",
                                         "Steps",  "<!--", "-->", "\\"};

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
        TEST(a_numbered_list_gives_steps),   TEST(the_heading_with_the_best_claim_has_the_steps),
        TEST(a_doubtful_reading_is_told),    TEST(pasted_text_and_comments_read_as_meant),
        TEST(headings_give_steps),           TEST(step_headings_make_the_rest_context),
        TEST(open_fences_hide_no_step),      TEST(headings_in_a_closed_fence_are_a_sample),
        TEST(any_text_parses_or_is_refused), TEST(patterns_match_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
