/* send.c - tadpole send: gives an agent a task, follows the mission, and prints its result. */
#include <limits.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/attach.h"
#include "cli/expect.h"
#include "cli/launch.h"
#include "cli/task.h"
#include "cli/term.h"
#include "lib/buf.h"
#include "lib/file.h"
#include "lib/text.h"

#define MOST_MESSAGE (2 * MIB)

static char *join(const char *const *words, int count)
{
    struct buf joined = BUF(16 * MIB);

    for (int i = 0; i < count; i++)
        buf_printf(&joined, "%s%s", i ? " " : "", words[i]);
    return buf_finish(&joined);
}

/* The ids of the agents or workflows that `who` could mean. An exact id leaves no doubt. */
static json_t *ids_of(const json_t *all, const char *who)
{
    json_t *ids = json_array();

    EACH (one, all) {
        const char *id = json_str(one, "id");
        if (text_is(id, who))
            return ROW(id);
        if (term_same_name(json_str(one, "name"), who) || term_same_name(id, who))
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
        const json_t *ids = ids_of(agents, who);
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

/* A saved workflow, by its id or its name. */
static bool take_workflow(const struct client *client, const char *which, json_t *task,
                          struct error *err)
{
    const json_t *reply = client_get(client, "/v1/continuity/workflows", err);
    const json_t *ids = ids_of(json_get(reply, "workflows"), which);

    if (!reply)
        return false;
    if (json_array_size(ids) == 0)
        return fail(err, ERR_NOT_FOUND, "No saved workflow has the id or name \"%s\".",
                    text_clip(which, 80));
    if (json_array_size(ids) > 1)
        return fail(err, ERR_CONFLICT, "Several workflows are called \"%s\". Give an id: %s.",
                    which, json_join(ids, ", "));
    PUT(task, "workflow_id", json_array_get(ids, 0));
    return true;
}

static int send_task(const struct args *args)
{
    const char *plan = json_str(args->flags, "plan");
    const char *workflow = json_str(args->flags, "workflow");
    struct client client;
    struct error err;
    int used = 0;

    json_t *task = task_from_flags(args, &err);
    if (!task)
        return command_misused(args->command, "%s", err.detail);
    if (plan) {
        json_t *steps = task_read_plan(plan, &err);
        if (!steps)
            return command_failed(&err, EX_NOINPUT);
        PUT(task, "steps", steps);
    }

    int status = expect_from_flags(args, task);
    if (status != EX_OK)
        return status;

    const char *agent =
        client_find(args, &client, &err) ? find_agent(&client, args, &used, &err) : NULL;
    if (!agent || (workflow && !take_workflow(&client, workflow, task, &err)))
        return command_failed(&err, EXIT_REFUSED);

    const char *message = read_message(args->words + used, args->count - used, &err);
    if (!message)
        return command_misused(args->command, "%s", err.detail);
    PUT(task, "message", message);

    status = attach_files(&client, agent, json_get(args->flags, "attach"), task);
    if (status != EX_OK)
        return status;
    return launch(args, &client, strf("/v1/agents/%s/tasks", text_url_encode(agent, "")), task);
}

const struct command command_send = {
    .name = "send",
    .words = "AGENT MESSAGE...",
    .summary = "Give an agent a task, watch the swarm work, and print the result.",
    .flags =
        FLAGS({"cluster", "ID", "The cluster whose workspace the mission uses."},
              {"attach", "FILE", "Upload this file and give it with the task. May be repeated.",
               .repeats = true},
              {"slot", "N", "The agent's model slot to start with, if not the active one."},
              {"mode", "MODE", "auto, the default; direct; or plan."},
              {"review", NULL, "A plan that the agent makes waits for your approval."},
              {"analysis", NULL, "Agent 99 then writes a debrief, and draws lessons."},
              {"cite", NULL, "Have facts supported with quotes, which are checked."},
              {"plan", "FILE", "Run the steps in this JSON file."},
              {"workflow", "NAME", "Run a saved workflow."},
              {"procedure", "NAME", "Follow this file of workflows/, or none."},
              {"batch", "PATTERN", "Do the task for each matching file in the workspace."},
              {"columns", "A,B", "What to find in each of those files."},
              {"width", "N", "How many of them at once; otherwise 8."}, EXPECT_FLAGS,
              TASK_CAP_FLAGS, LAUNCH_FLAGS),
    .notes = "AGENT is an id or a name. A MESSAGE of - is read from standard input.\n" LAUNCH_NOTES,
    .least_words = 2,
    .most_words = INT_MAX,
    .calls_engine = true,
    .run = send_task,
};
