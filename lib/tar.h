/* tar.h - ustar archives in one exact form, so that a reader can tell if any byte has changed.
 *
 * Every member is a regular file in one folder, with one time. Its header follows from those, its
 * name and its size; its bytes are padded with zeroes to a block; two empty blocks end the archive.
 * A general library would accept many other spellings of the same files. */
#ifndef TP_TAR_H
#define TP_TAR_H

#include "lib/error.h"

#define TAR_BLOCK ((size_t)512)
#define TAR_MOST_NAME 100
#define TAR_MOST_BYTES (((size_t)1 << 33) - 1)

struct tar_member {
    const char *name;
    const char *bytes; /* not followed by a NUL */
    size_t len;
};

struct tar_header {
    char bytes[TAR_BLOCK];
};

/* The names and the size must fit. `seconds` is since the Unix epoch. */
struct tar_header tar_header(const char *folder, const char *name, size_t len, int64_t seconds);

static inline size_t tar_padding(size_t len)
{
    return -len % TAR_BLOCK;
}

struct tar {
    struct tar_member *members;
    size_t count;
    const char *folder;
    int64_t seconds;
};

/* Lists an archive of that form, in scope. Its members borrow `bytes`. */
MUST_USE bool tar_read(const char *bytes, size_t len, struct tar *tar, struct error *err);

#endif
