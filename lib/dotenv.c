#include "lib/dotenv.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

/* Word processors and chat programs turn straight quotes into curly ones. */
static const struct {
    const char *open, *close;
} quotes[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

/* Skips spaces, tabs and the no-break spaces that come with text pasted from a web page. */
static char *skip_spaces(char *at)
{
    while (*at == ' ' || *at == '\t' || text_starts(at, "\xC2\xA0"))
        at += *at == '\xC2' ? 2 : 1;
    return at;
}

/* NULL if the quote is not closed, or more than a comment follows it. */
static char *quoted_value(char *in, const char *close)
{
    char *value = scope_alloc(strlen(in) + 1);
    char *out = value;

    for (; *in && !text_starts(in, close); in++) {
        if (*close == '"' && *in == '\\' && in[1] == '"')
            in++;
        *out++ = *in;
    }
    if (!*in)
        return NULL;
    in = skip_spaces(in + strlen(close));
    return !*in || *in == '#' ? value : NULL;
}

static char *value_of(char *after_equals)
{
    char *start = skip_spaces(after_equals);

    for (size_t i = 0; i < COUNT(quotes); i++)
        if (text_starts(start, quotes[i].open))
            return quoted_value(start + strlen(quotes[i].open), quotes[i].close);

    /* A "#" starts a comment only after a space: keys and passwords may hold one. */
    for (char *at = after_equals; *at; at++) {
        char *next = skip_spaces(at);
        if (next > at && (!*next || *next == '#'))
            return at > start ? text_copy(start, (size_t)(at - start)) : "";
    }
    return start;
}

json_t *dotenv_parse(const char *text, struct error *err)
{
    json_t *values = json_object();
    char *rest = strf("%s", text);

    for (int number = 1; rest; number++) {
        char *line = skip_spaces(strsep(&rest, "\n"));
        if (!*line || *line == '#')
            continue;
        if (text_starts(line, "export") && skip_spaces(line + 6) > line + 6)
            line = skip_spaces(line + 6);

        size_t len = 0;
        while (isalnum((unsigned char)line[len]) || line[len] == '_')
            len++;
        char *equals = skip_spaces(line + len);
        if (len == 0 || *equals != '=') {
            fail(err, ERR_INVALID, "line %d is not NAME=value. Mend it, or start it with #.",
                 number);
            return NULL;
        }
        const char *name = text_copy(line, len);
        const char *value = value_of(equals + 1);
        if (!value) {
            fail(err, ERR_INVALID, "line %d: the quotes round %s's value do not match. Mend them.",
                 number, name);
            return NULL;
        }
        PUT(values, name, value);
    }
    return values;
}
