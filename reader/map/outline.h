/* outline.h - all that the map knows of one file, which depends on no other. It is lines of text:
 *
 *   L lines
 *   D kind line end flags scope name    a definition. They are numbered from 1, in order
 *   I line local module original        an import. `original` is "." for the module itself, and
 *                                       "*" for all its names. A module's parts have '/' between
 *   R from line call qualifier name     the first use of a name in definition `from`, or with 0
 *                                       outside any. For "a.b" the qualifier is "a"
 *   X reason                            instead of the rest: why it is left out
 *
 * Tabs part the fields, and an empty one is "-". */
#ifndef TP_MAP_OUTLINE_H
#define TP_MAP_OUTLINE_H

#include "lib/buf.h"
#include "reader/map/ctags.h"
#include "reader/map/tokens.h"

enum definition_flag {
    IS_MEMBER = 1,    /* of a type, which is its scope */
    IS_PRIVATE = 2,   /* to its file */
    IS_DEFAULT = 4,   /* its module's default export */
    IS_PROTOTYPE = 8, /* C: it is defined elsewhere */
};

/* Qualifiers that are no name. */
#define OF_SELF "@"  /* the type that the user is a member of */
#define OF_VALUE "?" /* something whose type is not known */
#define OF_TAG "#"   /* C: after struct, union or enum */

#define MOST_NAME_BYTES 200

void outline_write(const struct source *source, struct buf *out);

/* The rest is for its steps. */

struct definition {
    const char *kind, *scope; /* no kind: the token defines nothing */
    unsigned flags;
    int end_line;
    int number; /* 0 if it is local to another */
    int first, last;
};

struct outline {
    struct tokens tokens;
    struct definition *definitions; /* one for each token */
    bool *is_import;                /* likewise */
    struct buf *out;
};

void outline_definitions(struct outline *outline, const struct source *source);
void outline_imports(struct outline *outline);
void outline_references(struct outline *outline);

/* Whether the definition has code of its own, in which further names are local. */
bool definition_has_body(const struct definition *definition);

#endif
