/* report.c - a pack's report.html; see making.h. */
#include <inttypes.h>
#include <string.h>

#include "handlers/evidence/html.h"
#include "handlers/evidence/making.h"
#include "lib/evidence.h"
#include "lib/money.h"
#include "lib/text.h"

/* Each part is bounded, and all of them together come to less. */
#define MOST_PAGE_BYTES (1024 * MIB)
#define MOST_PROSE_BYTES (256 * KIB)
#define MOST_TITLE_BYTES 90

static const char opening[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    ":root{color-scheme:light dark;--back:#fff;--text:#1a1d21;--muted:#59616c;--line:#e1e4e8;"
    "--raised:#f6f7f8;--good:#0b6e52;--warn:#855400;--bad:#b3261e}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--back:#15181c;--text:#e6e8eb;"
    "--muted:#99a1ac;--line:#272c33;--raised:#1e2228;--good:#4cc9a0;--warn:#e9b44c;--bad:#ff8e86}}"
    "\n"
    "body{max-width:62rem;margin:2rem auto;padding:0 1rem;background:var(--back);color:var(--text);"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:break-word}\n"
    "h1{font-size:1.6rem;line-height:1.25;margin:0 0 1rem}h2{font-size:1.1rem;margin:2rem 0 "
    ".5rem}\n"
    "p{margin:.5rem 0}a{color:var(--good)}small{display:block}summary{cursor:pointer}\n"
    "dl{display:flex;flex-wrap:wrap;gap:.75rem 1.5rem;margin:0}dd{margin:0;font-weight:600}\n"
    "dt,small,th,.muted{color:var(--muted);font-size:13px}\n"
    ".prose,.notice{padding:.75rem 1rem;border-radius:6px;background:var(--raised)}\n"
    ".notice{border-left:3px solid var(--warn);margin:1rem 0}\n"
    ".prose,.text,code{white-space:pre-wrap;overflow-wrap:anywhere}.prose,.text{unicode-bidi:"
    "plaintext}\n"
    "code{font:12px/1.5 ui-monospace,Menlo,Consolas,monospace}\n"
    ".wide{overflow-x:auto}table{width:100%;border-collapse:collapse;font-size:14px}\n"
    "th,td{padding:.4rem 1rem .4rem 0;border-bottom:1px solid var(--line);text-align:left;"
    "vertical-align:top}\n"
    "td.text{min-width:12rem}.short{white-space:nowrap}tr{break-inside:avoid}\n"
    ".good{color:var(--good)}.warn{color:var(--warn)}.bad{color:var(--bad)}\n"
    "</style>\n";

static const char *text_of(const json_t *row, const char *member)
{
    return html_text(json_str(row, member));
}

/* One of the engine's words for how something went, in its colour. */
static const char *verdict(const char *word)
{
    static const char *const good[] = {"completed", "succeeded", "approved",
                                       "answered",  "passed",    "verified"};
    static const char *const doubtful[] = {"unknown", "cancelled", "handed_back",
                                           "warned",  "retry",     "skip"};
    const char *tone = "bad";
    char *spaced = strf("%s", html_text(word));

    for (size_t i = 0; i < COUNT(good); i++)
        tone = text_is(word, good[i]) ? "good" : tone;
    for (size_t i = 0; i < COUNT(doubtful); i++)
        tone = text_is(word, doubtful[i]) ? "warn" : tone;
    for (char *c = spaced; (c = strchr(c, '_'));)
        *c = ' ';
    return strf("<b class=\"%s\">%s</b>", tone, spaced);
}

static const char *aside(const char *markup)
{
    return markup && *markup ? strf("<small>%s</small>", markup) : "";
}

static const char *moment(const char *stamp)
{
    return stamp && strlen(stamp) > 19 ? strf("%.10s %.8s UTC", stamp, stamp + 11) : "";
}

static const char *dollars(const json_t *row)
{
    return money_text(money_from_usd(json_number_value(json_get(row, "cost_usd"))));
}

static const char *time_cell(const json_t *row)
{
    const char *stamp = text_or(json_str(row, "at"), "");

    return strlen(stamp) > 19 ? strf("<span title=\"%s\">%.8s</span>", stamp, stamp + 11) : "";
}

