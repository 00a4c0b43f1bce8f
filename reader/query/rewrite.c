/* rewrite.c - only operands and arithmetic are parsed. Whatever binds more loosely, from a
 * comparison to a whole clause, just separates them and is copied. */
#include "reader/query/rewrite.h"

#include <ctype.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/text.h"
#include "reader/query/exact.h"

#define MOST_BYTES MIB

/* Words that an expression may follow. Those of the second kind can also be a column's name, and
 * are keywords only where an operand has just ended. */
#define LEADERS                                                                                    \
    " select distinct all from join on using where having and or not is in between escape when "   \
    "then else limit as values "
#define INFIXES " by offset like glob regexp match end "

struct scanner {
    const char *token, *rest; /* the token is empty at the end */
    bool lost;
};

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *past(const char *at, const char *end)
{
    const char *found = strstr(at, end);

    return found ? found + strlen(end) : at + strlen(at);
}

static const char *token_end(const char *at)
{
    static const char *const pairs[] = {
        "->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"};
    bool number = isdigit((unsigned char)at[*at == '.']);
    bool hex = strncasecmp(at, "0x", 2) == 0;

    if (*at == '[')
        return past(at, "]");
    at += tolower((unsigned char)*at) == 'x' && at[1] == '\'';
    if (*at && strchr("'\"`", *at)) {
        const char quote[] = {*at, '\0'};

        while (*at == *quote)
            at = past(at + 1, quote);
        return at;
    }
    if (number || in_word(*at)) {
        for (at++; in_word(*at) || (number && *at == '.') ||
                   (number && !hex && (*at == '+' || *at == '-') && strchr("eE", at[-1]));)
            at++;
        return at;
    }
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (text_starts(at, pairs[i]))
            return at + strlen(pairs[i]);
    return at + (*at != '\0');
}

static size_t odd_space_at(const char *at)
{
    /* No-break, narrow no-break, ideographic, zero-width, and a byte order mark. */
    static const char *const spaces[] = {"\u00A0", "\u202F", "\u3000", "\u200B", "\uFEFF"};

    for (size_t i = 0; i < COUNT(spaces); i++)
        if (text_starts(at, spaces[i]))
            return strlen(spaces[i]);
    return 0;
}

const char *rewrite_spacing(const char *sql)
{
    char *plain = strf("%s", sql);

    for (char *at = plain; *at;) {
        size_t space = odd_space_at(at);

        memset(at, ' ', space);
        if (*at == '\r')
            *at = '\n';
        at += text_starts(at, "--")   ? strcspn(at, "\r\n")
              : text_starts(at, "/*") ? (size_t)(past(at + 2, "*/") - at)
              : strchr("'\"`[", *at)  ? (size_t)(token_end(at) - at)
                                      : 1;
    }
    return plain;
}

/* Returns the token, and moves to the next. */
static const char *take(struct scanner *in)
{
    const char *taken = in->token, *at = in->rest;

    while (isspace((unsigned char)*at) || text_starts(at, "--") || text_starts(at, "/*"))
        at = *at == '-' ? past(at, "\n") : *at == '/' ? past(at + 2, "*/") : at + 1;
    in->rest = token_end(at);
    in->token = text_copy(at, (size_t)(in->rest - at));
    return taken;
}

static bool at_one_of(const struct scanner *in, const char *words)
{
    return strcasestr(words, strf(" %s ", in->token));
}

static bool at_operand(const struct scanner *in)
{
    const char *token = in->token;

    if (in_word(*token))
        return !at_one_of(in, LEADERS);
    return *token &&
           (strchr("'\"`[(", *token) || at_one_of(in, " + - ~ ") || (*token == '.' && token[1]));
}

static const char *sequence(struct scanner *in, const char *closer);

static const char *enclosed(struct scanner *in, const char *closer)
{
    const char *opener = take(in);
    const char *inside = sequence(in, closer);

    return strf("%s%s %s", opener, inside, take(in));
}

static const char *operand(struct scanner *in)
{
    const char *text = "";

    while (at_one_of(in, " + - ~ "))
        text = strf("%s%s ", text, take(in));
    if (!at_operand(in)) {
        in->lost = true;
        return text;
    }
    if (at_one_of(in, " ( case "))
        return strf("%s%s", text, enclosed(in, *in->token == '(' ? " ) " : " end "));

    text = strf("%s%s", text, take(in));
    while (at_one_of(in, " . ")) {
        (void)take(in);
        text = strf("%s.%s", text, take(in));
    }
    while (at_one_of(in, " ( ")) {
        text = strf("%s %s", text, enclosed(in, " ) "));
        if (!at_one_of(in, " filter over "))
            break;
        text = strf("%s %s", text, take(in));
        if (in_word(*in->token) && !at_one_of(in, LEADERS))
            return strf("%s %s", text, take(in));
    }
    return text;
}

/* An operand, with whatever binds more tightly than multiplication. */
static const char *factor(struct scanner *in)
{
    const char *text = operand(in);

    while (at_one_of(in, " || -> ->> collate ")) {
        const char *joint = take(in);

        text = strf("%s %s %s", text, joint, operand(in));
    }
    return text;
}

static const char *chain(struct scanner *in, const char *operators,
                         const char *(*link)(struct scanner *))
{
    const char *links = link(in), *signs = "";

    while (at_one_of(in, operators)) {
        signs = strf("%s%s", signs, take(in));
        links = strf("%s, %s", links, link(in));
    }
    return *signs ? strf(EXACT_CHAIN "('%s', %s)", signs, links) : links;
}

static const char *product(struct scanner *in)
{
    return chain(in, " * / % ", factor);
}

static const char *sequence(struct scanner *in, const char *closer)
{
    struct buf out = BUF(MOST_BYTES);
    bool after_operand = false;

    while (*in->token && !(at_one_of(in, closer) && (after_operand || *in->token == ')'))) {
        bool is_operand = at_operand(in) && !(after_operand && at_one_of(in, INFIXES));

        after_operand = is_operand || (after_operand && at_one_of(in, " not "));
        buf_printf(&out, " %s", is_operand ? chain(in, " + - ", product) : take(in));
    }
    in->lost |= out.full;
    return buf_finish(&out);
}

const char *rewrite_arithmetic(const char *sql)
{
    struct scanner in = {.rest = sql};

    (void)take(&in);
    const char *rewritten = sequence(&in, "");
    return in.lost ? NULL : rewritten;
}
