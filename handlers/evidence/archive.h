/* archive.h - writes a tar archive (lib/tar.h) to a file with no name, so a large one costs no
 * memory and a crash leaves nothing behind.
 *
 * Errors stick: after the first, writing does nothing, until archive_check reports it. */
#ifndef TP_EVIDENCE_ARCHIVE_H
#define TP_EVIDENCE_ARCHIVE_H

#include "lib/json.h"
#include "lib/tar.h"

struct archive {
    int fd;
    const char *folder; /* borrowed */
    int64_t seconds;
    size_t start, end; /* of the member being written, from its header */
    json_t *members;   /* those that are finished: [{name, bytes, sha256}] */
    void *view;
    size_t view_len;
    bool failed;
    struct error err;
};

/* Members are ended in the scope that opened it. Call archive_close even if it could not open. */
void archive_open(struct archive *archive, const char *folder, int64_t seconds);
void archive_close(struct archive *archive);
MUST_USE bool archive_check(const struct archive *archive, struct error *err);

/* Add to the next member. archive_copy takes `len` bytes from the file's start, or what there is.
 */
void archive_write(struct archive *archive, const void *bytes, size_t len);
void archive_write_line(struct archive *archive, const json_t *value);
void archive_copy(struct archive *archive, int fd, size_t len);

/* Ends that member. If `sha256` is given and is not its hash, takes it back and returns false. */
bool archive_end_member(struct archive *archive, const char *name, const char *sha256);

void archive_add_text(struct archive *archive, const char *name, const char *text);

/* The finished members, in scope. Their bytes last until archive_close. Call it once.
 * After an error: NULL. */
const struct tar_member *archive_view(struct archive *archive);

/* Ends the archive and hands over its descriptor, at its start. After an error: -1. */
MUST_USE int archive_finish(struct archive *archive, int64_t *size);

#endif
