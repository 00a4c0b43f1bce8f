#include "lib/hooks.h"

#include <ctype.h>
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

static json_t *interpreter_of(const char *name, const char *script, struct error *err)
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

/* Given the line break before a here-document, returns the one after it, or NULL if it never ends.
 */
static const char *past_document(const char *at, const char *word)
{
    while (*at) {
        const char *line = at + 1 + strspn(at + 1, "\t");

        at = line + strcspn(line, "\n");
        if ((size_t)(at - line) == strlen(word) && text_starts(line, word))
            return at;
    }
    return NULL;
}

/* The first no-break space outside quotes, comments and here-documents, or NULL. */
static const char *false_space_in(const char *script)
{
    const char *word = NULL; /* that ends a here-document which this line has begun */
    bool skips = true;       /* one search in vain is enough */
    char quote = 0;

    for (const char *at = script; *at; at++) {
        if (*at == '\\' && at[1] && quote != '\'') {
            at++;
        } else if (quote || *at == '"' || *at == '\'') {
            quote = (char)(!quote ? *at : *at == quote ? 0 : quote);
        } else if (*at == '#' && (at == script || strchr(BLANKS "\n", at[-1]))) {
            at += strcspn(at, "\n") - 1;
        } else if (text_starts(at, "\u00A0")) {
            return at;
        } else if (text_starts(at, "<<")) {
            size_t marks = strspn(at, "<");
            const char *start = at + marks + strspn(at + marks, BLANKS "-'\"\\");

            if (marks == 2 && skips && (isalpha((unsigned char)*start) || *start == '_'))
                word = text_copy(start, strcspn(start, BLANKS "\n'\";|&<>)"));
            at += marks - 1;
        } else if (*at == '\n' && word) {
            const char *end = past_document(at, word);

            skips = end != NULL;
            at = end ? end - 1 : at;
            word = NULL;
        }
    }
    return NULL;
}

/* A shell takes one for a letter, with no complaint. So `[ "$a" = b ]`, pasted from a web page, is
 * always true, and a guard lets everything through. Python and Node are not misled. */
static bool check_spaces(const json_t *interpreter, const char *script, struct error *err)
{
    bool is_shell = false;
    int line = 1;

    EACH (word, interpreter)
        is_shell = is_shell || text_ends(json_string_value(word), "sh");

    const char *space = is_shell && strstr(script, "\u00A0") ? false_space_in(script) : NULL;
    for (const char *at = script; space && at < space; at++)
        line += *at == '\n';
    return !space || fail(err, ERR_INVALID,
                          "Line %d has a no-break space, as in text copied from a web page, which "
                          "a shell does not take for a space. Type its spaces again.",
                          line);
}

json_t *hook_interpreter(const char *name, const char *script, struct error *err)
{
    json_t *argv = interpreter_of(name, script, err);

    return argv && check_spaces(argv, script, err) ? argv : NULL;
}
