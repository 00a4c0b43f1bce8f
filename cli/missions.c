/* missions.c - tadpole missions: the latest missions, or one mission's tree of runs. */
#include <inttypes.h>
#include <stdlib.h>
#include <sysexits.h>

#include "cli/launch.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define MESSAGE_COLUMNS 48
#define ERROR_COLUMNS 80

/* 2030-01-02T03:04:05.678Z as "2030-01-02 03:04:05". */
static const char *short_time(const json_t *object, const char *key)
{
    const char *stamp = json_str(object, key);
    const char *date = text_or(stamp, "");

    return text_boundary(date, 19) == 19 ? term_line(strf("%.10s %.8s", date, date + 11)) : "-";
}

static void show_page(const json_t *page)
{
    json_t *rows = json_array();
    int64_t number = json_int(page, "page");

    if (json_array_size(json_get(page, "data")) == 0) {
        say("No missions.");
        return;
    }
    PUSH(rows, ROW("ID", "STARTED (UTC)", "AGENT", "STATUS", "TOKENS", "COST", "MESSAGE"));
    EACH (mission, json_get(page, "data"))
        PUSH(rows, ROW(show_member(mission, "id"), short_time(mission, "created_at"),
                       show_member(mission, "agent_id"), show_status(mission),
                       show_member(mission, "tokens"), show_usd(mission, "cost_usd"),
                       term_fit(json_str(mission, "message"), MESSAGE_COLUMNS)));
    term_table(rows);
    if (number < json_int(page, "total_pages"))
        note("For older missions, add --page %d.", (int)number + 1);
}

/* {parent's id: its runs, in order}. The root is under "-", as show_member spells no id. */
static json_t *runs_by_parent(const json_t *runs)
{
    json_t *families = json_object();

    EACH (run, runs) {
        const char *parent = show_member(run, "parent_id");
        if (!json_get(families, parent))
            PUT(families, parent, json_array());
        PUSH(json_get(families, parent), run);
    }
    return families;
}

/* A run's error is left out if it is the mission's, which follows in full. */
static const char *remark_on(const json_t *run, const char *mission_error)
{
    const char *error = json_str(run, "error");

    if (json_get(run, "waiting_why") && text_is(json_str(run, "status"), "waiting"))
        return term_fit(json_str(run, "waiting_why"), ERROR_COLUMNS);
    if (error && !text_is(error, mission_error))
        return term_fit(error, ERROR_COLUMNS);
    if (json_bool(run, "inherited"))
        return "inherited";
    if (json_get(run, "conducts"))
        return strf("leads the %s", show_member(run, "conducts"));
    return json_int(run, "slot") > 1 ? show_slot(json_int(run, "slot")) : "";
}

static void add_runs(json_t *rows, json_t *families, const char *parent, int depth,
                     const char *mission_error)
{
    const json_t *runs = json_get(families, parent);

    PUT(families, parent, json_null()); /* each family once, whatever the ids are */
    EACH (run, runs) {
        PUSH(rows, ROW(strf("%*s%s%s", 2 * depth, "", show_run(run),
                            json_bool(run, "ephemeral") ? " (temporary)" : ""),
                       show_status(run), show_member(run, "tokens"), show_usd(run, "cost_usd"),
                       remark_on(run, mission_error)));
        add_runs(rows, families, show_member(run, "id"), depth + 1, mission_error);
    }
}

static void show_notices(const json_t *runs)
{
    json_t *told = json_array();

    EACH (run, runs) {
        EACH (notice, json_get(run, "notices")) {
            const char *text = term_line(json_string_value(notice));
            if (json_holds(told, text))
                continue;
            say("%sNotice: %s", json_array_size(told) > 0 ? "" : "\n", text);
            PUSH(told, text);
        }
    }
}

