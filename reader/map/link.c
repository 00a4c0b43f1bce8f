/* link.c - turns each reference into edges: to what its own file defines, else to what the file
 * imports, else to the few symbols of that name. Each costs a bounded number of look-ups, so the
 * time grows as the code does, however many symbols share a name. */
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"
#include "reader/map/graph.h"

#define MOST_GUESSES 6
#define MOST_TWINS 16
#define MOST_STEPS 200 /* through modules that import from others */
#define MOST_INCLUDED 4096

struct reference {
    struct symbol *from;
    const char *qualifier, *name;
    int line;
    bool is_call;
};

/* What a name stands for: symbols, a module, or something from outside the workspace. */
struct meaning {
    struct symbol *symbol;
    struct unit *module;
    const char *module_path; /* as `named_in` would write it */
    const struct file *named_in;
    const struct import *foreign;
};

/* C: what a name means in the file being linked, through its includes. */
struct included {
    const struct file *in;
    struct symbol *symbol;
};

struct linker {
    struct graph *graph;
    struct table included[2]; /* other names, and tags */
    struct file *queue[MOST_INCLUDED];
    int steps;
};

static void add_edge(struct graph *graph, const struct reference *reference, struct symbol *to,
                     enum match match)
{
    struct symbol *from = reference->from;
    struct edge *edge = to->users;

    if (from == to || from->flags & IS_PROTOTYPE)
        return;
    if (match != MATCH_NAME)
        match = from->file == to->file ? MATCH_FILE : MATCH_IMPORT;

    /* A file's references come together, so an edge that is already there is among the latest. */
    for (int i = 0; edge && edge->from != from; i++)
        edge = edge->from->file == from->file && i < MOST_STEPS ? edge->next_user : NULL;
    if (!edge) {
        edge = scope_alloc(sizeof *edge);
        *edge = (struct edge){from,      to,        reference->line, match, reference->is_call,
                              to->users, from->uses};
        to->users = from->uses = edge;
        to->user_count++;
        graph->edge_count++;
        graph->guess_count += match == MATCH_NAME;
    } else if (match < edge->match ||
               (match == edge->match && reference->is_call && !edge->is_call)) {
        graph->guess_count -= edge->match == MATCH_NAME && match != MATCH_NAME;
        edge->match = match;
        edge->line = reference->line;
        edge->is_call = reference->is_call;
    }
}

/* Returns whether any of them is more than a prototype that nothing defines. */
static bool link_twins(struct graph *graph, const struct reference *reference,
                       struct symbol *symbol)
{
    bool found = false;

    for (int i = 0; symbol && i < MOST_TWINS; symbol = symbol->twin, i++) {
        struct symbol *body = symbol->flags & IS_PROTOTYPE ? symbol->body : symbol;

        for (int j = 0; body && j < MOST_TWINS; j++) {
            add_edge(graph, reference, body,
                     symbol->body && symbol->body->next_body ? MATCH_NAME : MATCH_IMPORT);
            body = body == symbol ? NULL : body->next_body;
            found = true;
        }
    }
    return found;
}

