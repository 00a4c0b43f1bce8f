/* walk.h - lists the code below the working folder, following no link.
 *
 * It leaves out what is hidden, what a .gitignore names, and folders of installed or built things.
 */
#ifndef TP_MAP_WALK_H
#define TP_MAP_WALK_H

#include "lib/base.h"

#define MOST_MAPPED_FILES 50000
#define MOST_MAPPED_MIB 128
#define MOST_SOURCE_MIB 2

struct listed {
    const char *path;
    const char *stamp; /* differs once the file has changed. NULL if it only just did */
    size_t size;
};

struct listing {
    struct listed *files; /* in order of their paths' parts */
    size_t count, bytes;
    bool is_cut; /* at one of the limits */
};

/* In scope. */
struct listing walk_code(void);

#endif
