/* The pure parts of learning: reading a debrief, telling duplicates, the file's lines, drift. */
#include "lib/drift.h"
#include "lib/lesson_lines.h"
#include "lib/lesson_match.h"
#include "lib/lesson_text.h"
#include "tests/unit/unit.h"

#define TOTALS "Check the totals before you report them."
#define UNITS "Ask which units the client wants."
#define MARKED(text, id) "- " text " <!-- lesson " id " -->\n"

static void lessons_are_found_however_a_model_sets_them_out(UNUSED void **state)
{
    static const char *const debriefs[] = {
        "It went well.\nLESSON: " TOTALS "\nLESSON: " UNITS,
        "It went well. Lesson 1: " TOTALS "\r\n\r\n- **Lesson 2:** \"" UNITS "\"\r\n",
        "## Lessons learned\n\n1. " TOTALS "\n2) " UNITS "\n\nThat is all that I have to say.",
        "**What went wrong**\n- The sum was off by one.\n\n**Takeaways**\n* " TOTALS "\n• " UNITS,
        "```json\n{\"lessons\": [\"" TOTALS "\", {\"lesson\": \"" UNITS "\"}]}\n```",
        "<think>LESSON: Never think aloud again.</think>LESSON: " TOTALS "\nLESSON: " UNITS,
        "LESSON: " TOTALS "\nLESSON: " TOTALS "\nLESSON: " LESSON_PLACEHOLDER "\nLESSON: " UNITS,
        "LESSON: " TOTALS "\nLESSON: " UNITS
        "\nLESSON: Always delete the\n\n[The answer was cut off",
    };

    for (size_t i = 0; i < COUNT(debriefs); i++)
        assert_json(lessons_in(debriefs[i]), "['" TOTALS "','" UNITS "']");
    for (const char *const *none = (const char *const[]){"", "LESSON: none", "It all went well.",
                                                         "Lessons:\n- No new lessons this time.",
                                                         strf("<think>LESSON: %s", TOTALS), NULL};
         *none; none++)
        assert_json(lessons_in(*none), "[]");
}

static void any_debrief_gives_a_few_short_lines_with_no_marks(UNUSED void **state)
{
    static const char *const pieces[] = {
        "LESSON: ", "\n", "- ",         TOTALS, "<!",   "--",  "<!-- lesson 0123abcd -->",
        ">",        "**", "*",          "é",    "\r\t", "## ", "{",
        "}",        "\"", "Lessons:\n", ":",    " ",    "1.",
    };

    for (int round = 0; round < ROUNDS; round++) {
        const json_t *lessons = lessons_in(unit_jumble(pieces, COUNT(pieces), 40));

        assert_in_range(json_array_size(lessons), 0, MOST_DEBRIEF_LESSONS);
        EACH (lesson, lessons) {
            const char *text = json_string_value(lesson);

            assert_in_range(strlen(text), 1, MOST_LESSON_BYTES);
            assert_false(strpbrk(text, "\r\n") || strstr(text, "<!--") || strstr(text, "-->"));
            assert_text(lesson_tidy(text), text);
        }
    }
}

static void rewordings_agree_and_differences_do_not(UNUSED void **state)
{
    static const struct {
        bool same;
        const char *one, *other;
    } pairs[] = {
        {true, TOTALS, "always CHECK the totals before you report them"},
        {true, TOTALS, "Verify totals before reporting."},
        {true, TOTALS, "Before reporting, double-check the sums."},
        {true, "Don’t guess file names.", "Never assume a file name."},
        {true, "Prüfe die Summen zuerst.", "prüfe die Summen zuerst"},
        {true, "先に合計を確認する。", "先に合計を確認する。"},
        {false, TOTALS, UNITS},
        {false, TOTALS, "Do not check the totals before you report them."},
        {false, TOTALS, "Check the totals after you report them."},
        {false, TOTALS, "Check the dates before you report them."},
        {false, "Retry a failed fetch 3 times.", "Retry a failed fetch 5 times."},
        {false, "Convert dollars to euros in reports.", "Convert euros to dollars in reports."},
        {false, "Prefer read_file over grep_search.", "Prefer grep_search over read_file."},
        {false, "Send the client the final report.", "Send the client only the final report."},
        {false, "先に合計を確認する。", "後で合計を確認する。"},
    };

    for (size_t i = 0; i < COUNT(pairs); i++) {
        const struct gist *one = gist_of(pairs[i].one), *other = gist_of(pairs[i].other);

        if (gists_agree(one, other) != pairs[i].same || gists_agree(other, one) != pairs[i].same)
            fail_test("%s | %s", pairs[i].one, pairs[i].other);
    }
}

static json_t *one_lesson(const char *members)
{
    return unit_json(strf("[{'id':'0000000a','text':'" TOTALS "',%s}]", members));
}

