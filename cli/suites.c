/* suites.c - tadpole suites: lists, adds and removes regression cases. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/expect.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define MOST_EXPECT_COLUMNS 60

static const char *score_of(const json_t *eval)
{
    return eval ? strf("%s of %s passed", show_member(eval, "passed"), show_member(eval, "total"))
                : "-";
}

static void show_all(const json_t *suites)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("SUITE", "CASES", "LATEST EVAL"));
    EACH (suite, suites)
        PUSH(rows, ROW(show_member(suite, "id"), show_member(suite, "cases"),
                       score_of(json_get(suite, "latest"))));
    if (json_array_size(suites) > 0)
        term_table(rows);
    else
        say("There are no suites. Start one with \"tadpole suites add SUITE MISSION\".");
}

static void show_one(const json_t *suite)
{
    json_t *cases = json_array(), *evals = json_array();

    PUSH(cases, ROW("CASE", "NAME", "AGENT", "EXPECTS"));
    EACH (one, json_get(suite, "cases"))
        PUSH(cases, ROW(strf("%.8s", show_member(one, "id")), show_member(one, "name"),
                        show_member(one, "agent_id"),
                        json_get(one, "expect")
                            ? term_fit(json_text(json_get(one, "expect")), MOST_EXPECT_COLUMNS)
                            : "-"));
    term_table(cases);
    PUSH(evals, ROW("EVAL", "STATUS", "MODELS", "RESULT", "COST"));
    EACH (eval, json_get(suite, "evals"))
        PUSH(evals, ROW(show_member(eval, "id"), show_member(eval, "status"),
                        term_line(json_join(json_get(eval, "models"), ", ")), score_of(eval),
                        show_usd(eval, "cost_usd")));
    if (json_array_size(evals) > 1) {
        say("%s", "");
        term_table(evals);
    }
}

static int show(const struct args *args, const struct client *client, const char *path)
{
    struct error err;
    const json_t *found = client_get(client, path, &err);

    if (!found)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(found);
    else
        (json_is_array(found) ? show_all : show_one)(found);
    return EXIT_SUCCESS;
}

static int add(const struct args *args, const struct client *client, const char *path)
{
    json_t *body =
        OBJECT(KV("mission_id", args->words[2]), KV("name", json_get(args->flags, "name")),
               KV("files", json_get(args->flags, "input")));
    int status = expect_from_flags(args, body);
    struct error err;

    if (status != EXIT_SUCCESS)
        return status;

    const json_t *made = client_post(client, strf("%s/cases", path), body, NULL, &err);
    if (!made)
        return command_failed(&err, EXIT_REFUSED);
    show_warnings(made);
    if (json_bool(args->flags, "json")) {
        term_json(made);
        return EXIT_SUCCESS;
    }
    say("Saved \"%s\" in %s, with %s.", show_member(made, "name"), show_member(made, "suite"),
        show_count(json_int(made, "inputs"), "input file"));
    if (json_array_size(json_get(made, "left_out")) > 0)
        say("Left out, as made or changed since the mission began: %s",
            term_line(json_join(json_get(made, "left_out"), ", ")));
    return EXIT_SUCCESS;
}

/* By its name, or the start of its id. On failure: NULL. */
static const char *path_of_case(const struct client *client, const char *path, const char *which,
                                struct error *err)
{
    const json_t *suite = client_get(client, path, err);
    json_t *ids = json_array();

    EACH (one, json_get(suite, "cases"))
        if ((*which && text_starts(json_str(one, "id"), which)) ||
            term_same_name(json_str(one, "name"), which))
            PUSH(ids, json_get(one, "id"));
    if (json_array_size(ids) == 1)
        return strf("%s/cases/%s", path, json_join(ids, ""));
    if (suite)
        fail(err, ERR_NOT_FOUND, "%s case of this suite has the name or id \"%s\".",
             json_array_size(ids) ? "More than one" : "No", text_clip(which, 80));
    return NULL;
}

static int destroy(const struct args *args, const struct client *client, const char *path)
{
    struct error err;

    if (args->count == 3)
        path = path_of_case(client, path, args->words[2], &err);
    if (!path || !client_delete(client, path, &err))
        return command_failed(&err, EXIT_REFUSED);
    say("Deleted the %s.", args->count == 3 ? "case" : "suite");
    return EXIT_SUCCESS;
}

static int run(const struct args *args)
{
    const char *verb = args->count > 1 ? args->words[0] : NULL;
    const char *suite = args->words[verb ? 1 : 0];
    const char *path = suite ? strf("/v1/suites/%s", text_url_encode(suite, "")) : "/v1/suites";
    bool fits = text_is(verb, "delete")
                    ? args->count == 2
                    : (text_is(verb, "add") || text_is(verb, "remove")) && args->count == 3;
    struct client client;
    struct error err;

    if ((verb ? !fits : text_is(suite, "add")) || text_is(suite, ""))
        return command_misused(args->command,
                               "Write add SUITE MISSION, remove SUITE CASE or delete SUITE.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);
    return (!verb ? show : text_is(verb, "add") ? add : destroy)(args, &client, path);
}

const struct command command_suites = {
    .name = "suites",
    .words = "[SUITE | add SUITE MISSION | remove SUITE CASE | delete SUITE]",
    .summary = "List regression cases, or save a mission as one.",
    .flags = FLAGS(
        {"name", "NAME", "What to call the case that is added."},
        {"input", "PATTERN", "Its input files, if not all. May be repeated.", .repeats = true},
        EXPECT_FLAGS, {"json", NULL, "Print JSON."}),
    .notes =
        "A case has its mission's expectation, unless you give another. \"tadpole eval\" runs\n"
        "a suite.",
    .most_words = 3,
    .calls_engine = true,
    .run = run,
};
