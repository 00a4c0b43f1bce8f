/* retry.c - tadpole retry: runs again what a mission's plan, procedure or batch left undone. */
#include "cli/launch.h"
#include "cli/task.h"
#include "lib/text.h"

static int retry(const struct args *args)
{
    struct client client;
    struct error err;
    const json_t *caps = task_from_flags(args, &err);

    if (!caps)
        return command_misused(args->command, "%s", err.detail);
    if (text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);
    return launch(args, &client, strf("/v1/missions/%s/retry", text_url_encode(args->words[0], "")),
                  caps);
}

const struct command command_retry = {
    .name = "retry",
    .words = "ID",
    .summary = "Run again the steps or files of a mission that did not complete.",
    .flags = FLAGS(TASK_CAP_FLAGS, LAUNCH_FLAGS),
    .notes = "An ended mission is taken up by a new one, with these caps or fresh ones of the\n"
             "same size. " LAUNCH_NOTES,
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = retry,
};
