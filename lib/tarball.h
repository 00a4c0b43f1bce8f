/* tarball.h - a gzipped tar archive, written or read as a stream, so it may be a pipe and of any
 * size. GNU tar reads it.
 *
 * Its last member holds the SHA-256 of everything before, so damage shows even if the archive has
 * been decompressed on the way. Until tarball_next has reached the end, nothing read is vouched
 * for. Paths are bytes, not text. These calls block. */
#ifndef TP_TARBALL_H
#define TP_TARBALL_H

#include <limits.h>

#include "lib/error.h"

enum member_type {
    MEMBER_END = 0,
    MEMBER_FILE = '0',
    MEMBER_LINK = '2',
    MEMBER_FOLDER = '5',
};

struct member {
    enum member_type type;
    char path[PATH_MAX], target[PATH_MAX]; /* the second is a link's */
    unsigned mode;
    int64_t seconds, size;
};

struct tarball;

/* Both borrow fd, and `name` for messages. Free with tarball_close. On failure: NULL. */
struct tarball *tarball_create(int fd, const char *name, struct error *err);
struct tarball *tarball_open(int fd, const char *name, struct error *err);
void tarball_close(struct tarball *ball);

/* Starts a member. Whatever the one before still lacks of its size is filled with zeroes. */
MUST_USE bool tarball_add(struct tarball *ball, const struct member *member, struct error *err);

MUST_USE bool tarball_add_text(struct tarball *ball, const char *path, const char *text,
                               struct error *err);

/* Adds a file's bytes from its start, up to the member's size. Sets *whole unless it ended early.
 */
MUST_USE bool tarball_copy_from(struct tarball *ball, int fd, bool *whole, struct error *err);

/* Ends the archive and hands all of it to the descriptor, unsynced. */
MUST_USE bool tarball_finish(struct tarball *ball, struct error *err);

/* Passes over the rest of one member, to the next. Its path is relative, with no empty, "." or ".."
 * part. MEMBER_END means that the whole archive was as written. Damage is ERR_INVALID. */
MUST_USE bool tarball_next(struct tarball *ball, struct member *member, struct error *err);

/* The member as text, in scope. On failure, which includes more than `most` bytes: NULL. */
char *tarball_read_text(struct tarball *ball, size_t most, struct error *err);

/* Writes the member to fd. `path` is for messages. */
MUST_USE bool tarball_copy_to(struct tarball *ball, int fd, const char *path, struct error *err);

#endif
