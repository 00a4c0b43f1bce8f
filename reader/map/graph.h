/* graph.h - a workspace's symbols, and the edges from each to those that it uses. All in scope. */
#ifndef TP_MAP_GRAPH_H
#define TP_MAP_GRAPH_H

#include "lib/json.h"
#include "reader/map/index.h"
#include "reader/map/outline.h"
#include "reader/map/table.h"

/* What shows that a name means this symbol, the surest first. */
enum match { MATCH_FILE, MATCH_IMPORT, MATCH_NAME };

/* Go's files share the names of their folder. In the other languages each is a unit of its own. */
struct unit {
    struct file *file; /* the first */
    struct import *imports;
    size_t import_count;
};

struct import {
    const char *local, *module, *original; /* as in outline.h, but empty for "-" */
    int line;
    struct unit *unit; /* NULL if the module is not in the workspace */
};

struct file {
    const char *path, *folder; /* the folder is empty, or ends in '/' */
    enum language language;
    int lines;
    struct symbol *symbols; /* the first stands for the file's own code, outside any definition */
    size_t symbol_count;
    struct unit own, *unit;
    char *references;           /* its "R" lines */
    const struct file *visitor; /* the last file whose includes led here */
};

struct symbol {
    const char *name, *scope, *kind; /* `scope` is empty, unless it is a member */
    struct file *file;
    int line, end;
    unsigned flags;
    struct symbol *twin;     /* the next with this scope and name in its unit */
    struct symbol *namesake; /* the next that a match by name alone could mean */
    struct symbol *body;     /* of a prototype: its definition */
    struct symbol *next_body;
    struct edge *users, *uses;
    size_t user_count;
    void *mark; /* for whoever answers */
};

struct edge {
    struct symbol *from, *to;
    int line;
    enum match match;
    bool is_call;
    struct edge *next_user, *next_use;
};

/* The symbols that share a language and a name. */
struct namesakes {
    struct symbol *first;
    size_t count;
    size_t unmatched; /* references that were linked to none, since there are too many */
};

struct graph {
    struct file *files;
    size_t file_count, symbol_count, edge_count, guess_count;
    json_t *left_out; /* [{path, reason}] */
    struct table paths, packages, definitions, namesakes;
    struct table *go_modules; /* by folder: what its go.mod names, once that has been read */
};

/* Cuts up the index's outlines. */
struct graph *graph_build(struct index *index);

/* Whether it is shown: a prototype is not, nor is what stands for a file. */
bool symbol_is_real(const struct symbol *symbol);

/* Whether `owner` is its type; or, if it has none, its file or one of its folders. */
bool symbol_is_of(const struct symbol *symbol, const char *owner);

/* "Type.name" or "name". */
const char *symbol_label(const struct symbol *symbol);

struct namesakes *graph_namesakes_of(const struct graph *graph, const struct symbol *symbol);

/* The rest is for the steps of building. A scope is a type's name, OF_TAG or empty. */

const char *symbol_scope(const struct symbol *symbol);

struct symbol *graph_defined(const struct graph *graph, const struct unit *unit, const char *scope,
                             const char *name);

/* Of members if the scope is OF_VALUE. NULL if there are none. */
struct namesakes *graph_namesakes(const struct graph *graph, enum language language,
                                  const char *scope, const char *name);

/* Splits the line at *text into `count` fields, in place, and moves on. Missing ones are empty. */
void graph_take_line(char **text, const char **fields, size_t count);

/* The unit that `module` means in this file; NULL if it is not in the workspace. */
struct unit *module_find(const struct graph *graph, const struct file *file, const char *module);

void graph_link(struct graph *graph);

#endif
