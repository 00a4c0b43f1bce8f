/* directive.h - IDENTITY.md and LONG_TERM_MEMORY.md, which people also edit in the data folder.
 *
 * A write keeps the file's line ends, byte order mark and permissions, follows a symbolic link, and
 * never replaces an edit that came after the read. */
#ifndef TP_DIRECTIVE_H
#define TP_DIRECTIVE_H

#include "lib/error.h"

#define MOST_DIRECTIVE_FILE MIB
#define MOST_DIRECTIVE_TEXT (64 * KIB) /* of it, in a prompt */

/* A file as it was read, and how it had been saved. In scope, but it borrows the path. */
struct directive {
    const char *path, *text, *stamp;
    bool crlf, bom;
};

/* Changes whenever the file does. In scope. */
const char *directive_stamp(const char *path);

/* A missing file is empty. */
MUST_USE bool directive_read(struct directive *saved, const char *path, struct error *err);

/* Whether directive_write would take this text, unless the disk fails. */
MUST_USE bool directive_check(const struct directive *saved, const char *text, struct error *err);

/* `text` has LF line ends. On failure the file is as it was. */
MUST_USE bool directive_write(const struct directive *saved, const char *text, struct error *err);

#endif
