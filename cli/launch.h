/* launch.h - starts a mission, follows it, and prints how it ended. */
#ifndef TP_LAUNCH_H
#define TP_LAUNCH_H

#include "cli/client.h"

/* clang-format off */
#define LAUNCH_FLAGS                                                                               \
    {"json", NULL, "Print the mission as JSON instead of its result."},                            \
    {"csv", NULL, "Print a row for each file of its batch, or step of its plan, instead."},        \
    {"quiet", NULL, "Show no progress and no totals."},                                            \
    {"detach", NULL, "Print the mission's id and do not wait."}

#define LAUNCH_NOTES                                                                               \
    "Ctrl-C cancels the mission.\n"                                                                \
    "Exit codes: 0 completed, 1 failed, 2 cancelled, 3 budget exceeded, 4 refused or\n"            \
    "engine unreachable."
/* clang-format on */

/* Posts `body` to a route that answers with a mission_id. Returns the exit code. */
int launch(const struct args *args, const struct client *client, const char *path,
           const json_t *body);

/* Prints a mission's results.csv: its exact bytes, unless to a terminal. */
MUST_USE bool launch_print_table(const struct client *client, const char *id, struct error *err);

#endif
