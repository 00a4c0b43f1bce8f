#include "cli/launch.h"

#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/follow.h"
#include "cli/receipt.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"

#define SUBMIT_TRIES 20
#define SUBMIT_PAUSE_US 250000

/* The last row also stands for any status that this version does not know. */
static const struct outcome {
    const char *status, *words;
    int exit_code;
    enum colour colour;
} outcomes[] = {
    {"completed", "Completed", 0, GREEN},
    {"cancelled", "Cancelled", 2, YELLOW},
    {"budget_exceeded", "Budget exceeded", 3, RED},
    {"degraded", "Degraded", 1, YELLOW},
    {"failed", "Failed", 1, RED},
};

/* The engine answered a moment ago, so if it is away it is restarting. The key makes it safe to
 * repeat a request that may have arrived. */
static json_t *submit(const struct client *client, const char *path, const json_t *task,
                      struct error *err)
{
    const char *key = secret_uuid();

    for (int tries = 1;; tries++) {
        json_t *accepted = client_post(client, path, task, key, err);
        if (accepted || err->kind != ERR_UNAVAILABLE || tries == SUBMIT_TRIES)
            return accepted;
        (void)usleep(SUBMIT_PAUSE_US);
    }
}

bool launch_print_table(const struct client *client, const char *id, struct error *err)
{
    size_t len = 0;
    const char *table = client_download(
        client, strf("/v1/missions/%s/results.csv", text_url_encode(id, "")), &len, err);

    if (!table)
        return false;
    if (isatty(STDOUT_FILENO))
        (void)fputs(term_text(text_decode(table, len)), stdout);
    else
        (void)fwrite(table, 1, len, stdout);
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(err, ERR_INVALID, "The output could not be written.");
}

static void suggest(const struct args *args, const json_t *mission)
{
    const char *kind = json_str(json_array_get(json_get(mission, "runs"), 0), "conducts");
    const char *id = show_member(mission, "id");

    if (text_is(kind, "batch") && !json_bool(args->flags, "csv"))
        note("For the table: tadpole missions %s --csv", id);
    if (kind && !text_is(json_str(mission, "status"), "completed"))
        note("For what is left: tadpole retry %s", id);
}

static int report(const struct args *args, const struct client *client, const json_t *mission,
                  int64_t took_ms)
{
    const struct outcome *outcome = outcomes;
    const char *result = term_text(json_str(mission, "result"));
    const char *error = json_str(mission, "error");
    const char *partial = show_partial_work(mission);
    bool quiet = json_bool(args->flags, "quiet");
    const json_t *flags = receipt_flags(client, mission);
    int lost = 0;
    struct error err;

    while (outcome < &outcomes[COUNT(outcomes) - 1] &&
           !text_is(outcome->status, show_status(mission)))
        outcome++;
    if (!quiet && term_columns(stderr))
        note("%s", "");
    if (json_bool(args->flags, "csv") &&
        !launch_print_table(client, json_str(mission, "id"), &err)) {
        note("tadpole: %s", term_line(err.detail));
        lost = ferror(stdout) ? EX_IOERR : EXIT_REFUSED;
    } else if (json_bool(args->flags, "json")) {
        term_json(json_merge(OBJECT(KV("flags", flags)), mission));
    } else if (*result && !json_bool(args->flags, "csv")) {
        say("%.*s", (int)strlen(result) - text_ends(result, "\n"), result);
    } else if (partial && !quiet) {
        note("%s\n", partial);
    }

    const char *words = term_paint(stderr, outcome->colour, outcome->words);
    EACH (flag, flags)
        note("tadpole: warning: %s", show_member(flag, "text"));
    if (error && outcome->exit_code)
        note("tadpole: %s", term_line(error));
    if (!quiet)
        suggest(args, mission);
    if (!quiet)
        note("%s%s in %.1f s: %s. Mission %s", *result && term_columns(stderr) ? "\n" : "", words,
             (double)took_ms / SECOND, show_totals(mission), show_member(mission, "id"));
    return outcome->exit_code ? outcome->exit_code : lost;
}

int launch(const struct args *args, const struct client *client, const char *path,
           const json_t *body)
{
    bool detach = json_bool(args->flags, "detach");
    int64_t began = clock_steady();
    struct error err;

    if (json_bool(args->flags, "csv") && (detach || json_bool(args->flags, "json")))
        return command_misused(args->command, "--csv does not go with --json or --detach.");
    if (!detach && !follow_catch_interrupt(&err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *accepted = submit(client, path, body, &err);
    if (!accepted)
        return command_failed(&err, EXIT_REFUSED);
    show_warnings(accepted);

    const char *id = show_member(accepted, "mission_id");
    if (detach) {
        if (json_bool(args->flags, "json"))
            term_json(accepted);
        else
            say("%s", id);
        return EXIT_SUCCESS;
    }

    const json_t *mission = follow_mission(client, id, json_bool(args->flags, "quiet"), &err);
    return mission ? report(args, client, mission, clock_steady() - began)
                   : command_failed(&err, EXIT_REFUSED);
}