static const char *run_cell(const json_t *row)
{
    int64_t run = json_int(row, "run_id");

    return strf("<a href=\"#run-%" PRId64 "\">%" PRId64 "</a>%s", run, run,
                aside(json_bool(row, "inherited") ? "earlier mission" : NULL));
}

static const char *hash_cell(const json_t *file)
{
    return json_get(file, "sha256") ? strf("<code>%s</code>", text_of(file, "sha256"))
                                    : "<span class=\"muted\">Not recorded</span>";
}

static const char *deliverable_cell(const json_t *file)
{
    const char *member = json_str(file, "member");
    const char *path = text_of(file, "path");

    return strf(
        "%s%s%s%s%s",
        member ? strf("<a href=\"%s\">%s</a>", text_url_encode(member, "/"), path) : path,
        aside(member ? NULL
                     : strf("<b class=\"warn\">Not enclosed.</b> %s", text_of(file, "missing"))),
        aside(json_bool(file, "inherited") ? "Written by the earlier mission." : NULL),
        aside(json_bool(file, "observed") ? "It changed while this mission's code ran." : NULL),
        aside(member && !json_bool(file, "recorded")
                  ? "No hash was recorded then. This is the text that write_file was given."
                  : NULL));
}

static const char *file_cell(const json_t *file)
{
    return strf(
        "%s%s%s", text_of(file, "path"), aside(json_bool(file, "vault") ? "In the vault." : NULL),
        aside(json_bool(file, "superseded") ? "The mission changed it again later." : NULL));
}

static const char *command_cell(const json_t *item)
{
    return strf("<code>%s</code>", text_of(item, "command"));
}

static const char *outcome_cell(const json_t *item)
{
    return strf("%s%s", verdict(json_str(item, "outcome")),
                aside(json_get(item, "exit_status")
                          ? strf("exit status %" PRId64, json_int(item, "exit_status"))
                          : NULL));
}

static const char *page_cell(const json_t *item)
{
    if (json_get(item, "query"))
        return strf("Searched for: %s", text_of(item, "query"));
    return strf("%s%s", text_of(item, "url"),
                aside(json_get(item, "sha256") ? hash_cell(item) : NULL));
}

static const char *decision_cell(const json_t *item)
{
    return strf("%s%s%s", verdict(json_str(item, "decision")), aside(text_of(item, "reason")),
                aside(json_bool(item, "standing") ? "For the whole mission." : NULL));
}

static const char *checks_cell(const json_t *result)
{
    json_t *lines = json_array();

    EACH (check, json_get(result, "checks"))
        PUSH(lines,
             strf("%s %s <code>%s</code>%s",
                  verdict(json_bool(check, "passed") ? "passed" : "failed"), text_of(check, "type"),
                  text_of(check, "subject"), aside(text_of(check, "detail"))));
    return strf("<div>%s</div>", json_join(lines, "</div><div>"));
}

static const char *quote_cell(const json_t *citation)
{
    return strf("“%s”%s", text_of(citation, "quote"),
                aside(strf("Put down to %s, in %s", text_of(citation, "source"),
                           html_text(text_or(json_str(citation, "file"), "the result")))));
}

static const char *passage_cell(const json_t *citation)
{
    const json_t *passage = json_get(citation, "passage");

    if (!passage)
        return text_of(citation, "why");
    return strf("%s<details><summary>%s</summary>%s%s<mark>%s</mark>%s</details>",
                text_of(citation, "why"),
                json_bool(citation, "verified") ? "The passage" : "The nearest passage",
                aside(strf("%s %s", text_of(passage, "source"), text_of(passage, "place"))),
                text_of(passage, "before"), text_of(passage, "text"), text_of(passage, "after"));
}

static const char *own_id_cell(const json_t *run)
{
    return strf("<span id=\"run-%" PRId64 "\">%" PRId64 "</span>", json_int(run, "id"),
                json_int(run, "id"));
}

static const char *agent_cell(const json_t *run)
{
    return strf("%s%s", text_of(run, "agent_name"),
                aside(text_or(text_of(run, "step_label"), text_of(run, "role"))));
}

static const char *status_cell(const json_t *row)
{
    return verdict(json_str(row, "status"));
}

static const char *event_cell(const json_t *event)
{
    return strf("<span class=\"%s\">%s</span>", json_bool(event, "bad") ? "bad" : "",
                text_of(event, "what"));
}

