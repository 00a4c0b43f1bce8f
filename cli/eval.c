/* eval.c - tadpole eval: runs a suite again, and reports pass rate, cost and time. */
#include <inttypes.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/follow.h"
#include "cli/show.h"
#include "cli/task.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"

#define EXIT_CANCELLED 2
#define MOST_PROMPT_BYTES MIB
#define FIRST_PAUSE_US 20000
#define LONGEST_PAUSE_US 1000000
#define PATIENCE_MS (2 * MINUTE)
#define COPYING_MS (2 * MINUTE)
#define MOST_NAME_COLUMNS 40

static bool has_status(const json_t *work, const char *status)
{
    return text_is(json_str(work, "status"), status);
}

static const char *label_of(const json_t *report, const json_t *attempt)
{
    const char *name = term_fit(json_str(attempt, "name"), MOST_NAME_COLUMNS);

    return json_int(json_get(report, "settings"), "repeat") > 1
               ? strf("%s #%" PRId64, name, json_int(attempt, "round"))
               : name;
}

static void tell_news(const json_t *report, const json_t *earlier)
{
    EACH (attempt, json_get(report, "attempts")) {
        const json_t *was = json_array_get(json_get(earlier, "attempts"), attempt_index);

        if (has_status(was, json_str(attempt, "status")) || has_status(attempt, "pending") ||
            has_status(attempt, "running"))
            continue;
        note("%s: %s", label_of(report, attempt),
             has_status(attempt, "waiting") ? "waiting for a decision. See \"tadpole approvals\"."
                                            : show_member(attempt, "status"));
    }
}

/* Replaces *text, a report on the heap, with the next. */
static bool look_again(const struct args *args, const struct client *client, char **text,
                       bool *ended, struct error *err)
{
    SCOPE;
    const json_t *earlier = json_read_own(*text);
    const char *path = strf("/v1/evals/%s", show_member(earlier, "id"));
    const json_t *report = follow_was_interrupted()
                               ? client_post(client, strf("%s/cancel", path), NULL, NULL, err)
                               : NULL;

    if (!report && !(report = client_get(client, path, err)))
        return false;
    if (!json_bool(args->flags, "quiet"))
        tell_news(report, earlier);
    free(*text);
    *text = xstrdup(json_text(report));
    *ended = !has_status(report, "running");
    return true;
}

/* The ended eval. On failure: NULL. */
static json_t *await(const struct args *args, const struct client *client, const json_t *begun,
                     struct error *err)
{
    char *text = xstrdup(json_text(begun));
    int64_t heard_at = clock_steady();
    bool ended = false;

    for (int64_t pause = FIRST_PAUSE_US; !ended; pause = min64(pause * 3 / 2, LONGEST_PAUSE_US)) {
        (void)usleep((useconds_t)pause);
        if (look_again(args, client, &text, &ended, err))
            heard_at = clock_steady();
        else if ((err->kind != ERR_UNAVAILABLE && err->kind != ERR_RATE_LIMIT) ||
                 clock_steady() - heard_at > PATIENCE_MS)
            break;
    }
    json_t *report = ended ? json_read_own(text) : NULL;
    free(text);
    return report;
}

static const char *percent_of(const json_t *work, const char *key)
{
    const json_t *rate = json_get(work, key);

    return rate ? strf("%.4g%%", json_number_value(rate) * 100) : "-";
}

static const char *seconds_of(const json_t *work)
{
    const json_t *seconds = json_get(work, "seconds");

    return seconds ? strf("%.1f s", json_number_value(seconds)) : "-";
}

static const char *totals_of(const json_t *eval)
{
    return strf("%s of %s passed (%s), %s with nothing handed back. %s, %s, %s, on %s.",
                show_member(eval, "passed"), show_member(eval, "total"),
                percent_of(eval, "pass_rate"), show_member(eval, "passed_at_once"),
                show_usd(eval, "cost_usd"), show_count(json_int(eval, "tokens"), "token"),
                seconds_of(eval),
                text_or(term_line(json_join(json_get(eval, "models"), ", ")), "no model"));
}

static void show(const json_t *report)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("CASE", "RESULT", "BEFORE", "HAND-BACKS", "COST", "TIME", "MISSION"));
    EACH (attempt, json_get(report, "attempts"))
        PUSH(rows, ROW(label_of(report, attempt), show_member(attempt, "status"),
                       percent_of(attempt, "pass_rate_before"), show_member(attempt, "hand_backs"),
                       show_usd(attempt, "cost_usd"), seconds_of(attempt),
                       show_member(attempt, "mission_id")));
    term_table(rows);
    EACH (attempt, json_get(report, "attempts"))
        if (has_status(attempt, "failed"))
            say("\n%s: %s", label_of(report, attempt), show_member(attempt, "error"));
    say("\n%s", term_paint(stdout, BOLD, totals_of(report)));
    if (json_get(report, "previous"))
        say("Before: %s", totals_of(json_get(report, "previous")));
}

