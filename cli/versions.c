/* versions.c - tadpole versions: an agent's configurations, and rolling back to one. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define CHANGES_COLUMNS 80

static const char *fields_in(const json_t *changes)
{
    json_t *fields = json_array();

    EACH (change, changes)
        PUSH(fields, json_get(change, "field"));
    return json_join(fields, ", ");
}

static void show_list(const json_t *versions)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("VERSION", "SAVED (UTC)", "CHANGED"));
    EACH (version, versions) {
        const char *back = json_get(version, "restored_from")
                               ? strf("back to %s: ", show_member(version, "restored_from"))
                               : "";

        PUSH(rows, ROW(strf("%s%s", show_member(version, "version"),
                            json_bool(version, "current") ? " (current)" : ""),
                       strf("%.19s", show_member(version, "created_at")),
                       term_fit(strf("%s%s", back, fields_in(json_get(version, "changes"))),
                                CHANGES_COLUMNS)));
    }
    term_table(rows);
}

static void show_restored(const json_t *reply)
{
    const char *fields = fields_in(json_get(reply, "changes"));

    show_warnings(reply);
    say("Agent %s is at version %s. %s", show_member(reply, "agent_id"),
        show_member(reply, "version"),
        *fields ? strf("Changed: %s.", term_line(fields)) : "Nothing changed.");
}

static int versions(const struct args *args)
{
    const char *wanted = json_str(args->flags, "restore");
    const char *path = strf("/v1/agents/%s/versions", text_url_encode(args->words[0], ""));
    int64_t number = 0;
    struct client client;
    struct error err;

    if (text_blank(args->words[0]))
        return command_misused(args->command, "The AGENT is empty.");
    if (wanted && (!text_to_int(wanted, &number) || number < 1))
        return command_misused(args->command, "--restore takes a version's number.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *reply =
        wanted ? client_post(&client, strf("%s/%s/restore", path, text_url_encode(wanted, "")),
                             NULL, NULL, &err)
               : client_list(&client, path, &err);
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(reply);
    else if (wanted)
        show_restored(reply);
    else
        show_list(reply);
    return EXIT_SUCCESS;
}

const struct command command_versions = {
    .name = "versions",
    .words = "AGENT",
    .summary = "List an agent's configurations, or roll it back to one.",
    .flags = FLAGS({"restore", "N", "Make that version's configuration the agent's again."},
                   {"json", NULL, "Print the API's reply."}),
    .notes = "AGENT is an agent's id.",
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = versions,
};