static const char *detail_cell(const json_t *event)
{
    return strf("%s%s", text_of(event, "text"),
                aside(json_get(event, "withheld") ? strf("Withheld. %s", text_of(event, "withheld"))
                                                  : NULL));
}

static void add_fact(struct buf *page, const char *name, const char *markup)
{
    buf_printf(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, markup);
}

static const char *task_of(const struct making *making)
{
    return text_or(making->task, text_or(json_str(making->mission, "message"), ""));
}

static void add_heading(struct buf *page, const struct making *making)
{
    const json_t *mission = making->mission, *receipt = making->receipt;
    const char *task = text_trim(task_of(making));
    const char *title = html_text(
        text_clip(text_or(json_str(mission, "name"), text_copy(task, strcspn(task, "\n"))),
                  MOST_TITLE_BYTES));

    buf_printf(page,
               "<title>Evidence: %s</title>\n<main>\n"
               "<p class=\"muted\">Evidence for mission %s</p>\n<h1>%s</h1>\n<dl>\n",
               title, text_of(mission, "id"), title);
    add_fact(page, "Status", verdict(json_str(mission, "status")));
    add_fact(page, "Agent", text_of(json_array_get(json_get(mission, "runs"), 0), "agent_name"));
    add_fact(page, "Began", moment(json_str(mission, "created_at")));
    add_fact(page, "Ended", moment(json_str(mission, "finished_at")));
    add_fact(page, "Cost", dollars(receipt));
    add_fact(page, "Tokens", json_text(json_get(receipt, "tokens")));
    add_fact(page, "Model calls", json_text(json_get(receipt, "model_calls")));
    add_fact(page, "Tool calls", json_text(json_get(receipt, "tool_calls")));
    buf_puts(page, "</dl>\n");
}

static void add_notice(struct buf *page, const char *markup)
{
    buf_printf(page, "<p class=\"notice\">%s</p>\n", markup);
}

static void add_notices(struct buf *page, const struct making *making)
{
    if (making->forked_from)
        add_notice(page, strf("This is a fork of mission %s. What is marked as the earlier "
                              "mission's was done and paid for there.",
                              html_text(making->forked_from)));
    EACH (flag, json_get(making->receipt, "flags"))
        add_notice(page, strf("<b class=\"bad\">Flagged.</b> %s", text_of(flag, "text")));
    EACH (gap, json_get(making->receipt, "gaps"))
        add_notice(page, html_text(json_string_value(gap)));
}

static void add_prose(struct buf *page, const char *title, const char *about, const char *text)
{
    buf_printf(page, "<section>\n<h2>%s</h2>\n%s<div class=\"prose\">%s</div>\n</section>\n", title,
               about ? strf("<p class=\"muted\">%s</p>\n", about) : "",
               html_text(text_clip(text_or(text, "(empty)"), MOST_PROSE_BYTES)));
}

/* clang-format off */
#define RUN_COLUMN {"Run", .cell = run_cell, .style = "short"}
#define TIME_COLUMN {"Time", .cell = time_cell, .style = "short"}
#define OUTCOME_COLUMN {"Outcome", .cell = outcome_cell, .style = "short"}
/* clang-format on */

static void add_checks(struct buf *page, const json_t *receipt)
{
    html_table(page, "Checks", "What the engine held each answer to, before taking it.",
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Try", "try"},
                       {"Checked", .cell = checks_cell, .style = "text"}, OUTCOME_COLUMN),
               json_get(receipt, "checks"));
    html_table(page, "Citations", "Each quote, checked against what the mission read.",
               COLUMNS(RUN_COLUMN, {"Quote", .cell = quote_cell, .style = "text"},
                       {"Status", .cell = status_cell, .style = "short"},
                       {"Found", .cell = passage_cell, .style = "text"}),
               json_get(receipt, "citations"));
}