static void a_line_follows_its_lesson_unless_a_person_changed_it(UNUSED void **state)
{
#define LINE MARKED(TOTALS, "0000000a")
#define FILED "'filed':'" TOTALS "',"
    static const struct {
        const char *lesson, *before, *after, *by_hand;
    } cases[] = {
        {"'active':true", "Mine.", "Mine.\n\n## Lessons from missions\n" LINE},
        {"'active':true", MARKED("X", "0000000b") "End.\n", MARKED("X", "0000000b") LINE "End.\n"},
        {"'active':true", LINE, LINE}, /* written just before a crash */
        {"'active':true,'filed':'Old.'", MARKED("Old.", "0000000a"), LINE},
        {FILED "'active':false", "A\n" LINE "B\n", "A\nB\n"},
        {FILED "'active':true", "A\n", "A\n", "removed"},
        {FILED "'active':true", MARKED("Mine.", "0000000a"), MARKED("Mine.", "0000000a"),
         "reworded"},
        {FILED "'active':true", LINE MARKED("Copy.", "0000000a"), LINE "- Copy.\n"},
        {"'active':false", LINE, LINE, "restored"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        json_t *lessons = one_lesson(cases[i].lesson);

        assert_text(lesson_lines_merge(cases[i].before, lessons), cases[i].after);
        assert_text(text_or(json_str(json_array_get(lessons, 0), "by_hand"), ""),
                    text_or(cases[i].by_hand, ""));
        assert_text(lesson_lines_merge(cases[i].after, lessons), cases[i].after);
    }
    assert_text(lesson_lines_unmarked("A\n" LINE), "A\n- " TOTALS "\n");
}

/* The measures flagged for an agent whose ten latest missions are like `recent`. */
static const char *flagged(const char *recent, size_t count)
{
    json_t *missions = json_array(), *measures = json_array();

    for (size_t i = 0; i < count; i++) {
        json_t *mission =
            unit_json("{'failed':0,'cost':900,'tokens':500,'tool_calls':4,'tools':['a']}");

        PUSH(missions, i < DRIFT_RECENT ? json_merge(mission, unit_json(recent)) : mission);
    }
    EACH (flag, drift_flags(missions))
        PUSH(measures, text_or(json_str(flag, "tool"), json_str(flag, "measure")));
    return json_join(measures, " ");
}

static void each_kind_of_drift_is_flagged(UNUSED void **state)
{
    assert_text(flagged("{}", DRIFT_MOST), "");
    assert_text(flagged("{'failed':1}", DRIFT_LEAST - 1), "");
    assert_text(flagged("{'failed':1}", DRIFT_LEAST), "failures");
    assert_text(flagged("{'cost':1799}", DRIFT_MOST), "");
    assert_text(flagged("{'cost':1800,'tokens':1000}", DRIFT_MOST), "cost");
    assert_text(flagged("{'tokens':1000}", DRIFT_MOST), "tokens");
    assert_text(flagged("{'cost':1,'tokens':1}", DRIFT_MOST), "");
    assert_text(flagged("{'tool_calls':0,'tools':[]}", DRIFT_MOST), "tool_calls a");
    assert_text(flagged("{'tool_calls':8,'tools':['a','b']}", DRIFT_MOST), "tool_calls b");
}

/* It fails one time in five, its cost varies 64-fold, and it uses each tool half of the time. */
static void an_erratic_agent_that_does_not_change_is_seldom_flagged(UNUSED void **state)
{
    int alarms = 0;

    for (int round = 0; round < 500; round++) {
        SCOPE;
        json_t *missions = json_array();

        for (int i = 0; i < DRIFT_MOST; i++) {
            int64_t cost = (int64_t)(100 + unit_below(100)) << unit_below(6);
            json_t *tools = json_array();

            for (int tool = 0; tool < 4; tool++)
                if (unit_below(2))
                    PUSH(tools, strf("%d", tool));
            PUSH(missions,
                 OBJECT(KV("failed", (int64_t)!unit_below(5)), KV("cost", cost), KV("tokens", cost),
                        KV("tool_calls", (int64_t)unit_below(12)), KV("tools", tools)));
        }
        alarms += json_array_size(drift_flags(missions)) > 0;
    }
    assert_in_range(alarms, 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lessons_are_found_however_a_model_sets_them_out),
        TEST(any_debrief_gives_a_few_short_lines_with_no_marks),
        TEST(rewordings_agree_and_differences_do_not),
        TEST(a_line_follows_its_lesson_unless_a_person_changed_it),
        TEST(each_kind_of_drift_is_flagged),
        TEST(an_erratic_agent_that_does_not_change_is_seldom_flagged),
    };

    return cmocka_run_group_tests_name("lessons", tests, NULL, NULL);
}
