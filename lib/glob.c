#include "lib/glob.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/text.h"

/* The parts of a path, but for "" and ".". */
static json_t *parts_of(const char *path)
{
    json_t *parts = json_array();

    for (char *rest = strf("%s", path), *part; (part = strsep(&rest, "/"));)
        if (*part && !text_is(part, "."))
            PUSH(parts, part);
    return parts;
}

bool glob_matches(const char *pattern, const char *path)
{
    SCOPE;
    const json_t *names = parts_of(path);
    size_t count = json_array_size(names);
    bool *reached = scope_alloc((count + 1) * sizeof *reached); /* after so many of the names */

    reached[0] = true;
    EACH (part, parts_of(pattern)) {
        bool crosses = text_is(json_string_value(part), "**");
        bool *next = scope_alloc((count + 1) * sizeof *next);

        next[0] = crosses && reached[0];
        EACH (name, names) {
            size_t at = name_index;
            bool fits = fnmatch(json_string_value(part), json_string_value(name),
                                FNM_CASEFOLD | FNM_PERIOD) == 0;

            next[at + 1] = crosses ? reached[at + 1] || (next[at] && fits) : reached[at] && fits;
        }
        reached = next;
    }
    return reached[count];
}

json_t *glob_filter(const char *pattern, const json_t *files)
{
    json_t *matching = json_array();

    EACH (file, files)
        if (glob_matches(pattern, json_str(file, "path")))
            PUSH(matching, file);
    return matching;
}
