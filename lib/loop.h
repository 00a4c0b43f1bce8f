/* loop.h - the process's one event loop. Every callback made from here runs in a scope. */
#ifndef TP_LOOP_H
#define TP_LOOP_H

#include "lib/base.h"

struct event_base;
struct timer;

typedef void loop_fn(void *context);

/* Made on first use. */
struct event_base *loop_base(void);

/* Returns after loop_stop. */
void loop_run(void);
void loop_stop(void);

/* Frees the loop and its signal handlers. Free every timer first. */
void loop_free(void);

void loop_on_signal(int number, loop_fn *fn, void *context);

/* The caller frees a timer, and may do so from its callback. */
struct timer *timer_new(loop_fn *fn, void *context);
void timer_free(struct timer *timer);

/* Each of these replaces whatever was set. */
void timer_after(struct timer *timer, int64_t ms);
void timer_every(struct timer *timer, int64_t ms);
void timer_cancel(struct timer *timer);

/* Fires once, after the callbacks that are already due. */
void timer_soon(struct timer *timer);

#endif
