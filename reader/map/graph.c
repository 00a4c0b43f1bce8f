#include "reader/map/graph.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

#define MOST_FIELDS 7
#define MOST_KEY_PART 256

struct key {
    char bytes[sizeof(uintptr_t) + 2 * (size_t)MOST_KEY_PART + 1];
    size_t len;
};

static void make_key(struct key *key, uintptr_t owner, const char *scope, const char *name)
{
    char *end = mempcpy(key->bytes, &owner, sizeof owner);

    end = mempcpy(end, scope, strnlen(scope, MOST_KEY_PART));
    *end++ = '.';
    end = mempcpy(end, name, strnlen(name, MOST_KEY_PART));
    key->len = (size_t)(end - key->bytes);
}

struct symbol *graph_defined(const struct graph *graph, const struct unit *unit, const char *scope,
                             const char *name)
{
    struct key key;

    make_key(&key, (uintptr_t)unit, scope, name);
    return table_get(&graph->definitions, key.bytes, key.len);
}

struct namesakes *graph_namesakes(const struct graph *graph, enum language language,
                                  const char *scope, const char *name)
{
    struct key key;

    make_key(&key, language, scope, name);
    return table_get(&graph->namesakes, key.bytes, key.len);
}

/* C keeps the names of its structs apart from all others. */
const char *symbol_scope(const struct symbol *symbol)
{
    return symbol->file->language == LANG_C && strstr("struct union enum", symbol->kind)
               ? OF_TAG
               : symbol->scope;
}

static const char *guessed_scope(const struct symbol *symbol)
{
    return symbol->flags & IS_MEMBER ? OF_VALUE : symbol_scope(symbol);
}

struct namesakes *graph_namesakes_of(const struct graph *graph, const struct symbol *symbol)
{
    return graph_namesakes(graph, symbol->file->language, guessed_scope(symbol), symbol->name);
}

bool symbol_is_real(const struct symbol *symbol)
{
    return symbol != symbol->file->symbols && !(symbol->flags & IS_PROTOTYPE);
}

const char *symbol_label(const struct symbol *symbol)
{
    return *symbol->scope ? strf("%s.%s", symbol->scope, symbol->name) : symbol->name;
}

bool symbol_is_of(const struct symbol *symbol, const char *owner)
{
    if (*symbol->scope)
        return text_is(symbol->scope, owner);

    const char *path = strf("/%s", symbol->file->path);
    return strstr(path, strf("/%s/", owner)) || strstr(path, strf("/%s.", owner));
}

void graph_take_line(char **text, const char **fields, size_t count)
{
    char *line = *text;
    char *end = strchrnul(line, '\n');

    *text = end + (*end != '\0');
    *end = '\0';
    for (size_t i = 0; i < count; i++) {
        const char *field = strsep(&line, "\t");

        fields[i] = !field || (field[0] == '-' && !field[1]) ? "" : field;
    }
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void define(struct graph *graph, struct symbol *symbol, const char *name)
{
    struct key key;

    make_key(&key, (uintptr_t)symbol->file->unit, symbol_scope(symbol), name);

    void **slot = table_slot(&graph->definitions, key.bytes, key.len);
    if (name == symbol->name)
        symbol->twin = *slot;
    *slot = symbol;
}

static void enter(struct graph *graph, struct symbol *symbol)
{
    struct key key;

    define(graph, symbol, symbol->name);
    if (symbol->flags & IS_DEFAULT)
        define(graph, symbol, "default");
    graph->symbol_count += symbol_is_real(symbol);
    if (symbol->flags & IS_PROTOTYPE ||
        (symbol->flags & IS_PRIVATE && !text_ends(symbol->file->path, ".h")) ||
        (symbol->flags & IS_MEMBER && !text_is(symbol->kind, "method")))
        return;
    make_key(&key, symbol->file->language, guessed_scope(symbol), symbol->name);

    void **slot = table_slot(&graph->namesakes, key.bytes, key.len);
    struct namesakes *all = *slot = *slot ? *slot : scope_alloc(sizeof *all);
    symbol->namesake = all->first;
    all->first = symbol;
    all->count++;
}

static size_t count_lines(const char *text, char letter)
{
    size_t count = 0;

    for (const char *end = text; *text && *text != 'R'; text = end + (*end != '\0')) {
        count += *text == letter;
        end = strchrnul(text, '\n');
    }
    return count;
}

static void read_outline(struct graph *graph, struct file *file, char *text)
{
    const char *field[MOST_FIELDS];

    file->symbols = scope_alloc((count_lines(text, 'D') + 1) * sizeof *file->symbols);
    file->own.imports = scope_alloc((count_lines(text, 'I') + 1) * sizeof *file->own.imports);
    file->symbols[file->symbol_count++] =
        (struct symbol){file->path + strlen(file->folder), "", "file", file, .line = 1};
    while (*text && *text != 'R') {
        char letter = *text;

        graph_take_line(&text, field, MOST_FIELDS);
        if (letter == 'L')
            file->symbols->end = file->lines = number(field[1]);
        if (letter == 'X')
            PUSH(graph->left_out, OBJECT(KV("path", file->path), KV("reason", field[1])));
        if (letter == 'I')
            file->own.imports[file->own.import_count++] =
                (struct import){field[2], field[3], field[4], number(field[1])};
        if (letter == 'D') {
            file->symbols[file->symbol_count] = (struct symbol){field[6],
                                                                field[5],
                                                                field[1],
                                                                file,
                                                                number(field[2]),
                                                                number(field[3]),
                                                                (unsigned)number(field[4])};
            enter(graph, &file->symbols[file->symbol_count++]);
        }
    }
    file->references = text;
}

struct graph *graph_build(struct index *index)
{
    struct graph *graph = scope_alloc(sizeof *graph);

    graph->files = scope_alloc((index->count + 1) * sizeof *graph->files);
    graph->left_out = json_array();
    graph->go_modules = scope_alloc(sizeof *graph->go_modules);
    for (size_t i = 0; i < index->count; i++) {
        const char *path = index->files[i].path;
        const char *slash = strrchr(path, '/');
        struct file *file = &graph->files[graph->file_count++];

        *file = (struct file){path, text_copy(path, slash ? (size_t)(slash + 1 - path) : 0),
                              language_of(path), .own = {file}, .unit = &file->own};
        *table_slot(&graph->paths, path, strlen(path)) = file;
        if (file->language == LANG_GO) {
            void **package = table_slot(&graph->packages, file->folder, strlen(file->folder));

            file->unit = *package = *package ? *package : file->unit;
        }
        read_outline(graph, file, index->files[i].outline);
    }
    graph_link(graph);
    return graph;
}
