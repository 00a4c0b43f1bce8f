/* people.c - tadpole people and tadpole tokens: who may use the engine, and with which rights. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/link.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define PEOPLE_PATH "/v1/people"
#define TOKENS_PATH "/v1/tokens"
#define DAY_SECS 86400
#define MOST_DAYS 3650

/* clang-format off */
#define RIGHTS_FLAGS                                                                               \
    {"role", "ROLE", "admin, operator, approver or viewer."},                                      \
    {"cluster", "ID", "Limit it to this cluster. Repeat for more.", .repeats = true}
/* clang-format on */

static const char *clusters_of(const json_t *holder)
{
    const json_t *ids = json_get(holder, "clusters");

    return ids ? term_line(json_join(ids, ", ")) : "all";
}

static json_t *rights_in(const struct args *args)
{
    json_t *body = OBJECT(KV("role", json_get(args->flags, "role")));

    if (json_get(args->flags, "cluster") || json_bool(args->flags, "all-clusters"))
        PUT(body, "clusters", json_get(args->flags, "cluster"));
    return body;
}

/* Returns whether the reply is still to be put in words. */
static bool report(const struct args *args, const json_t *reply)
{
    if (json_bool(args->flags, "json")) {
        term_json(reply);
        return false;
    }
    EACH (warning, json_get(reply, "warnings"))
        note("%s", term_line(json_string_value(warning)));
    return true;
}

static void show_people(const json_t *people)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("NAME", "ROLE", "CLUSTERS", "STATE", "LAST SIGN-IN"));
    EACH (person, people)
        PUSH(rows,
             ROW(show_member(person, "name"), show_member(person, "role"), clusters_of(person),
                 json_bool(person, "disabled")       ? "disabled"
                 : json_bool(person, "has_password") ? "active"
                                                     : "invited",
                 show_member(person, "signed_in_at")));
    if (json_array_size(people) > 0)
        term_table(rows);
    else
        say("There is nobody yet. Add a person with: tadpole people add NAME --role ROLE");
}

static void show_person(const struct client *client, const json_t *person)
{
    const char *code = json_str(json_get(person, "invitation"), "code");
    const char *name = show_member(person, "name");

    if (code) {
        say("%s/#/signin?invitation=%s", link_address(client), text_url_encode(code, ""));
        note("Send this link to %s, to choose a password. It works once, within three days.", name);
    } else {
        say("%s: %s; clusters: %s%s", name, show_member(person, "role"), clusters_of(person),
            json_bool(person, "disabled") ? "; disabled" : "");
    }
}

/* On failure: NULL. */
static const json_t *ask_about_person(const struct args *args, const struct client *client,
                                      struct error *err)
{
    const char *verb = args->words[0];
    const char *path = strf(PEOPLE_PATH "/%s", text_url_encode(args->words[1], ""));
    json_t *body = rights_in(args);

    if (text_is(verb, "add"))
        return client_post(client, PEOPLE_PATH,
                           json_merge(body, OBJECT(KV("name", args->words[1]))), NULL, err);
    if (text_is(verb, "reset"))
        return client_post(client, strf("%s/reset", path), NULL, NULL, err);
    if (text_is(verb, "remove"))
        return client_remove(client, path, err);
    if (!text_is(verb, "set"))
        PUT(body, "disabled", text_is(verb, "disable"));
    return client_put(client, path, body, err);
}

/* NULL if the command line makes sense. */
static const char *people_misuse(const struct args *args)
{
    const char *verb = args->words[0];
    bool takes_rights = text_is(verb, "add") || text_is(verb, "set");
    const json_t *rights = rights_in(args);
    bool has_rights = json_get(rights, "role") || json_object_get(rights, "clusters");

    if (verb && !takes_rights && !json_holds(ROW("disable", "enable", "reset", "remove"), verb))
        return "Say add, set, disable, enable, reset or remove.";
    if (verb && text_blank(args->words[1]))
        return "It needs the person's NAME.";
    if (text_is(verb, "add") && !json_get(rights, "role"))
        return "Give --role: admin, operator, approver or viewer.";
    if (has_rights != takes_rights)
        return "Give --role, --cluster or --all-clusters with add and set, and only with those.";
    if (json_get(args->flags, "cluster") && json_bool(args->flags, "all-clusters"))
        return "Give either --cluster or --all-clusters, not both.";
    return NULL;
}

