/* send.c - tadpole send: gives an agent a task, follows the mission, and prints its result. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/follow.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/money.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/agents.h"

#define MOST_MESSAGE (2 * MIB)
#define SUBMIT_TRIES 20
#define SUBMIT_PAUSE_US 250000

/* The last row also stands for any status that this version does not know. */
static const struct outcome {
    const char *status, *words;
    int exit_code;
    enum colour colour;
} outcomes[] = {
    {"completed", "Completed", 0, GREEN},
    {"cancelled", "Cancelled", 2, YELLOW},
    {"budget_exceeded", "Budget exceeded", 3, RED},
    {"degraded", "Degraded", 1, YELLOW},
    {"failed", "Failed", 1, RED},
};

static char *join(const char *const *words, int count)
{
    struct buf joined = BUF(16 * MIB);

    for (int i = 0; i < count; i++)
        buf_printf(&joined, "%s%s", i ? " " : "", words[i]);
    return buf_finish(&joined);
}

/* The ids of the agents that `who` could mean. An exact id leaves no doubt. */
static json_t *agents_called(const json_t *agents, const char *who)
{
    json_t *ids = json_array();

    EACH (agent, agents) {
        const char *id = json_str(agent, "id");
        if (text_is(id, who))
            return ROW(id);
        if (term_same_name(json_str(agent, "name"), who) || term_same_name(id, who))
            PUSH(ids, id);
    }
    return ids;
}

/* A name with spaces need not be quoted, so *used says how many words it took. On failure: NULL. */
static const char *find_agent(const struct client *client, const struct args *args, int *used,
                              struct error *err)
{
    const json_t *agents = client_list(client, "/v1/agents", err);

    if (!agents)
        return NULL;
    for (*used = 1; *used < args->count; ++*used) {
        const char *who = join(args->words, *used);
        const json_t *ids = agents_called(agents, who);
        if (json_array_size(ids) == 1)
            return json_string_value(json_array_get(ids, 0));
        if (json_array_size(ids) > 1) {
            fail(err, ERR_CONFLICT, "Several agents are called \"%s\". Give an id: %s.", who,
                 json_join(ids, ", "));
            return NULL;
        }
    }
    fail(err, ERR_NOT_FOUND, "No agent has the id or name \"%s\". \"tadpole status\" lists them.",
         text_clip(args->words[0], 80));
    return NULL;
}

/* On failure: NULL. */
static const char *read_message(const char *const *words, int count, struct error *err)
{
    const char *bytes = join(words, count);
    size_t len = strlen(bytes);

    if (text_is(bytes, "-"))
        bytes = file_read_fd(STDIN_FILENO, "Standard input", MOST_MESSAGE, &len, err);
    if (!bytes)
        return NULL;

    const char *message = text_decode(bytes, len);
    if (!text_blank(message))
        return message;
    fail(err, ERR_INVALID, "The message is %s.", message ? "empty" : "not text");
    return NULL;
}

static bool take_cap(const struct args *args, const char *flag, json_t *task, const char *field,
                     struct error *err)
{
    const char *text = json_str(args->flags, flag);
    int64_t cap = 0;

    if (!text)
        return true;
    if (!text_to_int(text, &cap) || cap < 1)
        return fail(err, ERR_INVALID, "--%s takes a whole number, 1 or more.", flag);
    PUT(task, field, cap);
    return true;
}

static bool take_slot(const struct args *args, json_t *task, struct error *err)
{
    const char *text = json_str(args->flags, "slot");
    int64_t slot = 0;

    if (!text)
        return true;
    if (!text_to_int(text, &slot) || slot < 1 || slot > AGENT_SLOTS)
        return fail(err, ERR_INVALID, "--slot takes a number from 1 to %d.", AGENT_SLOTS);
    PUT(task, "slot", slot);
    return true;
}

/* The task's fields that come from flags. On failure: NULL. */
static json_t *task_options(const struct args *args, struct error *err)
{
    const char *budget = json_str(args->flags, "budget");
    json_t *task = json_object();

    if (json_get(args->flags, "cluster"))
        PUT(task, "cluster_id", json_str(args->flags, "cluster"));
    if (!take_cap(args, "tokens", task, "budget_tokens", err) ||
        !take_cap(args, "seconds", task, "budget_secs", err) || !take_slot(args, task, err))
        return NULL;
    if (!budget)
        return task;

    char *end = NULL;
    const char *digits = budget + (*budget == '$');
    double usd = strtod(digits, &end);
    if (end == digits || *end || !(usd >= 0 && usd <= MOST_USD)) {
        fail(err, ERR_INVALID, "--budget takes an amount in dollars, such as 2.50.");
        return NULL;
    }
    PUT(task, "budget_usd", usd);
    return task;
}

