/* modules.c - finds the file that an import means, by each language's usual layout. No build file
 * but go.mod is read: what a compiler would find through its search path is looked for from each
 * folder above the importing file. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/file.h"
#include "lib/text.h"
#include "reader/map/graph.h"

static const char *const *const endings[LANGUAGES] = {
    [LANG_C] = CHOICES(""),
    [LANG_PYTHON] = CHOICES(".py", "/__init__.py", ".pyi"),
    [LANG_TYPESCRIPT] =
        CHOICES(".ts", ".tsx", "/index.ts", "/index.tsx", ".d.ts", ".mts", ".cts", ""),
    [LANG_RUST] = CHOICES(".rs", "/mod.rs", "/lib.rs", "/main.rs"),
};

/* Takes out each empty part, "." and "..". False if that leads above the workspace. */
static bool tidy(char *path)
{
    size_t len = 0;

    for (const char *part = path; *part;) {
        size_t part_len = strcspn(part, "/");
        bool is_last = !part[part_len];

        if (part_len == 2 && text_starts(part, "..")) {
            if (len-- == 0)
                return false;
            while (len && path[len - 1] != '/')
                len--;
        } else if (part_len > 1 || (part_len && *part != '.')) {
            memmove(path + len, part, part_len + !is_last);
            len += part_len + !is_last;
        }
        part += part_len + !is_last;
    }
    path[len - (len && path[len - 1] == '/')] = '\0';
    return true;
}

static struct unit *in_folder(const struct graph *graph, const struct file *from, size_t folder_len,
                              const char *below, const char *module)
{
    char path[PATH_MAX];
    int len = snprintf(path, sizeof path - sizeof "/__init__.py", "%.*s%s%s", (int)folder_len,
                       from->path, below, module);

    if (len < 0 || (size_t)len >= sizeof path - sizeof "/__init__.py" || !tidy(path))
        return NULL;

    size_t stem = strlen(path);
    for (const char *const *ending = endings[from->language]; *ending; ending++) {
        const char *rest = *ending + (!stem && **ending == '/');

        memcpy(path + stem, rest, strlen(rest) + 1);

        struct file *file = table_get(&graph->paths, path, strlen(path));
        if (file && file->language == from->language)
            return file->unit;
    }
    return NULL;
}

static size_t parent_length(const char *folder, size_t len)
{
    for (len--; len && folder[len - 1] != '/';)
        len--;
    return len;
}

static struct unit *from_above(const struct graph *graph, const struct file *file,
                               const char *module)
{
    const char *usual = file->language == LANG_C ? "include/" : "src/";

    for (size_t len = strlen(file->folder);; len = parent_length(file->folder, len)) {
        /* Inside a package, "import json" does not mean the json.py beside it. */
        bool is_package =
            len && file->language == LANG_PYTHON && in_folder(graph, file, len, "", "__init__");
        struct unit *unit = is_package ? NULL : in_folder(graph, file, len, "", module);

        unit = unit ? unit : in_folder(graph, file, len, usual, module);
        if (unit || !len)
            return unit;
    }
}

/* The path on a go.mod's "module" line, and a '/'; or empty. */
static char *module_named(const char *text)
{
    const char *line = strstr(strf("\n%s", text_or(text, "")), "\nmodule");

    if (!line)
        return text_copy("", 0);
    line += strlen("\nmodule");
    line += strspn(line, " \t\"");
    return strf("%.*s/", (int)strcspn(line, " \t\"\n"), line);
}

/* "example.com/pond/fish" is the folder "fish" of the module whose go.mod says "example.com/pond".
 * With no go.mod, it is the folder that the most of its end names. */
static struct unit *find_package(const struct graph *graph, const struct file *file,
                                 const char *module)
{
    const char *path = strf("%s/", module);
    struct error ignored;

    for (size_t len = strlen(file->folder);; len = parent_length(file->folder, len)) {
        void **known = table_slot(graph->go_modules, file->folder, len);

        if (!*known)
            *known = module_named(
                file_read_text(strf("%.*sgo.mod", (int)len, file->folder), MIB, &ignored));

        const char *root = *known;
        if (*root) {
            const char *folder = text_starts(path, root)
                                     ? strf("%.*s%s", (int)len, file->folder, path + strlen(root))
                                     : NULL;

            return folder ? table_get(&graph->packages, folder, strlen(folder)) : NULL;
        }
        if (!len)
            break;
    }
    for (const char *rest = strchr(path, '/') + 1; *rest; rest = strchr(rest, '/') + 1) {
        struct unit *unit = table_get(&graph->packages, rest, strlen(rest));

        if (unit)
            return unit;
    }
    return NULL;
}

static struct unit *find_in_crate(const struct graph *graph, const struct file *file,
                                  const char *module)
{
    const char *name = file->path + strlen(file->folder);
    bool leads_folder =
        text_is(name, "mod.rs") || text_is(name, "lib.rs") || text_is(name, "main.rs");
    size_t own_len = leads_folder ? strlen(file->folder) : strlen(file->path) - strlen(".rs");
    size_t first_len = strcspn(module, "/");
    const char *first = text_copy(module, first_len);
    const char *rest = module + first_len;

    if (text_is(first, "super")) {
        const char *up = "/..";

        for (; text_starts(rest, "/super"); rest += strlen("/super"))
            up = strf("%s/..", up);
        return in_folder(graph, file, own_len, up, rest);
    }
    if (!text_is(first, "crate")) {
        struct unit *unit =
            in_folder(graph, file, own_len, "/", text_is(first, "self") ? rest : module);

        return unit ? unit : from_above(graph, file, strf("%s/src%s", first, rest));
    }
    for (size_t len = strlen(file->folder);; len = parent_length(file->folder, len)) {
        if (in_folder(graph, file, len, "", "lib") || in_folder(graph, file, len, "", "main"))
            return *rest ? in_folder(graph, file, len, "", rest)
                         : in_folder(graph, file, len, "",
                                     in_folder(graph, file, len, "", "lib") ? "lib" : "main");
        if (!len)
            return NULL;
    }
}

struct unit *module_find(const struct graph *graph, const struct file *file, const char *module)
{
    if (!*module)
        return file->unit;
    if (file->language == LANG_GO)
        return find_package(graph, file, module);
    if (file->language == LANG_RUST)
        return find_in_crate(graph, file, module);
    if (file->language == LANG_TYPESCRIPT) {
        if (text_ends(module, ".js") || text_ends(module, ".jsx") || text_ends(module, ".mjs"))
            module = text_copy(module, (size_t)(strrchr(module, '.') - module));
        if (text_starts(module, "@/") || text_starts(module, "~/"))
            return from_above(graph, file, module + 2);
        if (*module != '.')
            return NULL;
    }
    return *module == '.' ? in_folder(graph, file, strlen(file->folder), "", module)
                          : from_above(graph, file, module);
}
