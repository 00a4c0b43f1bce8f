/* missions.c - tadpole missions: the latest missions, or one mission's tree of runs. */
#include <stdlib.h>

#include "cli/client.h"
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
    return json_int(run, "slot") > 1 ? show_slot(json_int(run, "slot")) : "";
}

static void add_runs(json_t *rows, json_t *families, const char *parent, int depth,
                     const char *mission_error)
{
    const json_t *runs = json_get(families, parent);

    PUT(families, parent, json_null()); /* each family once, whatever the ids are */
    EACH (run, runs) {
        const char *name =
            show_member(run, json_get(run, "agent_name") ? "agent_name" : "agent_id");
        PUSH(rows, ROW(strf("%*s%s%s", 2 * depth, "", name,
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

static void show_mission(const json_t *mission)
{
    json_t *rows = json_array();
    const char *partial = show_partial_work(mission);

    say("Mission %s: %s", show_member(mission, "id"), show_status(mission));
    say("Task:    %s", term_fit(json_str(mission, "message"), 400));
    say("Cluster: %s", show_member(mission, "cluster_id"));
    say("Started: %s UTC", short_time(mission, "created_at"));
    if (json_get(mission, "finished_at"))
        say("Ended:   %s UTC", short_time(mission, "finished_at"));
    say("Used:    %s%s\n", show_totals(mission),
        json_get(mission, "budget_usd") ? strf(" of %s", show_usd(mission, "budget_usd")) : "");

    PUSH(rows, ROW("AGENT", "STATUS", "TOKENS", "COST", ""));
    add_runs(rows, runs_by_parent(json_get(mission, "runs")), "-", 0, json_str(mission, "error"));
    term_table(rows);
    show_notices(json_get(mission, "runs"));
    if (!text_blank(json_str(mission, "error")))
        say("\nError: %s", term_text(json_str(mission, "error")));
    if (partial)
        say("\n%s", partial);
    if (!text_blank(json_str(mission, "result")))
        say("\n%s", term_text(json_str(mission, "result")));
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

    const json_t *reply =
        client_find(args, &client, &err) ? client_get(&client, path_for(args), &err) : NULL;
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(reply);
    else if (args->count)
        show_mission(reply);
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
                   {"json", NULL, "Print the API's reply."}),
    .most_words = 1,
    .calls_engine = true,
    .run = missions,
};