/* The engine answered a moment ago, so if it is away it is restarting. The key makes it safe to
 * repeat a request that may have arrived. */
static json_t *submit(const struct client *client, const char *agent, const json_t *task,
                      struct error *err)
{
    const char *path = strf("/v1/agents/%s/tasks", text_url_encode(agent, ""));
    const char *key = secret_uuid();

    for (int tries = 1;; tries++) {
        json_t *accepted = client_post(client, path, task, key, err);
        if (accepted || err->kind != ERR_UNAVAILABLE || tries == SUBMIT_TRIES)
            return accepted;
        (void)usleep(SUBMIT_PAUSE_US);
    }
}

static int report(const struct args *args, const json_t *mission, int64_t took_ms)
{
    const struct outcome *outcome = outcomes;
    const char *result = term_text(json_str(mission, "result"));
    const char *error = json_str(mission, "error");
    const char *partial = show_partial_work(mission);
    bool quiet = json_bool(args->flags, "quiet");

    while (outcome < &outcomes[COUNT(outcomes) - 1] &&
           !text_is(outcome->status, show_status(mission)))
        outcome++;
    if (!quiet && term_columns(stderr))
        note("%s", "");
    if (json_bool(args->flags, "json"))
        term_json(mission);
    else if (*result)
        say("%.*s", (int)strlen(result) - text_ends(result, "\n"), result);
    else if (partial && !quiet)
        note("%s\n", partial);

    const char *words = term_paint(stderr, outcome->colour, outcome->words);
    if (error && outcome->exit_code)
        note("tadpole: %s", term_line(error));
    if (!quiet)
        note("%s%s in %.1f s: %s. Mission %s", *result && term_columns(stderr) ? "\n" : "", words,
             (double)took_ms / SECOND, show_totals(mission), show_member(mission, "id"));
    return outcome->exit_code;
}

static int run_task(const struct args *args, const struct client *client, const char *agent,
                    const json_t *task)
{
    bool detach = json_bool(args->flags, "detach");
    int64_t began = clock_steady();
    struct error err;

    if (!detach && !follow_catch_interrupt(&err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *accepted = submit(client, agent, task, &err);
    if (!accepted)
        return command_failed(&err, EXIT_REFUSED);
    EACH (warning, json_get(accepted, "warnings"))
        note("tadpole: warning: %s", term_line(json_string_value(warning)));

    const char *id = show_member(accepted, "mission_id");
    if (detach) {
        if (json_bool(args->flags, "json"))
            term_json(accepted);
        else
            say("%s", id);
        return EXIT_SUCCESS;
    }

    const json_t *mission = follow_mission(client, id, json_bool(args->flags, "quiet"), &err);
    return mission ? report(args, mission, clock_steady() - began)
                   : command_failed(&err, EXIT_REFUSED);
}

static int send_task(const struct args *args)
{
    struct client client;
    struct error err;
    int used = 0;

    json_t *task = task_options(args, &err);
    if (!task)
        return command_misused(args->command, "%s", err.detail);

    const char *agent =
        client_find(args, &client, &err) ? find_agent(&client, args, &used, &err) : NULL;
    if (!agent)
        return command_failed(&err, EXIT_REFUSED);

    const char *message = read_message(args->words + used, args->count - used, &err);
    if (!message)
        return command_misused(args->command, "%s", err.detail);
    PUT(task, "message", message);
    return run_task(args, &client, agent, task);
}

const struct command command_send = {
    .name = "send",
    .words = "AGENT MESSAGE...",
    .summary = "Give an agent a task, watch the swarm work, and print the result.",
    .flags = FLAGS({"cluster", "ID", "The cluster whose workspace the mission uses."},
                   {"slot", "N", "The agent's model slot to start with, if not the active one."},
                   {"budget", "USD", "The most that the whole mission may cost."},
                   {"tokens", "N", "The most tokens that it may use."},
                   {"seconds", "N", "The longest that it may take, waiting included."},
                   {"json", NULL, "Print the mission as JSON instead of its result."},
                   {"quiet", NULL, "Show no progress and no totals."},
                   {"detach", NULL, "Print the mission's id and do not wait."}),
    .notes = "AGENT is an id or a name. A MESSAGE of - is read from standard input.\n"
             "Ctrl-C cancels the mission.\n"
             "Exit codes: 0 completed, 1 failed, 2 cancelled, 3 budget exceeded, 4 refused or\n"
             "engine unreachable.",
    .least_words = 2,
    .most_words = INT_MAX,
    .calls_engine = true,
    .run = send_task,
};
