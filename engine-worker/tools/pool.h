/* pool.h - threads that run actions, so that the disk never holds up the event loop. */
#ifndef TP_POOL_H
#define TP_POOL_H

#include "engine-worker/tools/actions.h"

/* Called on the loop, in a scope, with the tool_result; or with NULL if the action changed nothing
 * because may_act said no. A record with a `warrant` is no result: see actions.h. */
typedef void pool_done_fn(void *owner, int64_t call, json_t *record);

/* may_act is asked on the action's thread, before it begins and before it changes a file. */
MUST_USE bool pool_init(bool (*may_act)(void), pool_done_fn *on_done, struct error *err);

/* Waits for the actions that have begun. */
void pool_free(void);

/* Copies its arguments. */
void pool_submit(void *owner, int64_t call, const struct tool *tool, const char *cluster,
                 const json_t *arguments);

/* The owner's actions change no more files, and it hears of none of them again. */
void pool_disown(const void *owner);

#endif