/* With a `hint`, only to symbols that have it as their scope, or in their path. */
static void guess(struct graph *graph, const struct reference *reference, const char *scope,
                  const char *name, const char *hint)
{
    struct namesakes *all = graph_namesakes(graph, reference->from->file->language, scope, name);

    if (!all)
        return;
    if (all->count > (hint ? MOST_STEPS : MOST_GUESSES)) {
        all->unmatched++;
        return;
    }
    for (struct symbol *symbol = all->first; symbol; symbol = symbol->namesake)
        if (!hint || symbol_is_of(symbol, hint))
            add_edge(graph, reference, symbol, MATCH_NAME);
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static struct meaning module_meaning(const struct linker *linker, const struct file *file,
                                     const char *path)
{
    return (struct meaning){NULL, module_find(linker->graph, file, path), path, file};
}

static bool is_known(struct meaning meaning)
{
    return meaning.symbol || meaning.module || meaning.foreign;
}

static bool has_submodules(const struct file *file)
{
    return file->language == LANG_PYTHON || file->language == LANG_RUST;
}

/* What `name` means in a unit, whose imports are those of `own`. */
static struct meaning look_up(struct linker *linker, const struct unit *unit,
                              const struct unit *own, const char *name)
{
    struct meaning found = {graph_defined(linker->graph, unit, "", name)};
    const struct import *end = own->imports + own->import_count;

    if (found.symbol || linker->steps++ > MOST_STEPS)
        return found;
    for (const struct import *import = own->imports; import < end; import++) {
        if (*import->local != *name || !text_is(import->local, name))
            continue;
        if (text_is(import->original, "."))
            found = (struct meaning){NULL, import->unit, import->module, own->file};
        else if (import->unit && (import->unit != own || !text_is(import->original, name)))
            found = look_up(linker, import->unit, import->unit, import->original);
        if (!is_known(found) && has_submodules(own->file))
            found =
                module_meaning(linker, own->file, strf("%s/%s", import->module, import->original));
        return is_known(found) ? found : (struct meaning){.foreign = import};
    }
    for (const struct import *import = own->imports; import < end && !is_known(found); import++)
        if (*import->original == '*' && import->unit && import->unit != unit)
            found = look_up(linker, import->unit, import->unit, name);
    return found;
}

static struct meaning in_file(struct linker *linker, const struct file *file, const char *name)
{
    linker->steps = 0;
    return look_up(linker, file->unit, &file->own, name);
}

static struct meaning in_module(struct linker *linker, struct meaning outer, const char *name)
{
    static const struct unit no_imports;

    linker->steps = 0;

    bool is_package = outer.module->file->language == LANG_GO;
    struct meaning found =
        look_up(linker, outer.module, is_package ? &no_imports : outer.module, name);
    return is_known(found) || !has_submodules(outer.named_in)
               ? found
               : module_meaning(linker, outer.named_in, strf("%s/%s", outer.module_path, name));
}

/* What "a/b/c" means: a.b.c, or a::b::c. */
static struct meaning of_path(struct linker *linker, const struct file *file, const char *path)
{
    char *rest = strf("%s", path);
    struct meaning found = in_file(linker, file, strsep(&rest, "/"));

    if (!is_known(found) && file->language == LANG_RUST)
        found = module_meaning(linker, file, text_copy(path, strcspn(path, "/")));
    if (!is_known(found) && rest && file->language == LANG_PYTHON)
        return in_file(linker, file, last_part(path)); /* import a.b.c */
    while (rest && found.module)
        found = in_module(linker, found, strsep(&rest, "/"));
    return rest && !found.foreign ? (struct meaning){0} : found;
}

static bool is_own_crate(const char *module)
{
    return !*module || text_is(module, "crate") || text_is(module, "super") ||
           text_is(module, "self");
}

static void link_meaning(struct graph *graph, const struct reference *reference,
                         struct meaning meaning)
{
    const struct import *import = meaning.foreign;

    if (meaning.symbol)
        (void)link_twins(graph, reference, meaning.symbol);
    else if (import && !text_is(import->original, "."))
        guess(graph, reference, "", import->original,
              import->unit || is_own_crate(import->module) ? NULL : last_part(import->module));
}

static void link_member(struct linker *linker, const struct reference *reference)
{
    struct graph *graph = linker->graph;
    const struct symbol *from = reference->from;
    const char *qualifier = reference->qualifier, *name = reference->name;
    bool is_self = text_is(qualifier, OF_SELF);
    struct meaning outer = is_self || text_is(qualifier, OF_VALUE)
                               ? (struct meaning){0}
                               : of_path(linker, from->file, qualifier);
    const struct symbol *type = is_self ? from : outer.symbol;

    if (type &&
        link_twins(graph, reference,
                   graph_defined(graph, type->file->unit,
                                 is_self ? text_or(from->scope, from->name) : type->name, name)))
        return;
    if (outer.module) {
        link_meaning(graph, reference, in_module(linker, outer, name));
    } else if (outer.foreign ||
               (from->file->language == LANG_RUST && !strchr(OF_SELF OF_VALUE, *qualifier))) {
        guess(graph, reference, OF_VALUE, name, last_part(qualifier));
        guess(graph, reference, "", name, last_part(qualifier));
        if (!outer.foreign && !type)
            (void)link_twins(graph, reference,
                             text_is(qualifier, "super") || text_is(qualifier, "self")
                                 ? graph_defined(graph, from->file->unit, "", name)
                                 : NULL);
    } else if (reference->is_call) {
        guess(graph, reference, OF_VALUE, name, NULL);
    }
}

static struct included *included(struct linker *linker, const char *scope, const char *name,
                                 bool make)
{
    struct table *table = &linker->included[*scope != '\0'];

    if (!make)
        return table_get(table, name, strlen(name));

    void **slot = table_slot(table, name, strlen(name));
    return *slot = *slot ? *slot : scope_alloc(sizeof(struct included));
}

static struct symbol *visible(struct linker *linker, const struct file *file, const char *scope,
                              const char *name)
{
    const struct included *found = included(linker, scope, name, false);

    return found && found->in == file ? found->symbol : NULL;
}

/* Notes what a C file sees through its includes, the nearest first. */
static void see_includes(struct linker *linker, struct file *file)
{
    size_t count = 0;

    linker->queue[count++] = file;
    file->visitor = file;
    for (size_t i = 0; i < count; i++) {
        struct file *header = linker->queue[i];

        for (size_t j = header->symbol_count - 1; i > 0 && j > 0; j--) {
            struct symbol *symbol = &header->symbols[j];
            struct included *slot = included(linker, symbol_scope(symbol), symbol->name, true);

            if (slot->in != file)
                *slot = (struct included){file, symbol};
        }
        for (size_t j = 0; j < header->own.import_count && count < MOST_INCLUDED; j++) {
            const struct unit *next = header->own.imports[j].unit;

            if (next && next->file->visitor != file) {
                next->file->visitor = file;
                linker->queue[count++] = next->file;
            }
        }
    }
}

/* A prototype means the definitions in the files that include it. */
static void give_bodies(struct linker *linker, struct file *file)
{
    see_includes(linker, file);
    for (size_t i = 1; i < file->symbol_count; i++) {
        struct symbol *symbol = &file->symbols[i];
        struct symbol *declared = visible(linker, file, symbol_scope(symbol), symbol->name);

        if (declared && declared->flags & IS_PROTOTYPE &&
            !(symbol->flags & (IS_PROTOTYPE | IS_PRIVATE))) {
            symbol->next_body = declared->body;
            declared->body = symbol;
        }
    }
}

static void link_reference(struct linker *linker, const struct reference *reference)
{
    struct graph *graph = linker->graph;
    const struct file *file = reference->from->file;
    const char *scope = reference->qualifier, *name = reference->name;

    if (file->language == LANG_C) {
        struct symbol *own = graph_defined(graph, file->unit, scope, name);

        if (link_twins(graph, reference, own))
            return;

        struct symbol *seen = visible(linker, file, scope, name);
        if (!link_twins(graph, reference, seen) && (own || seen || reference->is_call))
            guess(graph, reference, scope, name, NULL);
    } else if (*scope) {
        link_member(linker, reference);
    } else {
        struct meaning meaning = in_file(linker, file, name);

        link_meaning(graph, reference, meaning);
        if (!is_known(meaning) && reference->is_call && file->language == LANG_RUST)
            guess(graph, reference, "", name, NULL);
    }
}

static void link_file(struct linker *linker, struct file *file)
{
    const char *field[6];

    if (file->language == LANG_C)
        see_includes(linker, file);
    for (char *text = file->references; *text;) {
        graph_take_line(&text, field, COUNT(field));

        size_t from = strtoul(field[1], NULL, 10);
        if (from < file->symbol_count)
            link_reference(linker,
                           &(struct reference){&file->symbols[from], field[4], field[5],
                                               (int)strtol(field[2], NULL, 10), *field[3] == '1'});
    }
}

void graph_link(struct graph *graph)
{
    struct linker *linker = scope_alloc(sizeof *linker);
    struct file *end = graph->files + graph->file_count;

    linker->graph = graph;
    for (struct file *file = graph->files; file < end; file++)
        for (size_t i = 0; i < file->own.import_count; i++)
            file->own.imports[i].unit = module_find(graph, file, file->own.imports[i].module);
    for (struct file *file = graph->files; file < end; file++)
        if (file->language == LANG_C)
            give_bodies(linker, file);
    for (struct file *file = graph->files; file < end; file++)
        file->visitor = NULL;
    for (struct file *file = graph->files; file < end; file++)
        link_file(linker, file);
}
