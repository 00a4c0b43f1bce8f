/* imports.c - reads each language's way of naming what is in another file. */
#include <string.h>

#include "lib/fields.h"
#include "lib/text.h"
#include "reader/map/outline.h"

#define MOST_PATH_BYTES 1000
#define MOST_NESTED_LISTS 16

static void add(struct outline *outline, int at, const char *local, const char *module,
                const char *original)
{
    if (strlen(module) <= MOST_PATH_BYTES && !strpbrk(strf("%s%s", local, module), "\t\n"))
        buf_printf(outline->out, "I\t%d\t%s\t%s\t%s\n", token_at(&outline->tokens, at)->line,
                   text_or(local, "-"), text_or(module, "-"), text_or(original, "-"));
}

static bool is_string(const struct tokens *tokens, int at)
{
    return token_at(tokens, at)->kind == TOKEN_STRING;
}

static const char *joined(const char *path, const char *part)
{
    return *path && strlen(path) <= MOST_PATH_BYTES ? strf("%s/%s", path, part)
                                                    : text_or(path, part);
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The name that follows an "as" at *at, which then moves on; or else `usual`. */
static const char *alias(const struct tokens *tokens, int *at, const char *usual)
{
    if (!token_is(tokens, *at, "as") || !token_is_name(tokens, *at + 1))
        return usual;
    *at += 2;
    return token_text(tokens, *at - 1);
}

/* Each of these returns the index after the import that begins at `at`, or `at` if none does. */

static int read_c(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;

    if (!token_is(tokens, at, "include") || !token_is(tokens, at - 1, "#") ||
        !is_string(tokens, at + 1))
        return at;
    add(outline, at, "", token_text(tokens, at + 1), "*");
    return at + 2;
}

static const char *dotted(const struct tokens *tokens, int *at)
{
    const char *path = "";

    for (; token_is(tokens, *at, ". .. ..."); ++*at)
        for (int i = 0; i < token_at(tokens, *at)->len; i++)
            path = joined(path, *path ? ".." : ".");
    while (token_is_name(tokens, *at) && !token_is(tokens, *at, "import")) {
        path = joined(path, token_text(tokens, (*at)++));
        if (!token_is(tokens, *at, "."))
            break;
        ++*at;
    }
    return path;
}

static int read_python(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;
    int next = at + 1;

    if (!token_is(tokens, at, "from import"))
        return at;

    const char *module = token_is(tokens, at, "from") ? dotted(tokens, &next) : NULL;
    if (module && !token_is(tokens, next++, "import"))
        return at;
    next += token_is(tokens, next, "(");
    if (module && token_is(tokens, next, "*"))
        add(outline, at, "", module, "*");
    while (token_is_name(tokens, next)) {
        const char *name = dotted(tokens, &next);
        const char *local = alias(tokens, &next, last_part(name));

        add(outline, next - 1, local, module ? module : name, module ? name : ".");
        if (!token_is(tokens, next, ","))
            break;
        next++;
    }
    return next;
}

static int read_script(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;
    int from = at + 1;

    if (tokens->all[at].depth || !token_is(tokens, at, "import export"))
        return at;
    if (token_is(tokens, at, "export") && token_is(tokens, at + 1, "default") &&
        token_is_name(tokens, at + 2) &&
        (token_is(tokens, at + 3, ";") || token_at(tokens, at + 3)->starts_line))
        add(outline, at, "default", "", token_text(tokens, at + 2));
    if (token_is(tokens, at, "export") &&
        !token_is(tokens, at + 1 + token_is(tokens, at + 1, "type"), "{ *"))
        return at;
    while ((token_is_name(tokens, from) || token_is(tokens, from, "{ } , *")) &&
           !token_is(tokens, from, "import export") && !token_is(tokens, from - 1, "}") &&
           !(token_is(tokens, from, "from") && is_string(tokens, from + 1)))
        from++;

    /* With no module, it exports the file's own names, perhaps under others. */
    const char *module = token_is(tokens, from, "from") ? token_text(tokens, from + 1) : "";
    for (int next = at + 1; next < from;) {
        bool is_all = token_is(tokens, next, "*");
        const char *name = token_text(tokens, next);
        bool is_listed = tokens->all[next].depth > 0;

        next++;
        if (!is_all && (!token_is_name(tokens, next - 1) ||
                        (text_is(name, "type") && !token_is(tokens, next, ", } as"))))
            continue;

        const char *local = alias(tokens, &next, is_all ? "" : name);
        if (*module || !text_is(local, name))
            add(outline, next - 1, local, module,
                is_all      ? (*local ? "." : "*")
                : is_listed ? name
                            : "default");
    }
    return *module ? from + 2 : from;
}

static int read_use(struct outline *outline, int at, const char *path, int nesting)
{
    const struct tokens *tokens = &outline->tokens;

    at += token_is(tokens, at, "::");
    for (; token_is_name(tokens, at) && token_is(tokens, at + 1, "::"); at += 2)
        path = joined(path, token_text(tokens, at));
    if (token_is(tokens, at, "*"))
        add(outline, at, "", path, "*");
    if (token_is(tokens, at, "{") && nesting < MOST_NESTED_LISTS) {
        do
            at = read_use(outline, at + 1, path, nesting + 1);
        while (token_is(tokens, at, ","));
        return at + 1;
    }
    if (!token_is_name(tokens, at))
        return at + token_is(tokens, at, "*");

    const char *name = token_text(tokens, at++);
    bool is_module = text_is(name, "self");
    const char *local = alias(tokens, &at, is_module ? last_part(path) : name);
    add(outline, at - 1, local, text_or(path, name), is_module || !*path ? "." : name);
    return at;
}

static int read_rust(struct outline *outline, int at)
{
    return token_is(&outline->tokens, at, "use") ? read_use(outline, at + 1, "", 0) : at;
}

/* "x/y/v2" is the package y. */
static const char *package_of(const char *path)
{
    const char *last = last_part(path);
    int64_t version = 0;

    return last > path && *last == 'v' && text_to_int(last + 1, &version)
               ? last_part(text_copy(path, (size_t)(last - 1 - path)))
               : last;
}

static int read_go(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;

    if (tokens->all[at].depth || !token_is(tokens, at, "import package"))
        return at;

    int end = token_is(tokens, at + 1, "(")
                  ? token_after_pair(tokens, at + 1)
                  : at + 2 + (token_is(tokens, at, "import") && !is_string(tokens, at + 1));
    for (int next = at + 1; next < end; next++) {
        const char *path = token_text(tokens, next);
        bool is_named = next > at + 1 && token_is_name(tokens, next - 1);

        if (is_string(tokens, next) && token_is(tokens, next - 1, "."))
            add(outline, next, "", path, "*");
        else if (is_string(tokens, next))
            add(outline, next, is_named ? token_text(tokens, next - 1) : package_of(path), path,
                ".");
    }
    return end;
}

void outline_imports(struct outline *outline)
{
    static int (*const readers[LANGUAGES])(struct outline *, int) = {
        read_c, read_python, read_script, read_rust, read_go};
    const struct tokens *tokens = &outline->tokens;

    for (int at = 0; at < tokens->count;) {
        int end = token_is_name(tokens, at) ? readers[tokens->language](outline, at) : at;

        if (end == at)
            at++;
        while (at < end && at < tokens->count)
            outline->is_import[at++] = true;
    }
}
