#include "lib/hooks.h"

#include <string.h>
#include <strings.h>

#include "lib/text.h"

#define BLANKS " \t"

static bool has_ending(const char *name, const char *const *endings)
{
    const char *ending = strrchr(name, '.');

    for (; ending && *endings; endings++)
        if (strcasecmp(ending, *endings) == 0)
            return true;
    return false;
}

#define ENDS_IN(name, ...) has_ending(name, (const char *const[]){__VA_ARGS__, NULL})

bool hook_file_counts(const char *name)
{
    return *name != '.' && *name != '#' && !text_ends(name, "~") &&
           strncasecmp(name, "README", strlen("README")) != 0 &&
           strcasecmp(name, "desktop.ini") != 0 && !text_ends(name, ":Zone.Identifier") &&
           !ENDS_IN(name, ".bak", ".old", ".orig", ".rej", ".save", ".swo", ".swp", ".tmp",
                    ".disabled", ".sample", ".md", ".log", ".db");
}

const char *hook_label(const json_t *hook)
{
    return text_or(json_str(hook, "path"), json_str(hook, "name"));
}

/* As the kernel reads it: a program, and at most one argument. */
static json_t *named_by(const char *line, struct error *err)
{
    json_t *argv = json_array();
    size_t len = strcspn(line, BLANKS);

    if (len == 0) {
        fail(err, ERR_INVALID, "Its first line, #!, names no program.");
        return NULL;
    }
    PUSH(argv, text_copy(line, len));
    if (line[len])
        PUSH(argv, text_trim(line + len));
    return argv;
}

json_t *hook_interpreter(const char *name, const char *script, struct error *err)
{
    const char *start = script + strspn(script, BLANKS "\n");
    json_t *argv = json_array();

    if (text_starts(start, "#!"))
        return named_by(text_trim(text_copy(start + 2, strcspn(start + 2, "\n"))), err);
    if (ENDS_IN(name, ".ps1", ".bat", ".cmd", ".exe")) {
        fail(err, ERR_INVALID,
             "It is for Windows. Write it for bash, Python or Node, or name its interpreter in a "
             "first line that starts with #!.");
        return NULL;
    }
    PUSH(argv, ENDS_IN(name, ".py") ? "python3" : ENDS_IN(name, ".js", ".mjs") ? "node" : "bash");
    return argv;
}
