/* file.h - whole files. Paths here are the engine's own; for users' paths see workspace.h. */
#ifndef TP_FILE_H
#define TP_FILE_H

#include <sys/types.h>

#include "lib/error.h"

/* Everything left in fd, in scope and followed by a NUL. `name` is for messages.
 * On failure, which includes more than `most` bytes: NULL. */
char *file_read_fd(int fd, const char *name, size_t most, size_t *len, struct error *err);

/* A file's contents through text_decode. On failure: NULL; a missing file is ERR_NOT_FOUND. */
char *file_read_text(const char *path, size_t most, struct error *err);

/* Creates a folder and its parents, for this user only. */
MUST_USE bool file_make_dirs(const char *path, struct error *err);

/* A file being written. Readers see the old contents or all of the new, even after a power cut.
 * After draft_open succeeds, call draft_commit or draft_discard exactly once. */
struct draft {
    int dir, fd;
    char temp[40];
    const char *name; /* borrowed */

    /* How a commit puts the finished file in place: draft_rename, or something that calls it. */
    bool (*place)(struct draft *draft, struct error *err);
    const void *context;
};

#define DRAFT_PREFIX ".tadpole-draft-"

/* Takes ownership of `dir`, the descriptor of the file's folder, even on failure. */
MUST_USE bool draft_open(struct draft *draft, int dir, const char *name, mode_t mode,
                         struct error *err);
MUST_USE bool draft_write(struct draft *draft, const void *bytes, size_t len, struct error *err);
MUST_USE bool draft_copy(struct draft *draft, int fd, struct error *err); /* all that is left */
MUST_USE bool draft_rename(struct draft *draft, struct error *err);
MUST_USE bool draft_commit(struct draft *draft, struct error *err);
void draft_discard(struct draft *draft);

/* Writes bytes, then commits; or discards the draft if that fails. */
MUST_USE bool draft_finish(struct draft *draft, const void *bytes, size_t len, struct error *err);

/* Replaces a file atomically, readable by this user only. */
MUST_USE bool file_write(const char *path, const char *text, struct error *err);

#endif
