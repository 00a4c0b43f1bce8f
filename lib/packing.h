/* packing.h - puts a folder that is in use into a tarball, and takes members out again.
 *
 * Agents write in the deeper folders, so no link there is ever followed, either way. */
#ifndef TP_PACKING_H
#define TP_PACKING_H

#include <sys/stat.h>

#include "lib/json.h"
#include "lib/tarball.h"

/* So deep, a link is the operator's way to keep something on another disk, and is followed. */
#define PACKING_OWN_LEVELS 2

struct packing {
    struct tarball *ball;

    /* `depth` is 1 for what is in the folder itself. */
    bool (*wanted)(const struct packing *packing, const char *name, const struct stat *about,
                   int depth);
    const void *context;

    /* What it found. The sentences tell of the first few that are missing or may be torn. */
    int64_t files, bytes, flawed;
    char flaws[10][256];
};

/* Packs the working directory. What vanishes meanwhile is left out. What cannot be read is a flaw,
 * or at the top level a failure. */
MUST_USE bool packing_run(struct packing *packing, struct error *err);

/* Makes the member at hand as `path` beneath the folder `root`, which is borrowed. The path's own
 * folders must be there, and it must not. */
MUST_USE bool packing_extract(struct tarball *ball, const struct member *member, int root,
                              const char *path, struct error *err);

/* Removes a file or a folder, if it is there, with all that it holds. Follows no link. */
MUST_USE bool packing_remove(const char *path, struct error *err);

#endif
