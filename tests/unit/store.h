/* store.h - a new database, in a folder that becomes the working one. */
#ifndef TP_UNIT_STORE_H
#define TP_UNIT_STORE_H

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/layout.h"
#include "sql/migrate.h"

static char unit_store_folder[] = "/tmp/tadpole-unit-XXXXXX";

/* On failure: NULL. */
static inline struct db *unit_store_open(void)
{
    struct error failure;

    if (!mkdtemp(unit_store_folder) || chdir(unit_store_folder) != 0 ||
        mkdir(LAYOUT_RUN, 0700) != 0)
        return NULL;

    struct db *opened = db_open(true, &failure);
    return opened && db_migrate(opened, &failure) ? opened : NULL;
}

/* Close any other connection first. False if something is left behind. */
static inline bool unit_store_close(struct db *opened)
{
    db_close(opened);
    return !unlink(LAYOUT_DATABASE) && !unlink(LAYOUT_WRITE_LOCK) && !rmdir(LAYOUT_RUN) &&
           !rmdir(unit_store_folder);
}

#endif