/* The steps that no run in the tree stands for. */
static void show_plans(const json_t *plans)
{
    EACH (plan, plans) {
        json_t *rows = json_array();
        const json_t *steps = json_get(plan, "steps");
        bool batch = text_is(json_str(plan, "kind"), "batch");

        PUSH(rows, ROW("STEP", "AGENT", "STATUS", ""));
        EACH (step, steps)
            if (!batch && (!json_get(step, "run_id") || json_bool(step, "carried")))
                PUSH(rows, ROW(term_fit(text_or(json_str(step, "title"), json_str(step, "id")),
                                        MESSAGE_COLUMNS),
                               show_member(step, "agent_name"), show_member(step, "status"),
                               json_bool(step, "carried")
                                   ? "done earlier"
                                   : term_fit(json_str(step, "error"), ERROR_COLUMNS)));
        say("\nThe %s %s: %" PRId64 " of %s completed.", show_member(plan, "kind"),
            text_is(json_str(plan, "status"), "review") ? "waits for review"
                                                        : strf("(%s)", show_member(plan, "status")),
            json_int(json_get(plan, "counts"), "completed"),
            show_count((int64_t)json_array_size(steps), batch ? "file" : "step"));
        if (json_array_size(rows) > 1)
            term_table(rows);
        if (json_get(plan, "retried_in"))
            say("Retried in mission %s.", show_member(plan, "retried_in"));
    }
}

static void show_mission(const json_t *mission, const json_t *plans)
{
    json_t *rows = json_array();
    const char *partial = show_partial_work(mission);

    say("Mission %s: %s", show_member(mission, "id"), show_status(mission));
    say("Task:    %s", term_fit(json_str(mission, "message"), 400));
    if (json_get(mission, "fork"))
        say("Fork of: %s, at turn %s of run %s",
            show_member(json_get(mission, "fork"), "mission_id"),
            show_member(json_get(mission, "fork"), "turn"),
            show_member(json_get(mission, "fork"), "run_id"));
    say("Cluster: %s", show_member(mission, "cluster_id"));
    say("Started: %s UTC", short_time(mission, "created_at"));
    if (json_get(mission, "finished_at"))
        say("Ended:   %s UTC", short_time(mission, "finished_at"));
    say("Used:    %s%s\n", show_totals(mission),
        json_get(mission, "budget_usd") ? strf(" of %s", show_usd(mission, "budget_usd")) : "");

    PUSH(rows, ROW("AGENT", "STATUS", "TOKENS", "COST", ""));
    add_runs(rows, runs_by_parent(json_get(mission, "runs")), "-", 0, json_str(mission, "error"));
    term_table(rows);
    show_plans(plans);
    show_notices(json_get(mission, "runs"));
    if (!text_blank(json_str(mission, "error")))
        say("\nError: %s", term_text(json_str(mission, "error")));
    if (partial)
        say("\n%s", partial);
    if (!text_blank(json_str(mission, "result")))
        say("\n%s", term_text(json_str(mission, "result")));
    EACH (flag, json_get(mission, "flags"))
        say("%sFlag: %s", flag_index ? "" : "\n", show_member(flag, "text"));
}

static const char *path_for(const struct args *args)
{
    const char *status = json_str(args->flags, "status");
    const char *page = text_or(json_str(args->flags, "page"), "1");

    if (args->count)
        return strf("/v1/missions/%s", text_url_encode(args->words[0], ""));
    return strf("/v1/missions?page=%s%s", text_url_encode(page, ""),
                status ? strf("&status=%s", text_url_encode(status, "")) : "");
}

static int missions(const struct args *args)
{
    struct client client;
    struct error err;

    if (args->count && (json_get(args->flags, "status") || json_get(args->flags, "page")))
        return command_misused(args->command, "--status and --page are for the list, not an ID.");
    if (args->count && text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (json_bool(args->flags, "csv") && (!args->count || json_bool(args->flags, "json")))
        return command_misused(args->command, "--csv needs an ID, and does not go with --json.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "csv"))
        return launch_print_table(&client, args->words[0], &err)
                   ? EXIT_SUCCESS
                   : command_failed(&err, ferror(stdout) ? EX_IOERR : EXIT_REFUSED);

    const json_t *reply = client_get(&client, path_for(args), &err);
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(reply);
    else if (args->count)
        show_mission(reply, client_get(&client, strf("%s/plans", path_for(args)), &err));
    else
        show_page(reply);
    return EXIT_SUCCESS;
}

const struct command command_missions = {
    .name = "missions",
    .words = "[ID]",
    .summary = "List the latest missions, or show one with its tree of runs.",
    .flags = FLAGS({"status", "S", "Only missions in this state, such as running or failed."},
                   {"page", "N", "Older missions, from page 2 on."},
                   {"csv", NULL, "Print a row for each file of its batch, or step of its plan."},
                   {"json", NULL, "Print the API's reply."}),
    .most_words = 1,
    .calls_engine = true,
    .run = missions,
};
