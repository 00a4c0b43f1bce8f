/* actions.h - the tools that a worker carries out. lib/tools.h declares them.
 *
 * An action runs on a pool thread, in a scope, with checked arguments, and may block. It returns
 * text for the model, or NULL with err telling the model what went wrong. */
#ifndef TP_ACTIONS_H
#define TP_ACTIONS_H

#include "lib/tools.h"

/* The most that one result may show. */
#define MOST_RESULT_BYTES (24 * KIB)

typedef const char *action_fn(const char *cluster, const json_t *arguments, struct error *err);

action_fn action_read_file, action_write_file, action_delete_file, action_list_files,
    action_grep_search;

/* NULL for a tool that the keeper carries out. */
action_fn *action_for(const struct tool *tool);

#endif