static int people(const struct args *args)
{
    const char *misuse = people_misuse(args);
    struct client client;
    struct error err;

    if (misuse)
        return command_misused(args->command, "%s", misuse);

    const json_t *reply = !client_find(args, &client, &err) ? NULL
                          : args->count                     ? ask_about_person(args, &client, &err)
                                        : client_get(&client, PEOPLE_PATH, &err);
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (!report(args, reply))
        return EXIT_SUCCESS;
    if (!args->count)
        show_people(reply);
    else if (text_is(args->words[0], "remove"))
        say("Removed %s, with their sessions and tokens.", show_member(reply, "id"));
    else
        show_person(&client, reply);
    return EXIT_SUCCESS;
}

const struct command command_people = {
    .name = "people",
    .words = "[add|set|disable|enable|reset|remove NAME]",
    .summary = "List the people who may sign in, or add, change or remove one.",
    .flags = FLAGS(RIGHTS_FLAGS, {"all-clusters", NULL, "Lift the limit to clusters."},
                   {"json", NULL, "Print JSON."}),
    .notes = "add and reset print a link at which the person chooses a password. reset also ends\n"
             "their old password and their sessions.",
    .most_words = 2,
    .calls_engine = true,
    .run = people,
};

static void show_tokens(const json_t *tokens)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("ID", "NAME", "OWNER", "ROLE", "CLUSTERS", "EXPIRES", "LAST USED"));
    EACH (token, tokens)
        PUSH(rows,
             ROW(show_member(token, "id"), show_member(token, "name"), show_member(token, "person"),
                 show_member(token, "role"),
                 json_get(token, "person") && !json_get(token, "clusters") ? "its owner's"
                                                                           : clusters_of(token),
                 json_bool(token, "expired") ? "expired" : show_member(token, "expires_at"),
                 show_member(token, "last_used_at")));
    if (json_array_size(tokens) > 0)
        term_table(rows);
    else
        say("There are no API tokens. Make one with: tadpole tokens add NAME --role ROLE");
}

/* On failure: NULL. */
static const json_t *ask_about_tokens(const struct args *args, const struct client *client,
                                      int64_t days, struct error *err)
{
    json_t *body = rights_in(args);

    if (!args->count)
        return client_get(client, TOKENS_PATH, err);
    if (text_is(args->words[0], "revoke"))
        return client_remove(client, strf(TOKENS_PATH "/%s", text_url_encode(args->words[1], "")),
                             err);
    PUT(body, "name", args->words[1]);
    if (days)
        PUT(body, "expires_in_secs", days * DAY_SECS);
    return client_post(client, TOKENS_PATH, body, NULL, err);
}

static int tokens(const struct args *args)
{
    const char *given_days = json_str(args->flags, "days");
    bool adds = text_is(args->words[0], "add");
    int64_t days = 0;
    struct client client;
    struct error err;

    if (args->count && (args->count < 2 || (!adds && !text_is(args->words[0], "revoke"))))
        return command_misused(args->command, "Say add NAME, or revoke ID.");
    if (adds != (json_get(args->flags, "role") != NULL))
        return command_misused(args->command, "Give --role with add, and only with it.");
    if (given_days && (!text_to_int(given_days, &days) || days < 1 || days > MOST_DAYS))
        return command_misused(args->command, "--days must be from 1 to %d.", MOST_DAYS);

    const json_t *reply =
        client_find(args, &client, &err) ? ask_about_tokens(args, &client, days, &err) : NULL;
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (!report(args, reply))
        return EXIT_SUCCESS;
    if (adds) {
        say("%s", show_member(reply, "token"));
        note("This is the only time that it is shown. To end it: tadpole tokens revoke %s",
             show_member(reply, "id"));
    } else if (args->count) {
        say("Revoked %s.", show_member(reply, "id"));
    } else {
        show_tokens(reply);
    }
    return EXIT_SUCCESS;
}

const struct command command_tokens = {
    .name = "tokens",
    .words = "[add NAME | revoke ID]",
    .summary = "List the API tokens, or make or revoke one.",
    .flags = FLAGS(RIGHTS_FLAGS, {"days", "N", "It expires after so many. Otherwise never."},
                   {"json", NULL, "Print JSON."}),
    .notes = "add prints the token, once. Any command takes one as --token, or in NEURAL_TOKEN.",
    .most_words = 2,
    .calls_engine = true,
    .run = tokens,
};
