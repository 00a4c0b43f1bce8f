/* fork.c - tadpole fork: takes an ended mission up again at a turn, perhaps with changes. */
#include "cli/launch.h"
#include "cli/task.h"
#include "lib/file.h"
#include "lib/text.h"

#define MOST_PROMPT_BYTES MIB

static bool take_numbers(const struct args *args, json_t *body, struct error *err)
{
    return task_take_count(args, "turn", body, "turn", err) &&
           task_take_count(args, "run", body, "run_id", err) &&
           task_take_count(args, "max-turns", body, "max_turns", err);
}

static bool take_texts(const struct args *args, json_t *body, struct error *err)
{
    static const char *const fields[][2] = {{"step", "step"},
                                            {"provider", "provider"},
                                            {"model", "model_id"},
                                            {"prompt", "system_prompt"},
                                            {"instruction", "instruction"},
                                            {"name", "name"}};

    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *text = json_str(args->flags, fields[i][0]);

        if (text && text_blank(text))
            return fail(err, ERR_INVALID, "--%s is empty.", fields[i][0]);
        if (text)
            PUT(body, fields[i][1], text);
    }
    return true;
}

static bool take_prompt_file(const struct args *args, json_t *body, struct error *err)
{
    const char *name = json_str(args->flags, "prompt-file");

    if (!name)
        return true;
    if (json_get(body, "system_prompt"))
        return fail(err, ERR_INVALID, "Give either --prompt or --prompt-file, not both.");

    const char *text = file_read_text(name, MOST_PROMPT_BYTES, err);
    if (!text)
        return false;
    PUT(body, "system_prompt", text_trim(text));
    return !text_blank(text) || fail(err, ERR_INVALID, "%s is empty.", name);
}

static int fork_mission(const struct args *args)
{
    struct client client;
    struct error err;
    json_t *body = task_from_flags(args, &err);

    if (!body || !take_numbers(args, body, &err) || !take_texts(args, body, &err) ||
        !take_prompt_file(args, body, &err))
        return command_misused(args->command, "%s", err.detail);
    if (text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);
    return launch(args, &client, strf("/v1/missions/%s/fork", text_url_encode(args->words[0], "")),
                  body);
}

const struct command command_fork = {
    .name = "fork",
    .words = "ID",
    .summary = "Take an ended mission up again at a turn, as a new mission.",
    .flags = FLAGS({"turn", "N", "The first turn to take again. Otherwise the run's last."},
                   {"run", "ID", "Whose turn, as \"tadpole replay\" shows. Otherwise the first."},
                   {"step", "ID", "Instead of --run: a step of its plan, or a file of its batch."},
                   {"model", "NAME", "The model that this run goes on with."},
                   {"provider", "ID", "Where that model is."},
                   {"slot", "N", "Which of the run's slots it goes on with."},
                   {"prompt", "TEXT", "In place of the agent's own prompt."},
                   {"prompt-file", "FILE", "The same, from a file."},
                   {"instruction", "TEXT", "What you tell the agent just before that turn."},
                   {"max-turns", "N", "The most replies, inherited ones included."},
                   {"name", "TEXT", "What lists call the fork."}, TASK_CAP_FLAGS, LAUNCH_FLAGS),
    .notes = "Earlier work is inherited: it is not paid for or done again. The workspace is not\n"
             "rewound. " LAUNCH_NOTES,
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = fork_mission,
};
