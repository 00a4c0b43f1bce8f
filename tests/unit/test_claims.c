#include "lib/claims.h"

#include "lib/citing.h"
#include "lib/prose.h"
#include "lib/quotes.h"
#include "tests/unit/unit.h"

/* A path ends in ? if the claim is unsure, and in ! if it is of a change. */
static const char *const saying[][2] = {
    {"I saved report.md", "report.md"},
    {"Done! I’ve saved the report to `out/report.md`.", "out/report.md"},
    {"As you asked, I wrote it up and saved it as **Q3.docx**.", "Q3.docx"},
    {"Wrote a small parser and generated `orders.json` with 4 orders", "orders.json"},
    {"The summary of data.csv has been saved to the file summary.txt.", "summary.txt"},
    {"Report saved to /tmp/review.md", "/tmp/review.md"},
    {"✅ Created a.md, b.csv and c.json from notes.txt.", "a.md b.csv c.json"},
    {"a.md and b.md have been created.", "a.md b.md"},
    {"The file \"Q3 sales report.md\" has been written successfully.", "Q3 sales report.md"},
    {"I created a detailed comparison (compare.md) using a.csv.", "compare.md"},
    {"I read in.csv and saved the totals in [totals.csv](totals.csv).", "totals.csv"},
    {"I couldn't reach the site, but I saved what I had to part.md.", "part.md"},
    {"I created a new Markdown file called résumé_v2.md", "résumé_v2.md"},
    {"I did not find any faults and saved the log to log.txt.", "log.txt"},
    {"I have saved it in the current working directory under the name a.md.", "a.md"},
    {"Done. Output: a.md. Your report is ready: b.md. See c.md for the full text.",
     "a.md? b.md? c.md?"},
    {"See README.md for help. I would have read it and saved a.md.", ""},
    {"I updated notes.md.", "notes.md!"},
    {"Files created:\n\n- `a.md`: from b.md\n2. **c.csv** (totals)\n\nSee:\n- d.md", "a.md c.csv"},
    {"## Files written\n| File | Size |\n|-|-|\n| a.md | 3 |", "a.md"},
    {"The report has been saved to:\n`out/r.md`", "out/r.md"},
    {"Saved a.md. Would you like it saved as b.pdf too?", "a.md"},
    {"The full report is available in report.md.", "report.md?"},
    {"You can find the results in out.csv", "out.csv?"},
    {"I wrote a summary of the findings in report.md", "report.md?"},
    {"The researcher wrote her notes to notes.md", "notes.md?"},
    {"report.md was created.", "report.md?"},
    {"I did not save report.md, and I haven't written to b.md.", ""},
    {"report.md could not be saved. Nothing was written to b.md.", ""},
    {"report.md was not created because the write was rejected.", ""},
    {"I will save it, and it will be written to report.md.", ""},
    {"If you run it, the output is saved to out.csv.", ""},
    {"Shall I have it saved to report.md? Have I saved a.md?", ""},
    {"I wrote a script to parse data.csv.", ""},
    {"I created a summary based on notes.md and plan.md.", ""},
    {"I wrote the answer below after reading notes.md.", ""},
    {"I saved time and read data.csv.", ""},
    {"policy.pdf was written by the legal team.", ""},
    {"Settings are stored in config.json.", ""},
    {"Here is the updated script.py:\n```\nprint('Saved to out.csv')\n```", ""},
    {"> I saved a.md", ""},
    {"I wrote it in Node.js, and saved it to https://example.com/a.md and *.csv.", ""},
    {"I read these:\n- a.md\n- b.md", ""},
};

static void claims_are_told_from_mentions(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT(saying); i++) {
        json_t *paths = json_array();

        EACH (claim, claims_of_saving(saying[i][0]))
            PUSH(paths,
                 strf("%s%s%s", json_str(claim, "path"), json_bool(claim, "unsure") ? "?" : "",
                      json_bool(claim, "changed") ? "!" : ""));
        assert_text(strf("%s => %s", saying[i][0], json_join(paths, " ")),
                    strf("%s => %s", saying[i][0], saying[i][1]));
    }
}

