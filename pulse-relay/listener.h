/* listener.h - accepts connections, and rests instead of spinning when it cannot. */
#ifndef TP_LISTENER_H
#define TP_LISTENER_H

#include "lib/base.h"

struct listener;

/* Takes ownership of the descriptor, which does not block. */
typedef void listener_fn(int fd);

/* Listens on a Unix socket, or exits. Connections queue until listener_resume, or for `wait_ms`. */
struct listener *listener_open(const char *path, int64_t wait_ms, listener_fn *fn);
void listener_resume(struct listener *listener);

/* Accepts NULL. */
void listener_free(struct listener *listener);

#endif
