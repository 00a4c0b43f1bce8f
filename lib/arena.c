#include "lib/arena.h"

#include <jansson.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer every allocation gets a block of its own, so overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
#define FIRST_BLOCK 0
#define LARGEST_BLOCK 0
#else
#define FIRST_BLOCK (2 * KIB)
#define LARGEST_BLOCK (32 * KIB)
#endif

#define SIZES 5

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static _Thread_local struct arena *innermost;
static _Thread_local size_t freed;

/* Scopes open and close all the time, so each thread keeps the last block of each usual size. */
static _Thread_local struct arena_block *spare[SIZES];

/* A thread that has kept any gives this key a value, so that its end frees them. */
static pthread_key_t thread_end;
static _Thread_local bool has_kept;

static void free_spares(UNUSED void *value)
{
    for (size_t i = 0; i < SIZES; i++) {
        free(spare[i]);
        spare[i] = NULL;
    }
    has_kept = false;
}

static bool may_keep(void)
{
    has_kept = has_kept || pthread_setspecific(thread_end, spare) == 0;
    return has_kept;
}

static struct arena_block **spare_of_size(size_t size)
{
    for (size_t i = 0; i < SIZES; i++)
        if (FIRST_BLOCK > 0 && size == (size_t)FIRST_BLOCK << i)
            return &spare[i];
    return NULL;
}

__attribute__((noinline)) static struct arena_block *add_block(struct arena *arena, size_t need)
{
    struct arena_block *head = arena->blocks;
    size_t usual = (size_t)min64(head ? (int64_t)head->size * 2 : (int64_t)FIRST_BLOCK,
                                 (int64_t)LARGEST_BLOCK);
    size_t size = need > usual ? need : usual;
    struct arena_block **kept = spare_of_size(size);
    struct arena_block *block = kept && *kept ? *kept : must(malloc(sizeof *block + size));

    if (kept)
        *kept = NULL;

    /* An outsized block goes second, so that the room left in the first is not wasted. */
    struct arena_block **at = head && need > usual ? &head->next : &arena->blocks;
    *block = (struct arena_block){.next = *at, .size = size};
    *at = block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    const size_t align = alignof(max_align_t);
    struct arena_block *block = arena->blocks;

    if (size > SIZE_MAX / 4)
        fatal("allocation of %zu bytes", size);
    if (!block || block->used + size > block->size)
        block = add_block(arena, size);

    void *memory = block->bytes + block->used;
    block->used += (size + align - 1) / align * align;
    return memory;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(arena_alloc(arena, size), text, size);
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        struct arena_block **kept = spare_of_size(block->size);

        arena->blocks = block->next;
        if (kept && !*kept && may_keep()) {
            *kept = block;
        } else {
            freed += block->size;
            free(block);
        }
    }
}

size_t arena_take_freed(void)
{
    size_t bytes = freed;

    freed = 0;
    return bytes;
}

void scope_enter(struct arena *arena)
{
    arena->outer = innermost;
    innermost = arena;
}

void scope_leave(struct arena *arena)
{
    if (innermost != arena)
        fatal("scopes left out of order");
    innermost = arena->outer;
}

void scope_close(struct arena *arena)
{
    scope_leave(arena);
    arena_free(arena);
}

void *scope_alloc_raw(size_t size)
{
    if (!innermost)
        fatal("allocation outside any scope");
    return arena_alloc(innermost, size);
}

void *scope_alloc(size_t size)
{
    return memset(scope_alloc_raw(size), 0, size);
}

static void scope_keeps(UNUSED void *memory)
{
}

__attribute__((constructor)) static void set_up(void)
{
    if (pthread_key_create(&thread_end, free_spares) != 0)
        fatal("cannot make a key for threads");
    json_set_alloc_funcs(scope_alloc_raw, scope_keeps);
}
