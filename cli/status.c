/* status.c - tadpole status: the engine, its model and its agents. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

static void show_engine(const struct client *client, const json_t *health)
{
    say("Tadpole OS %s is %s at %s", show_member(health, "version"),
        json_bool(health, "ready") ? "running" : "not ready", client->url);
    say("%s, %s, %s queued", show_count(json_int(health, "workers"), "worker"),
        show_count(json_int(health, "active_agents"), "active agent"),
        show_count(json_int(health, "queue_depth"), "run"));
    say("%s\n", show_model(health));
}

static void show_agents(const json_t *agents)
{
    json_t *rows = json_array();

    PUSH(rows, ROW("ID", "NAME", "ROLE", "STATUS", "PROVIDER", "MODEL", "SPENT", "BUDGET"));
    EACH (agent, agents)
        PUSH(rows, ROW(show_member(agent, "id"), term_fit(show_member(agent, "name"), 32),
                       term_fit(show_member(agent, "role"), 32), show_member(agent, "status"),
                       show_member(agent, "provider"), show_member(agent, "model"),
                       show_usd(agent, "costUsd"),
                       json_get(agent, "budgetUsd") ? show_usd(agent, "budgetUsd") : "no cap"));
    term_table(rows);
}

static int status(const struct args *args)
{
    struct client client;
    struct error err;

    const json_t *health =
        client_find(args, &client, &err) ? client_get(&client, HEALTH_PATH, &err) : NULL;
    if (!health)
        return command_failed(&err, EXIT_REFUSED);
    show_engine(&client, health);

    const json_t *agents = client_list(&client, "/v1/agents", &err);
    if (!agents)
        return command_failed(&err, EXIT_REFUSED);
    show_agents(agents);
    return EXIT_SUCCESS;
}

const struct command command_status = {
    .name = "status",
    .summary = "Show the engine, its model and its agents.",
    .calls_engine = true,
    .run = status,
};
