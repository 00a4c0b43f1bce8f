/* compare.c - tadpole compare: two missions side by side. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define CELL_COLUMNS 48

static const char *turns_of(const json_t *side)
{
    return json_int(side, "inherited_turns") ? strf("%s (%s inherited)", show_member(side, "turns"),
                                                    show_member(side, "inherited_turns"))
                                             : show_member(side, "turns");
}

static const char *cost_of(const json_t *side)
{
    const json_t *fork = json_get(side, "fork");

    return strf("%s%s", show_usd(side, "cost_usd"),
                fork ? strf(" (%s more inherited)", show_usd(fork, "inherited_cost_usd")) : "");
}

static const char *tools_of(const json_t *side)
{
    json_t *told = json_array();
    const char *name;
    json_t *calls;

    json_object_foreach (json_get(side, "tools"), name, calls)
        PUSH(told, strf("%s %" PRId64, name, (int64_t)json_integer_value(calls)));
    return term_fit(text_or(json_join(told, ", "), "-"), CELL_COLUMNS);
}

static const char *models_of(const json_t *side)
{
    return term_fit(text_or(json_join(json_get(side, "models"), ", "), "-"), CELL_COLUMNS);
}

static const char *run_of(const json_t *run)
{
    return run ? strf("%s, %s", show_member(run, "status"),
                      show_count(json_int(run, "turns"), "turn"))
               : "-";
}

static const char *parting_of(const json_t *pair)
{
    const json_t *left = json_get(pair, "left"), *right = json_get(pair, "right");
    int64_t same = json_int(pair, "same_turns");

    if (!left || !right)
        return "";
    return same == json_int(left, "turns") && same == json_int(right, "turns")
               ? "the same"
               : strf("differ from turn %" PRId64, same + 1);
}

static const char *file_of(const json_t *file)
{
    return !file                     ? "-"
           : json_get(file, "bytes") ? show_count(json_int(file, "bytes"), "byte")
                                     : "written";
}

static void show(const json_t *comparison)
{
    const json_t *left = json_get(comparison, "left"), *right = json_get(comparison, "right");
    json_t *rows = json_array();

    PUSH(rows, ROW("", show_member(left, "id"), show_member(right, "id"), ""));
    PUSH(rows, ROW("Status", show_status(left), show_status(right), ""));
    PUSH(rows, ROW("Models", models_of(left), models_of(right), ""));
    PUSH(rows, ROW("Turns", turns_of(left), turns_of(right), ""));
    PUSH(rows, ROW("Tokens", show_member(left, "tokens"), show_member(right, "tokens"), ""));
    PUSH(rows, ROW("Cost", cost_of(left), cost_of(right), ""));
    PUSH(rows, ROW("Tool calls", tools_of(left), tools_of(right), ""));
    EACH (pair, json_get(comparison, "runs"))
        PUSH(rows, ROW(strf("Run: %s", term_fit(json_str(pair, "name"), CELL_COLUMNS)),
                       run_of(json_get(pair, "left")), run_of(json_get(pair, "right")),
                       parting_of(pair)));
    EACH (file, json_get(comparison, "files")) {
        bool both = json_get(file, "left") && json_get(file, "right");

        PUSH(rows, ROW(strf("File: %s", term_fit(json_str(file, "path"), CELL_COLUMNS)),
                       file_of(json_get(file, "left")), file_of(json_get(file, "right")),
                       !both || !json_get(file, "same") ? ""
                       : json_bool(file, "same")        ? "the same"
                                                        : "differ"));
    }
    term_table(rows);
    for (const json_t *side = left; side; side = side == left ? right : NULL)
        say("\n%s\n%s", term_paint(stdout, BOLD, show_member(side, "id")),
            term_text(text_or(json_str(side, "error"), text_or(json_str(side, "result"), "-"))));
}

static int compare(const struct args *args)
{
    struct client client;
    struct error err;

    if (text_blank(args->words[0]) || text_blank(args->words[1]))
        return command_misused(args->command, "An ID is empty.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *comparison =
        client_get(&client,
                   strf("/v1/missions/%s/compare/%s", text_url_encode(args->words[0], ""),
                        text_url_encode(args->words[1], "")),
                   &err);
    if (!comparison)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(comparison);
    else
        show(comparison);
    return EXIT_SUCCESS;
}

const struct command command_compare = {
    .name = "compare",
    .words = "ID ID",
    .summary = "Set two missions side by side.",
    .flags = FLAGS({"json", NULL, "Print the API's reply."}),
    .least_words = 2,
    .most_words = 2,
    .calls_engine = true,
    .run = compare,
};
