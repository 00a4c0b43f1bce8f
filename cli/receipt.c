#include "cli/receipt.h"

#include <stdlib.h>

#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define WIDE 60
#define HASH_DIGITS 12
#define EXIT_FLAGGED 1

static const char *path_of(const char *id)
{
    return strf("/v1/missions/%s/receipt", text_url_encode(id, ""));
}

const json_t *receipt_flags(const struct client *client, const json_t *mission)
{
    struct error err;

    if (!text_is(json_str(mission, "status"), "completed"))
        return json_array();

    const json_t *receipt = client_get(client, path_of(show_member(mission, "id")), &err);
    if (!receipt)
        note("tadpole: warning: The result could not be checked. %s", term_line(err.detail));
    return json_get(receipt, "flags");
}

static const char *fitted(const json_t *item, const char *member)
{
    return term_fit(json_str(item, member), WIDE);
}

static json_t *file_row(const json_t *file)
{
    return ROW(strf("%s%s", json_bool(file, "vault") ? "(vault) " : "", show_member(file, "path")),
               strf("%s%s", show_member(file, "action"),
                    json_bool(file, "superseded") ? ", changed later" : ""),
               show_member(file, "bytes"), strf("%.*s", HASH_DIGITS, show_member(file, "sha256")),
               show_run(file));
}

static json_t *command_row(const json_t *command)
{
    return ROW(fitted(command, "command"), show_member(command, "tool"),
               show_member(command, "outcome"), show_member(command, "exit_status"),
               show_run(command));
}

static json_t *page_row(const json_t *page)
{
    return ROW(json_get(page, "url") ? show_member(page, "url")
                                     : strf("Search: %s", fitted(page, "query")),
               show_member(page, "outcome"), show_run(page));
}

static json_t *action_row(const json_t *action)
{
    return ROW(show_member(action, "tool"), fitted(action, "summary"),
               show_member(action, "outcome"), show_run(action));
}

static json_t *approval_row(const json_t *approval)
{
    return ROW(show_member(approval, "tool"), fitted(approval, "summary"),
               strf("%s%s", show_member(approval, "decision"),
                    json_bool(approval, "standing") ? " beforehand" : ""),
               show_member(approval, "by"));
}

static json_t *citation_row(const json_t *citation)
{
    return ROW(fitted(citation, "quote"), fitted(citation, "source"),
               show_member(citation, "status"),
               show_member(json_get(citation, "passage"), "place"));
}

static void show_list(const json_t *items, const json_t *heading, json_t *row(const json_t *item))
{
    json_t *rows = json_array();

    if (json_array_size(items) == 0)
        return;
    PUSH(rows, heading);
    EACH (item, items)
        PUSH(rows, row(item));
    say("%s", "");
    term_table(rows);
}

static void show_receipt(const json_t *receipt)
{
    say("Mission %s%s: %s, %s, %s", show_member(receipt, "mission_id"),
        json_get(receipt, "run_id") ? strf(", run %s", show_member(receipt, "run_id")) : "",
        show_count(json_int(receipt, "model_calls"), "model call"),
        show_count(json_int(receipt, "tool_calls"), "tool call"), show_totals(receipt));
    show_list(json_get(receipt, "files"), ROW("FILE", "ACTION", "BYTES", "SHA-256", "AGENT"),
              file_row);
    show_list(json_get(receipt, "commands"), ROW("COMMAND", "TOOL", "OUTCOME", "EXIT", "AGENT"),
              command_row);
    show_list(json_get(receipt, "pages"), ROW("PAGE", "OUTCOME", "AGENT"), page_row);
    show_list(json_get(receipt, "actions"), ROW("ACTION", "CALL", "OUTCOME", "AGENT"), action_row);
    show_list(json_get(receipt, "approvals"), ROW("APPROVAL", "CALL", "DECISION", "BY"),
              approval_row);
    show_list(json_get(receipt, "citations"), ROW("QUOTE", "SOURCE", "STATUS", "PLACE"),
              citation_row);
    EACH (gap, json_get(receipt, "gaps"))
        say("%sNote: %s", gap_index ? "" : "\n", term_line(json_string_value(gap)));
    EACH (flag, json_get(receipt, "flags"))
        say("%sFlag: %s", flag_index ? "" : "\n", show_member(flag, "text"));
}

static int receipt(const struct args *args)
{
    const char *run = json_str(args->flags, "run");
    struct client client;
    struct error err;
    int64_t id = 0;

    if (text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (run && (!text_to_int(run, &id) || id < 1))
        return command_misused(args->command, "--run takes a run's number.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *reply = client_get(
        &client,
        strf("%s%s", path_of(args->words[0]), run ? strf("?run_id=%s", json_text(JSON(id))) : ""),
        &err);
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(reply);
    else
        show_receipt(reply);
    return json_array_size(json_get(reply, "flags")) > 0 ? EXIT_FLAGGED : EXIT_SUCCESS;
}

const struct command command_receipt = {
    .name = "receipt",
    .words = "ID",
    .summary = "Show what a mission really did, and check what it says.",
    .flags = FLAGS({"run", "N", "Only this run, and those below it."},
                   {"json", NULL, "Print the API's reply, which has whole hashes."}),
    .notes = "It exits with 1 if anything is flagged.",
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = receipt,
};
