/* arena.h - memory that is freed all at once.
 *
 * Each thread has a stack of scopes. Every JSON value, and every string that a function here says
 * is "in scope", belongs to the innermost one and dies with it. So a request handler or an event
 * callback opens a SCOPE and frees nothing. Two rules follow:
 *
 *   1. What must outlive the scope is copied out, as text, to an arena or the heap.
 *   2. A JSON value is changed only in the scope that made it. */
#ifndef TP_ARENA_H
#define TP_ARENA_H

#include "lib/base.h"

/* All zeroes is an empty arena. */
struct arena {
    struct arena_block *blocks;
    struct arena *outer; /* while it is a scope: the one to return to */
};

/* Uninitialised memory that lives until arena_free. Never NULL. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* A copy of text; NULL for NULL. */
char *arena_strdup(struct arena *arena, const char *text);

/* Frees everything. The arena is empty and usable afterwards. */
void arena_free(struct arena *arena);

/* How many bytes this thread's arenas have freed since it last asked. */
size_t arena_take_freed(void);

/* Makes an arena the innermost scope, and undoes that. Leaving frees nothing. */
void scope_enter(struct arena *arena);
void scope_leave(struct arena *arena);

/* Leaves and frees. */
void scope_close(struct arena *arena);

/* Memory in the innermost scope: uninitialised, and zeroed. */
void *scope_alloc_raw(size_t size) __attribute__((returns_nonnull));
void *scope_alloc(size_t size) __attribute__((returns_nonnull));

/* Opens a scope that closes at the end of the enclosing block. */
#define SCOPE                                                                                      \
    __attribute__((cleanup(scope_close))) struct arena block_scope = {0};                          \
    scope_enter(&block_scope)

#endif
