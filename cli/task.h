/* task.h - the members of a task that come from flags, for the commands that start a mission. */
#ifndef TP_CLI_TASK_H
#define TP_CLI_TASK_H

#include "cli/command.h"

/* clang-format off */
#define TASK_CAP_FLAGS                                                                             \
    {"budget", "USD", "The most that the whole mission may cost."},                                \
    {"tokens", "N", "The most tokens that it may use."},                                           \
    {"seconds", "N", "The longest that it may take, waiting included."}
/* clang-format on */

/* In scope. On failure: NULL, and err says which flag is wrong. */
json_t *task_from_flags(const struct args *args, struct error *err);

/* Parts of that: a flag that is 1 or more, as `field`; and --budget. */
MUST_USE bool task_take_count(const struct args *args, const char *flag, json_t *task,
                              const char *field, struct error *err);
MUST_USE bool task_take_budget(const struct args *args, json_t *task, struct error *err);

/* The steps in a file of JSON: a list, or an object with one as `steps`. On failure: NULL. */
json_t *task_read_plan(const char *name, struct error *err);

#endif
