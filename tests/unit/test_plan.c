#include "lib/plan.h"

#include "lib/question.h"
#include "tests/unit/unit.h"

#define MOST_STEPS 12

/* Any directed graph. `reaches` is filled with its transitive closure, worked out the slow way. */
static json_t *random_graph(size_t count, bool reaches[MOST_STEPS][MOST_STEPS])
{
    size_t sparseness = 2 + unit_below(3 * count);
    json_t *steps = json_array();

    for (size_t from = 0; from < count; from++) {
        json_t *needs = json_array();
        for (size_t to = 0; to < count; to++) {
            reaches[from][to] = unit_below(sparseness) == 0 && (from != to || unit_below(8) == 0);
            for (size_t times = reaches[from][to] ? 1 + unit_below(2) : 0; times > 0; times--)
                PUSH(needs, strf("s%zu", to));
        }
        PUSH(steps, OBJECT(KV("id", strf("s%zu", from)), KV("task", "T"), KV("depends_on", needs)));
    }
    for (size_t via = 0; via < count; via++)
        for (size_t from = 0; from < count; from++)
            for (size_t to = 0; to < count; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
    return steps;
}

/* Each step that the error names needs the next, and the last is the first. */
static void assert_names_a_cycle(const json_t *steps, const char *detail)
{
    long first = -1;
    long last = -1;
    int links = 0;

    for (const char *at = detail; (at = strstr(at, "\"s")); at += 2) {
        long number = strtol(at + 2, NULL, 10);

        if (first < 0) {
            first = number;
        } else {
            assert_true(json_holds(json_get(json_array_get(steps, (size_t)last), "depends_on"),
                                   strf("s%ld", number)));
            links++;
        }
        last = number;
    }
    assert_true(links > 0 && first == last);
}

static void exactly_the_graphs_with_a_cycle_are_refused(UNUSED void **state)
{
    int refused = 0;

    for (int round = 0; round < ROUNDS; round++) {
        SCOPE;
        bool reaches[MOST_STEPS][MOST_STEPS];
        size_t count = 1 + unit_below(MOST_STEPS);
        const json_t *steps = random_graph(count, reaches);
        bool cyclic = false;
        struct error err;

        for (size_t i = 0; i < count; i++)
            cyclic |= reaches[i][i];
        assert_int_equal(plan_check(steps, &err), !cyclic);
        if (cyclic)
            assert_names_a_cycle(steps, err.detail);
        refused += cyclic;
    }
    assert_in_range(refused, ROUNDS / 5, ROUNDS * 4 / 5);
}

static void quotes_are_filled_once(UNUSED void **state)
{
    const json_t *outputs = unit_json("{'a b':'{{c}} {{input}}','c':'C','d':''}");

    assert_text(plan_fill("{{ a b }}|{{{input}}}|{{other}}|{{d}}|{{", outputs, "{{d}}"),
                "{{c}} {{input}}|{{{d}}}|{{other}}||{{\n\nThe output of step \"c\":\nC");
}

static void a_huge_output_is_cut_with_a_notice(UNUSED void **state)
{
    char *huge = memset(scope_alloc(MIB + 1), 'x', MIB);
    const char *task = plan_fill("{{a}}{{a}}{{a}}{{a}}{{a}} End.", OBJECT(KV("a", huge)), "");

    assert_in_range(strlen(task), 200 * KIB, 300 * KIB);
    assert_true(text_ends(task, "[Cut here: it is 1048576 bytes long.] End."));
}

static void only_simple_questions_are_simple(UNUSED void **state)
{
    static const char *const simple[] = {"what is the current budget status?",
                                         "How much have we spent so far?",
                                         "How many agents are running right now?",
                                         "What's 12.5 * 4?", " Which planet is nearest the sun?\n"};
    static const char *const work[] = {"",
                                       "?",
                                       "Write a haiku.",
                                       "Do the work.",
                                       "When ready, begin",
                                       "What is our marketing budget?",
                                       "What does lease.pdf require?",
                                       "What did Acme order in March?",
                                       "Who is Ada Lovelace? Write a page on her.",
                                       "Can you list three colours?",
                                       "What are the latest rates?",
                                       "Was ist ein Budget?",
                                       "What is at https://example.com?",
                                       "Why is the sky blue and how do we paint it?"};

    for (size_t i = 0; i < COUNT(simple); i++)
        assert_text(question_is_simple(simple[i]) ? simple[i] : NULL, simple[i]);
    for (size_t i = 0; i < COUNT(work); i++)
        assert_text(question_is_simple(work[i]) ? NULL : work[i], work[i]);
    assert_true(question_is_about_engine("How much has Elon spent?"));
    assert_false(question_is_about_engine("Which planet is nearest the sun?"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(exactly_the_graphs_with_a_cycle_are_refused),
        TEST(quotes_are_filled_once),
        TEST(a_huge_output_is_cut_with_a_notice),
        TEST(only_simple_questions_are_simple),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
