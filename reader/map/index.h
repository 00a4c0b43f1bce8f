/* index.h - the outlines of a workspace's files, kept between questions.
 *
 * A file is read again only if its stamp differs, and parsed again only if its bytes do. The index
 * is rewritten in place, under a lock, and begins with the hash of the rest: one that is torn, or
 * of another version, counts as empty. */
#ifndef TP_MAP_INDEX_H
#define TP_MAP_INDEX_H

#include "lib/error.h"

struct indexed {
    const char *path, *stamp, *hash;
    char *outline; /* see outline.h */
};

struct index {
    struct indexed *files;
    size_t count, parsed;
    const char *version; /* differs once any file does */
    bool is_cut;
};

/* Brings the index in `fd` up to date with the working folder, and reads it into scope. If `fd`
 * cannot be written, nothing is kept. */
MUST_USE bool index_refresh(int fd, struct index *index, struct error *err);

#endif
