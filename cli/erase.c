/* erase.c - tadpole erase: shows what erasing a mission would take, or does it. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

static void tell(const json_t *erasure, bool done)
{
    say("%s mission %s, with %s in memory, %s and %s.", done ? "Erased" : "This would erase",
        show_member(erasure, "mission_id"), show_count(json_int(erasure, "notes"), "note"),
        show_count(json_int(erasure, "lessons"), "lesson"),
        show_count(json_int(erasure, "proposals"), "proposal"));
    EACH (copy, json_get(erasure, "copies"))
        say("%s: the %s %s", done ? "Erased too" : "Holds a copy", show_member(copy, "relation"),
            show_member(copy, "id"));
    EACH (path, json_get(erasure, "files"))
        say("Stays: the file %s", term_line(json_string_value(path)));
    EACH (path, json_get(erasure, "elsewhere"))
        say("Stays: %s, in the data folder", term_line(json_string_value(path)));
    EACH (saved, json_get(erasure, "cases"))
        say("Stays: the case %s of the suite %s", show_member(saved, "id"),
            show_member(saved, "suite"));
    if (done)
        say("Earlier backups still hold it. To clear stray pieces from the database's file too, "
            "run \"tadpole compact\".");
    else
        say("Nothing was erased. To do it, for good, add --yes%s.",
            json_array_size(json_get(erasure, "copies")) ? " and --copies erase or --copies keep"
                                                         : "");
}

static const char *query_of(const struct args *args)
{
    static const char *const names[] = {"copies", "reason"};
    json_t *pairs = json_array();

    for (size_t i = 0; i < COUNT(names); i++)
        if (json_str(args->flags, names[i]))
            PUSH(pairs,
                 strf("%s=%s", names[i], text_url_encode(json_str(args->flags, names[i]), "")));
    return json_join(pairs, "&");
}

static int erase(const struct args *args)
{
    const char *path = strf("/v1/missions/%s", text_url_encode(args->words[0], ""));
    bool sure = json_bool(args->flags, "yes");
    struct client client;
    struct error err;

    if (text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *erasure = sure ? client_remove(&client, strf("%s?%s", path, query_of(args)), &err)
                                 : client_get(&client, strf("%s/erasure", path), &err);
    if (!erasure)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(erasure);
    else
        tell(erasure, sure);
    return sure ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_erase = {
    .name = "erase",
    .words = "ID",
    .summary = "Erase what a mission was asked, read and said. Its cost stays.",
    .flags = FLAGS({"yes", NULL, "Do it. Otherwise it only shows what would go, and exits 1."},
                   {"copies", "erase|keep", "What becomes of its forks, retries and follow-ups."},
                   {"reason", "TEXT", "For the audit log, where it stays."},
                   {"json", NULL, "Print the answer as JSON."}),
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = erase,
};
