/* ctags.h - has Universal Ctags find what files define.
 *
 * It gets copies under plain names, so it sees the very text that is split into tokens, and no
 * file's name or options file in the workspace can steer it. */
#ifndef TP_MAP_CTAGS_H
#define TP_MAP_CTAGS_H

#include "lib/error.h"

struct tag {
    const char *name, *kind;
    const char *scope_kind, *scope; /* what it is defined in; or empty */
    int line, end;                  /* `end` may be 0 */
    bool is_static;
};

struct source {
    const char *path, *text;

    /* Filled in by ctags_read, in scope. */
    struct tag *tags;
    size_t tag_count;
    bool failed;
};

/* The program to run. On failure: NULL, and err says how to install it. */
const char *ctags_find(struct error *err);

/* A file that makes it crash or hang has `failed`, and spoils no other. */
MUST_USE bool ctags_read(const char *program, struct source *sources, size_t count,
                         struct error *err);

#endif