/* On failure: NULL. */
static json_t *settings_from(const struct args *args, struct error *err)
{
    static const char *const passed_on[][2] = {{"model", "model_id"},
                                               {"provider", "provider"},
                                               {"agent", "agent_id"},
                                               {"allow", "standing_approvals"}};
    json_t *settings = json_object();

    for (size_t i = 0; i < COUNT(passed_on); i++) {
        if (text_is(json_str(args->flags, passed_on[i][0]), "")) {
            fail(err, ERR_INVALID, "--%s is empty.", passed_on[i][0]);
            return NULL;
        }
        PUT(settings, passed_on[i][1], json_get(args->flags, passed_on[i][0]));
    }
    return task_take_count(args, "repeat", settings, "repeat", err) &&
                   task_take_count(args, "width", settings, "width", err) &&
                   task_take_budget(args, settings, err)
               ? settings
               : NULL;
}

static int report_on(const struct args *args, const json_t *report, int64_t least)
{
    if (json_bool(args->flags, "json"))
        term_json(report);
    else if (json_bool(args->flags, "detach"))
        say("%s", show_member(report, "id"));
    else
        show(report);
    if (json_bool(args->flags, "detach"))
        return EXIT_SUCCESS;
    return has_status(report, "cancelled")                                        ? EXIT_CANCELLED
           : json_int(report, "passed") * 100 < least * json_int(report, "total") ? EXIT_FAILURE
                                                                                  : EXIT_SUCCESS;
}

static int evaluate(const struct args *args)
{
    const char *prompt = json_str(args->flags, "prompt");
    bool detach = json_bool(args->flags, "detach");
    int64_t least = 0;
    struct client client;
    struct error err;
    json_t *settings = settings_from(args, &err);

    if (!settings)
        return command_misused(args->command, "%s", err.detail);
    if (!text_to_int(text_or(json_str(args->flags, "min-pass"), "100"), &least) || least < 0 ||
        least > 100)
        return command_misused(args->command, "--min-pass takes a number from 0 to 100.");
    if (text_blank(args->words[0]))
        return command_misused(args->command, "The SUITE is empty.");
    if (prompt && !(prompt = file_read_text(prompt, MOST_PROMPT_BYTES, &err)))
        return command_failed(&err, EX_NOINPUT);
    PUT(settings, "system_prompt", prompt ? text_trim(prompt) : NULL);
    if (!client_find(args, &client, &err) || (!detach && !follow_catch_interrupt(&err)))
        return command_failed(&err, EXIT_REFUSED);

    struct client patient = client;
    patient.timeout_ms = COPYING_MS;

    const json_t *report =
        client_post(&patient, strf("/v1/suites/%s/evals", text_url_encode(args->words[0], "")),
                    settings, NULL, &err);
    show_warnings(report);
    if (report && !detach)
        report = await(args, &client, report, &err);
    return report ? report_on(args, report, least) : command_failed(&err, EXIT_REFUSED);
}

const struct command command_eval = {
    .name = "eval",
    .words = "SUITE",
    .summary = "Run a suite again, and report its pass rate, cost and time.",
    .flags =
        FLAGS({"model", "MODEL", "In place of the models of each case's agent."},
              {"provider", "ID", "Of that model, if it is not the agent's."},
              {"prompt", "FILE", "A system prompt in place of that agent's own."},
              {"agent", "ID", "In place of that agent."},
              {"repeat", "N", "Attempts at each case; otherwise 1."},
              {"width", "N", "Attempts at once; otherwise 4."},
              {"budget", "USD", "The most that each attempt may cost."},
              {"allow", "TOOL", "May be called without asking. May be repeated.", .repeats = true},
              {"min-pass", "N", "The percentage that must pass; otherwise 100."},
              {"json", NULL, "Print the report as JSON."}, {"quiet", NULL, "Show no progress."},
              {"detach", NULL, "Print the eval's id and do not wait."}),
    .notes =
        "Ctrl-C cancels the eval.\n"
        "Exit codes: 0 enough passed, 1 too few, 2 cancelled, 4 refused or engine unreachable.",
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = evaluate,
};
