/* buf.h - a growing byte buffer with a ceiling.
 *
 * Passing the ceiling sets `full` and drops that addition and all later ones, so a writer checks
 * once, at the end. The bytes are always followed by a NUL. They are on the heap: call buf_free or
 * buf_finish, after which the buffer is empty and usable. */
#ifndef TP_BUF_H
#define TP_BUF_H

#include "lib/base.h"

struct buf {
    char *data; /* NULL until the first addition */
    size_t len, room, ceiling;
    bool full;
};

#define BUF(most_bytes) ((struct buf){.ceiling = (most_bytes)})

void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);

/* The contents, borrowed until the next change. Never NULL. */
const char *buf_text(const struct buf *buf);

/* Empties the buffer and keeps its memory. */
void buf_clear(struct buf *buf);
void buf_free(struct buf *buf);

/* Moves the contents into scope. */
char *buf_finish(struct buf *buf);

#endif
