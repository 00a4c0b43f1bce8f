/* actions.h - the tools that a worker carries out on its threads.
 *
 * An action runs on a pool thread, in a scope, with checked arguments, and may block. If it
 * fails its output has no text, and err tells the model what went wrong. */
#ifndef TP_ACTIONS_H
#define TP_ACTIONS_H

#include "lib/tools.h"

/* The most that one result may show. */
#define MOST_RESULT_BYTES (24 * KIB)

/* In scope. */
struct output {
    const char *text;
    const json_t *image; /* see lib/image.h; or NULL */
    const json_t *files; /* that it handled; see lib/handled.h. Or NULL */
    bool partial;        /* it stopped early, so another try may give more */
    bool cached;
    /* Instead of text: for the act (see act.h) that must finish the call with tadpole-reader. The
     * worker makes it itself, since the call was already let through. */
    const json_t *warrant;
};

typedef struct output action_fn(const char *cluster, const json_t *arguments, struct error *err);

action_fn action_read_file, action_write_file, action_delete_file, action_list_files,
    action_grep_search, action_read_codebase_file;

/* NULL unless its place is TOOL_IN_WORKER. */
action_fn *action_for(const struct tool *tool);

#endif