static void a_name_means_a_path_only_if_it_could_lead_there(UNUSED void **state)
{
    assert_true(prose_means_path("Report.md", "out/Q3 report.md"));
    assert_true(prose_means_path("./out/a.md", "out/a.md"));
    assert_true(prose_means_path("/workspace/out/a.md", "out/a.md"));
    assert_false(prose_means_path("port.md", "report.md"));
    assert_false(prose_means_path("final/a.md", "a.md"));
    assert_false(prose_means_path("final/a.md", "draft/a.md"));
}

static const char *const citing[][2] = {
    {"It is \"cheap\" (a.md, page 3) and “very fast” [b.pdf].", "cheap@a.md very fast@b.pdf"},
    {"*\"It works.\"* ([Docs](https://x.org/a_(b)))", "It works.@https://x.org/a_(b)"},
    {"\"It works\" [Docs](https://x.org/a#top).", "It works@https://x.org/a"},
    {"„Es geht“ — `a.md:12`. «Ça va» (source: b.md)", "Es geht@a.md Ça va@b.md"},
    {"It's 'what they don't say' (a.md)", "what they don't say@a.md"},
    {"\"The \"Pro\" plan is free\" (a.md)", "The \"Pro\" plan is free@a.md"},
    {"According to a.md, \"no fee\". And b.md states: \"a fee\".", "no fee@a.md a fee@b.md"},
    {"\"one\" [1] and \"two\"[^b]\n\n[1] example.com/a\n[^b]: b.md", "one@example.com/a two@b.md"},
    {"| Fee | \"none\" | a.md |", "none@a.md"},
    {"> First line\n> second line\n> — a.md", "First line second line@a.md"},
    {"> \"All of it\"\r\n\r\n*Source: a.md*", "All of it@a.md"},
    {"From a.md:\n\n> All of it", "All of it@a.md"},
    {"> All of it (a.md)", "All of it@a.md"},
    {"\"Sales rose by a third\" (Annual Report, p. 4)", "Sales rose by a third@"},
    {"```json\n[{\"quote\": \"A b\", \"source\": \"a.md\"}]\n```", "A b@a.md"},
    {"{\"why\": \"It says \\\"no\\\" (a.md)\", \"file\": \"b.md\"}", "no@a.md"},
    {"The term \"churn\" (lost customers) and \"ARR\" (Annual Recurring Revenue).", ""},
    {"\"Hello there, my good friend\" - John replied with a nod.", ""},
    {"> See the [guide](a.md)\n\n> Use it (a.md) with care\n\n> [!NOTE]\n> Mind (a.md)", ""},
    {"> All of it. [Docs](a.md)\n\n> More — b.md, p. 2", "All of it.@a.md More@b.md"},
    {"I wrote a.md with the title \"Results for the year\".", ""},
    {"A report titled \"Results\" (a.md), in \"a.md\" (b.md).", ""},
    {"A 5\" nail (a.md) and a 6\" one (b.md).\n```\n\"x\" (a.md)\n```\n> Note: mind this", ""},
};

static void citations_are_found_as_models_write_them(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT(citing); i++) {
        json_t *found = json_array();

        EACH (one, citations_in(citing[i][0]))
            PUSH(found,
                 strf("%s@%s", json_str(one, "quote"), json_join(json_get(one, "names"), ",")));
        assert_text(strf("%s => %s", citing[i][0], json_join(found, " ")),
                    strf("%s => %s", citing[i][0], citing[i][1]));
    }
}

