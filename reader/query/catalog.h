/* catalog.h - the table files in and below the working folder, and the names that SQL knows them
 * by.
 *
 * A file goes by its name without the extension, in lower case and with _ for whatever is no letter
 * or digit; by its whole path, treated so, if that name is shared. A workbook's sheet adds its own.
 * Symbolic links are not followed, and only a file that was found here is ever opened. */
#ifndef TP_CATALOG_H
#define TP_CATALOG_H

#include "reader/query/table.h"

struct table_file {
    const char *path, *name;
    bool on_request; /* a .txt file is a table only for whoever names it */
    struct sheet *sheets;
};

/* In scope. */
struct catalog {
    struct table_file *files; /* sorted by path */
    size_t count;
    bool is_partial;  /* there were too many */
    const char *only; /* the file or folder that the caller named, or NULL */
    struct table_options options;
};

MUST_USE bool catalog_open(struct catalog *catalog, const char *only, struct error *err);

/* Whether the file is among those that the caller asked about. */
bool catalog_covers(const struct catalog *catalog, const struct table_file *file);

/* The file's sheets that are not empty, in scope. On failure: NULL, and err names the file. */
struct sheet *catalog_read(const struct table_file *file, struct error *err);

/* Those that it has read, as one line of JSON (see lib/handled.h); in scope. */
const char *catalog_files_read(void);

/* One of those `sheets` as a table. On failure: NULL. */
struct table *catalog_table(const struct catalog *catalog, const struct table_file *file,
                            const struct sheet *sheets, const struct sheet *sheet,
                            struct error *err);

/* The table that a statement means by `name`, which may also be a path, or a sheet of the file that
 * the caller named. On failure: NULL, with ERR_NOT_FOUND if there is none. */
struct table *catalog_find(struct catalog *catalog, const char *name, struct error *err);

#endif