static void add_receipt(struct buf *page, const json_t *receipt)
{
    html_table(page, "Approvals", NULL,
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Tool", "tool"},
                       {"About", "summary", .style = "text"}, {"Decision", .cell = decision_cell},
                       {"By", "by"}),
               json_get(receipt, "approvals"));
    html_table(page, "Files read and changed", NULL,
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Action", "action"},
                       {"File", .cell = file_cell, .style = "text"}, {"Bytes", "bytes"},
                       {"SHA-256", .cell = hash_cell, .style = "text"}),
               json_get(receipt, "files"));
    html_table(page, "Commands run", NULL,
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Tool", "tool"},
                       {"Command", .cell = command_cell, .style = "text"}, OUTCOME_COLUMN),
               json_get(receipt, "commands"));
    html_table(page, "Pages fetched", NULL,
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Page", .cell = page_cell, .style = "text"},
                       OUTCOME_COLUMN),
               json_get(receipt, "pages"));
    html_table(page, "Messages and outside tools", NULL,
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Tool", "tool"},
                       {"About", "summary", .style = "text"}, OUTCOME_COLUMN),
               json_get(receipt, "actions"));
}

static void add_story(struct buf *page, const struct making *making)
{
    bool cut = json_array_size(making->events) == MOST_EVENTS;

    html_table(page, "Runs", "A run is one agent's work on one task.",
               COLUMNS({"Run", .cell = own_id_cell}, {"Under", "parent_id"},
                       {"Agent", .cell = agent_cell, .style = "text"}, {"Model", "model"},
                       {"Status", .cell = status_cell, .style = "short"}, {"Tokens", "tokens"},
                       {"Cost", .cell = dollars, .style = "short"}),
               json_get(making->mission, "runs"));
    html_table(page, "What happened",
               strf("%s Times are in UTC. <a href=\"" EVIDENCE_JOURNAL "\">" EVIDENCE_JOURNAL
                    "</a> has all %" PRId64 " records.",
                    cut ? "Only the beginning is shown here." : "Long texts are shortened here.",
                    making->records),
               COLUMNS(TIME_COLUMN, RUN_COLUMN, {"Event", .cell = event_cell},
                       {"Detail", .cell = detail_cell, .style = "text"}),
               making->events);
}

static void add_closing(struct buf *page, const struct making *making)
{
    json_t *withheld = json_array();
    const char *why;
    json_t *count;

    json_object_foreach (making->withheld, why, count)
        PUSH(withheld, OBJECT(KV("why", why), KV("count", count)));
    html_table(page, "Withheld",
               "These records are counted and proved like the rest, but their text is left out.",
               COLUMNS({"Records", "count"}, {"Why", "why", .style = "text"}), withheld);
    buf_printf(page,
               "<section>\n<h2>Checking this pack</h2>\n"
               "<p>This page proves nothing by itself. Get the engine's public key from its "
               "operator, and not from the pack. Then run this on the pack, or on the folder that "
               "this page is in:</p>\n"
               "<div class=\"prose\"><code>tadpole verify PACK --public-key KEY</code></div>\n"
               "<p class=\"muted\">That shows that the engine made every file here, this page "
               "included, and that no record is missing. Made %s by Tadpole OS " TADPOLE_VERSION
               ".</p>\n</section>\n</main>\n</html>\n",
               moment(json_string_value(json_time(making->made_at))));
}

const char *making_report(const struct making *making)
{
    struct buf page = BUF(MOST_PAGE_BYTES);
    const char *error = json_str(making->mission, "error");

    buf_puts(&page, opening);
    add_heading(&page, making);
    add_notices(&page, making);
    add_prose(&page, "Task", NULL, task_of(making));
    add_prose(&page, error ? "Why it stopped" : "Result",
              error ? NULL
                    : "In the agent's own words, as in <a href=\"" EVIDENCE_RESULT
                      "\">" EVIDENCE_RESULT "</a>. What follows it is the engine's record.",
              error ? error : json_str(making->mission, "result"));
    html_table(&page, "Deliverables", "The files that the mission left, as it wrote them.",
               COLUMNS({"File", .cell = deliverable_cell, .style = "text"}, {"Bytes", "bytes"},
                       {"SHA-256", .cell = hash_cell, .style = "text"}),
               making->deliverables);
    if (json_array_size(making->deliverables) == 0)
        buf_puts(&page, "<section>\n<h2>Deliverables</h2>\n<p>The journal shows no file that the "
                        "mission left.</p>\n</section>\n");
    add_checks(&page, making->receipt);
    add_receipt(&page, making->receipt);
    add_story(&page, making);
    add_closing(&page, making);
    return buf_finish(&page);
}