/* A quote, a source, and the stretch that is found. */
static const char *const quoting[][3] = {
    {"the long-term plan.", "So: The long term\n  plan, then", "The long term\n  plan"},
    {"international efforts", "inter-\nnational e\u00adﬀorts", "inter-\nnational e\u00adﬀorts"},
    {"it's \"free\" - for now", "It’s “free”—for now", "It’s “free”—for now"},
    {"CAFÉ ΑΘΗΝΑ", "cafe\u0301 αθηνα", "cafe\u0301 αθηνα"},
    {"see the docs today", "see **the** [docs](http://x/a_(b))[12] today",
     "see **the** [docs](http://x/a_(b))[12] today"},
    {"ends here", "ends\n[Page 2]\nhere", "ends\n[Page 2]\nhere"},
    {"pages 10-12 cost $5", "pages 10–12 cost $\u00a05", "pages 10–12 cost $\u00a05"},
    {"…fees rise [...] each year…", "Our fees rise, as agreed, each year.",
     "fees rise, as agreed, each year"},
    {"Acme", "Acme's plan", "Acme"},
    {"売上は増加", "今年の売上は増加した。", "売上は増加"},
    {"rose 5%", "rose 15%, then rose 5%", "rose 5%"},
    {"5% a year", "15% a year, 1.5% a year, -5% a year, 2-5% a year", NULL},
    {"costs $15", "costs $1.5, costs $150, costs $15.50, costs $15,000, costs $1 5", NULL},
    {"fell by 5", "fell by -5", NULL},
    {"refundable fees", "non-refundable fees, nonrefundable fees", NULL},
    {"we can", "we can't, we cannot", NULL},
    {"No refunds are given", "No. Refunds are given", NULL},
    {"it is ... safe", "it is not safe", NULL},
    {"second ... first", "first second", NULL},
    {"...", "a ... b", NULL},
};

static const char *stretch_in(const char *source, struct stretch stretch)
{
    return text_copy(source + stretch.from, stretch.to - stretch.from);
}

static void typesetting_does_not_count_and_meaning_does(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT(quoting); i++) {
        struct folded quote = quote_fold(quoting[i][0]), source = quote_fold(quoting[i][1]);
        struct stretch found;

        assert_text(
            strf("%s => %s", quoting[i][0],
                 quote_find(&quote, &source, &found) ? stretch_in(quoting[i][1], found) : "none"),
            strf("%s => %s", quoting[i][0], text_or(quoting[i][2], "none")));
    }
}

static void an_altered_quote_leads_to_its_passage(UNUSED void **state)
{
    const char *text =
        "Of the product and its makers. The plan costs $49 a month for each seat. Goodbye.";
    struct folded source = quote_fold(text);
    struct folded altered = quote_fold("The plan costs $19 a month for each seat");
    struct folded invented = quote_fold("Support is offered round the clock");
    struct stretch found;

    assert_true(quote_nearest(&altered, &source, &found) > 0);
    assert_text(stretch_in(text, found), "The plan costs $49 a month for each seat");
    assert_int_equal(quote_nearest(&invented, &source, &found), 0);
}

static const char *jumble(size_t most)
{
    static const char *const bits[] = {
        "\"", "“",   "”",    "'", "’",       "(",      ")",    "[",        "]",
        "](", "\n",  "> ",   " ", " ",       "— ",     "a.md", "I saved ", "says ",
        "1",  ".",   "...",  "-", "é",       "ﬃ",      "Ⱥ",    "語",       ":",
        "`",  "```", "word", "|", "http://", "[Page ", "\\",   "- ",       "Source:"};

    return unit_jumble(bits, COUNT(bits), most);
}

static void any_text_is_read_within_bounds(UNUSED void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        SCOPE;
        const char *text = jumble(40);
        struct folded source = quote_fold(text), quote = quote_fold(jumble(round % 2 ? 4 : 30));
        struct stretch found;

        EACH (claim, claims_of_saving(text))
            assert_true(prose_is_file(json_str(claim, "path")));
        EACH (citation, citations_in(text))
            assert_false(text_blank(json_str(citation, "source")));
        if (quote_find(&quote, &source, &found) || quote_nearest(&quote, &source, &found))
            assert_true(found.from <= found.to && found.to <= strlen(text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(claims_are_told_from_mentions),
        TEST(a_name_means_a_path_only_if_it_could_lead_there),
        TEST(citations_are_found_as_models_write_them),
        TEST(typesetting_does_not_count_and_meaning_does),
        TEST(an_altered_quote_leads_to_its_passage),
        TEST(any_text_is_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
