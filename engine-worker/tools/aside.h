/* aside.h - one piece of blocking work, on a thread of its own, for something on the loop. */
#ifndef TP_ASIDE_H
#define TP_ASIDE_H

#include <stdatomic.h>

#include "lib/json.h"

struct aside;

/* Runs on the thread, in a scope. It should give up soon after `stopped` is set. Never NULL. */
typedef json_t *aside_fn(const json_t *input, const atomic_bool *stopped);

/* Called once, from the loop, in a scope. The aside is gone by then. */
typedef void aside_done_fn(void *context, json_t *result);

/* Copies the input. On failure: NULL. */
struct aside *aside_start(aside_fn *work, const json_t *input, aside_done_fn *on_done,
                          void *context, struct error *err);

/* Sets `stopped`, without waiting. on_done is not called. Accepts NULL. */
void aside_cancel(struct aside *aside);

/* At exit, once nothing holds one: waits for the threads that are left. */
void asides_free(void);

#endif
