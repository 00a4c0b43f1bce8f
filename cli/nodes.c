/* nodes.c - tadpole nodes: this node's part in the mesh, and the nodes that it knows. */
#include <stdlib.h>
#include <string.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define MESH "/v1/mesh"
#define NODES "/v1/infra/nodes"

/* Each flag that is given is a field of the request: misuse_of has refused the others. */
static json_t *fields_in(const struct args *args)
{
    static const char *const fields[][2] = {{"name", "name"},
                                            {"discovery", "discovery"},
                                            {"address", "address"},
                                            {"allow", "allow"},
                                            {"cluster", "cluster_id"}};
    json_t *body = json_object();

    for (size_t i = 0; i < COUNT(fields); i++)
        if (json_get(args->flags, fields[i][0]))
            PUT(body, fields[i][1], json_get(args->flags, fields[i][0]));
    return body;
}

static json_t *list(UNUSED const struct args *args, const struct client *client, struct error *err)
{
    return client_get(client, NODES, err);
}

static void show_list(const json_t *nodes)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("ID", "NAME", "ADDRESS", "STATUS", "ALLOWED HERE"));
    EACH (node, nodes)
        PUSH(rows, ROW(show_member(node, "id"), show_member(node, "name"),
                       show_member(node, "address"), show_member(node, "status"),
                       text_or(json_join(json_get(json_get(node, "terms"), "allow"), ", "), "-")));
    term_table(rows);
    EACH (node, nodes)
        if (json_get(node, "error"))
            note("%s: %s", show_member(node, "name"), show_member(node, "error"));
}

static json_t *switch_mesh(const struct args *args, const struct client *client, struct error *err)
{
    return client_put(
        client, MESH,
        json_merge(fields_in(args), OBJECT(KV("enabled", text_is(args->words[0], "on")))), err);
}

static void show_mesh(const json_t *mesh)
{
    if (json_bool(mesh, "enabled"))
        say("The mesh is on, and discovery is %s. This node is %s (%s).",
            json_bool(mesh, "discovery") ? "on" : "off", show_member(mesh, "name"),
            show_member(mesh, "id"));
    else
        say("The mesh is off. Its pairings are kept.");
    EACH (problem, json_get(mesh, "problems"))
        note("%s", term_line(json_string_value(problem)));
}

static json_t *discover(UNUSED const struct args *args, const struct client *client,
                        struct error *err)
{
    const json_t *found = client_post(client, NODES "/discover", NULL, NULL, err);

    EACH (warning, json_get(found, "warnings"))
        note("%s", term_line(json_string_value(warning)));
    return found ? client_get(client, NODES, err) : NULL;
}

static json_t *invite(const struct args *args, const struct client *client, struct error *err)
{
    return client_post(client, MESH "/invitations", fields_in(args), NULL, err);
}

static void show_code(const json_t *invitation)
{
    say("%s", show_member(invitation, "code"));
    note("Within 15 minutes, run on the other node: tadpole nodes pair CODE --address HOST:PORT");
}

static json_t *pair(const struct args *args, const struct client *client, struct error *err)
{
    return client_post(client, MESH "/pair",
                       json_merge(fields_in(args), OBJECT(KV("code", args->words[1]))), NULL, err);
}

static void show_paired(const json_t *node)
{
    say("Paired with %s (%s).", show_member(node, "name"), show_member(node, "id"));
}

static json_t *unpair(const struct args *args, const struct client *client, struct error *err)
{
    return client_remove(client,
                         strf(NODES "/%s%s", text_url_encode(args->words[1], ""),
                              json_bool(args->flags, "forget") ? "?forget=true" : ""),
                         err);
}

static void show_unpaired(const json_t *reply)
{
    say("Removed %s.", show_member(reply, "id"));
}

static const struct action {
    const char *verb;
    const char *object; /* what follows it, if anything */
    const char *flags;  /* each between spaces */
    json_t *(*ask)(const struct args *args, const struct client *client, struct error *err);
    void (*show)(const json_t *reply);
} actions[] = {
    {"list", NULL, "", list, show_list},
    {"on", NULL, " name address discovery ", switch_mesh, show_mesh},
    {"off", NULL, "", switch_mesh, show_mesh},
    {"discover", NULL, "", discover, show_list},
    {"invite", NULL, " allow cluster ", invite, show_code},
    {"pair", "CODE", " allow cluster address ", pair, show_paired},
    {"unpair", "ID", " forget ", unpair, show_unpaired},
};

static const struct action *action_named(const char *verb)
{
    for (size_t i = 0; i < COUNT(actions); i++)
        if (text_is(actions[i].verb, verb))
            return &actions[i];
    return NULL;
}

/* NULL if the command line makes sense. */
static const char *misuse_of(const struct args *args, const struct action *action)
{
    if (!action)
        return "Say list, on, off, discover, invite, pair or unpair.";
    if (action->object && args->count < 2)
        return strf("It needs the %s.", action->object);
    if (!action->object && args->count > 1)
        return strf("Nothing may follow %s.", action->verb);
    for (const struct flag *flag = args->command->flags; flag->name; flag++)
        if (json_get(args->flags, flag->name) && !text_is(flag->name, "json") &&
            !strstr(action->flags, strf(" %s ", flag->name)))
            return strf("--%s does not go with %s.", flag->name, action->verb);
    return NULL;
}

static int nodes(const struct args *args)
{
    const struct action *action = action_named(args->count ? args->words[0] : "list");
    const char *misuse = misuse_of(args, action);
    struct client client;
    struct error err;

    if (misuse || !action)
        return command_misused(args->command, "%s", misuse);

    const json_t *reply =
        client_find(args, &client, &err) ? action->ask(args, &client, &err) : NULL;
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    (json_bool(args->flags, "json") ? term_json : action->show)(reply);
    return EXIT_SUCCESS;
}

const struct command command_nodes = {
    .name = "nodes",
    .words = "[list | on | off | discover | invite | pair CODE | unpair ID]",
    .summary = "List the nodes of the mesh, switch it on or off, or pair with a node.",
    .flags = FLAGS(
        {"name", "NAME", "With on: what other nodes call this one."},
        {"discovery", NULL, "With on: also advertise this node by mDNS, and look for others."},
        {"address", "ADDRESS", "With on: where others reach this node. With pair: the other's."},
        {"allow", "WHAT",
         "What the other node may use: status, knowledge, tasks or pulls. Repeats.",
         .repeats = true},
        {"cluster", "ID", "Where the other node's tasks run."},
        {"forget", NULL, "With unpair: also delete its notes."}, {"json", NULL, "Print JSON."}),
    .notes = "invite prints a code, which pair takes on the other node. Each side gives its own "
             "--allow.",
    .most_words = 2,
    .calls_engine = true,
    .run = nodes,
};
