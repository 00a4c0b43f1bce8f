/* references.c - the names that each definition uses, less those that it declares for itself. */
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/map/outline.h"
#include "reader/map/table.h"

#define MOST_PATTERN_TOKENS 64
#define MOST_PATH_PARTS 8

/* Only the commonest, which saves room. The rest match no definition either. */
static const char *const keywords[LANGUAGES] = {
    "if else for while return struct enum const static void int char bool sizeof case define",
    "def class if else elif for in is not and or return with as assert None True False self",
    "const let function return if else for of export await async new this typeof string number",
    "fn let mut pub if else for in match return self impl struct",
    "func var if else for range return nil type struct string",
};

struct walk {
    const struct tokens *tokens;
    int *owner;          /* by token: the index of the name of the definition around it, or -1 */
    int *bracket;        /* by token: the index of the bracket around it, or -1 */
    bool *declares;      /* by token: whether it names a new local */
    struct table locals; /* each gives the token from which it hides other things of its name */
    struct table seen;
};

static bool is_member(const struct tokens *tokens, int at)
{
    return token_is(tokens, at - 1,
                    tokens->language == LANG_C      ? ". ->"
                    : tokens->language == LANG_RUST ? ". ::"
                                                    : ". ?.");
}

/* Past "a, b, c" in either direction. */
static int past_names(const struct tokens *tokens, int at, int step)
{
    for (int i = 0; i < MOST_PATTERN_TOKENS && token_is(tokens, at + step, ",") &&
                    token_is_name(tokens, at + 2 * step);
         i++)
        at += 2 * step;
    return at + step;
}

static bool declares_in_c(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int type = at - 1;

    if (!token_is(tokens, at + 1, "= , ) ; [") || token_is(tokens, at - 1, "struct union enum"))
        return false;
    while (token_is(tokens, type, "*"))
        type--;
    if (!token_is_name(tokens, type) || token_is(tokens, type, "return else case goto sizeof"))
        return token_is(tokens, at - 1, ",") && token_is(tokens, at + 1, "=");
    /* "a * b" is more often a product, unless it is written as a pointer is. */
    return type == at - 1 || tokens->all[at - 1].text + 1 == tokens->all[at].text ||
           tokens->all[type].text + tokens->all[type].len == tokens->all[type + 1].text;
}

static bool declares_in_python(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int open = walk->bracket[at];

    if (token_is(tokens, open - 2, "def"))
        return token_is(tokens, at - 1, "( , *");
    if (token_is(tokens, past_names(tokens, at, -1), "for lambda") ||
        token_is(tokens, at - 1, "as") || token_is(tokens, at + 1, ":="))
        return true;

    /* In "a: B | C = d", only the first is a variable. */
    bool is_assigned = token_is(tokens, past_names(tokens, at, 1), "=");
    return open < 0 &&
           (tokens->all[at].starts_line ? is_assigned || token_is(tokens, at + 1, ":")
                                        : is_assigned && !token_is(tokens, at - 1, ": |"));
}

static bool declares_in_script(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int open = walk->bracket[at];

    if (token_is(tokens, at - 1, "const let var function class") ||
        (token_is(tokens, at + 1, "=>") && !token_is(tokens, at - 1, ":")))
        return true;
    if (!token_is(tokens, at - 1, "( , { [ ..."))
        return false;
    for (int i = 0; i < 2 && token_is(tokens, open, "{ ["); i++, open = walk->bracket[open]) {
        if (token_is(tokens, open - 1, "const let var"))
            return true;
        if (!token_is(tokens, open - 1, "( , ["))
            return false;
    }
    if (!token_is(tokens, open, "("))
        return false;

    int after = walk->bracket[tokens->count + 1 + open] + 1;
    return token_is(tokens, after, "=>") || token_is(tokens, open - 2, "function") ||
           (walk->bracket[at] == open && token_is(tokens, at + 1, ":")) ||
           (token_is(tokens, after, "{") && !token_is(tokens, open - 1, "if while for switch"));
}

static bool declares_in_rust(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int open = walk->bracket[at];

    if (token_is(tokens, at + 1, "( :: { !"))
        return false;
    return token_is(tokens, past_names(tokens, at, -1), "let for") ||
           (token_is(tokens, at - 1, "mut") && !token_is(tokens, at - 2, "& *")) ||
           (token_is(tokens, open, "(") &&
            (token_is(tokens, at + 1, ":") || token_is(tokens, open - 1, "let for") ||
             token_is(tokens, open - 2, "let")));
}

static bool declares_in_go(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int after = past_names(tokens, at, 1);

    return token_is(tokens, after, ":=") || token_is(tokens, past_names(tokens, at, -1), "var") ||
           (token_is(tokens, walk->bracket[at], "(") && token_is(tokens, at - 1, "( ,") &&
            (token_is(tokens, walk->bracket[at] - 1, "func ]") ||
             token_is(tokens, walk->bracket[at] - 2, "func )")) &&
            (token_is_name(tokens, after) || token_is(tokens, after, "* [ ...")));
}

/* A keyword argument, or the name of a field. */
static bool is_label(const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;

    if (tokens->language == LANG_PYTHON)
        return token_is(tokens, at + 1, "=") && token_is(tokens, at - 1, "( ,");
    if (tokens->language == LANG_C)
        return token_is(tokens, at - 1, "#") || declares_in_c(walk, at);
    return (token_is(tokens, at + 1, ":") ||
            (token_is(tokens, at + 1, "?") && token_is(tokens, at + 2, ":"))) &&
           (token_is(tokens, at - 1, "{ , ; ( pub readonly") ||
            (tokens->all[at].starts_line && !token_is(tokens, at - 1, "?")));
}

static bool is_call(const struct tokens *tokens, int at)
{
    if (token_is(tokens, at + 1, "(") || tokens->all[at].is_component)
        return true;
    if (tokens->language == LANG_RUST && token_is(tokens, at + 1, "!"))
        return true;
    at += 1 + token_is(tokens, at + 1, "::");
    if (tokens->language == LANG_TYPESCRIPT && token_at(tokens, at)->kind == TOKEN_STRING)
        return tokens->all[at].text[-1] == '`';
    if (tokens->language == LANG_C || tokens->language == LANG_PYTHON || !token_is(tokens, at, "<"))
        return false;
    for (int open = 0, end = at + MOST_PATTERN_TOKENS; at < end; at++) {
        open += token_is(tokens, at, "<") - token_is(tokens, at, ">");
        if (!open)
            return token_is(tokens, at + 1, "(");
    }
    return false;
}

/* Its name and the definition that it is in, as a key. Returns the length. */
static size_t local_key(const struct walk *walk, int at, char *key)
{
    const struct token *token = &walk->tokens->all[at];
    size_t len = (size_t)min64(token->len, MOST_NAME_BYTES);

    memcpy(key, &walk->owner[at], sizeof(int));
    memcpy(key + sizeof(int), token->text, len);
    return sizeof(int) + len;
}

static bool is_local(const struct walk *walk, int at)
{
    char key[sizeof(int) + MOST_NAME_BYTES];
    const struct token *from = table_get(&walk->locals, key, local_key(walk, at, key));

    return walk->declares[at] || (from && from <= &walk->tokens->all[at]);
}

/* Go names the receiver as it likes: func (p *Pond) ... */
static bool is_receiver(const struct outline *outline, const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int first = walk->owner[at] < 0 ? -1 : outline->definitions[walk->owner[at]].first;

    if (tokens->language != LANG_GO)
        return token_is(tokens, at, tokens->language == LANG_TYPESCRIPT ? "this" : "self cls Self");
    return token_is(tokens, first, "func") && token_is(tokens, first + 1, "(") &&
           token_is(tokens, first + 2, token_text(tokens, at));
}

/* NULL if the name is no reference. */
static const char *qualifier_of(const struct outline *outline, const struct walk *walk, int at)
{
    const struct tokens *tokens = walk->tokens;
    int left = at - 2;

    if (tokens->language == LANG_C && token_is(tokens, at - 1, "struct union enum"))
        return OF_TAG;
    if (!is_member(tokens, at))
        return is_local(walk, at) || is_label(walk, at) ? NULL : "-";
    if (tokens->language == LANG_C)
        return NULL;
    if (!token_is_name(tokens, left) || tokens->all[left].len > MOST_NAME_BYTES)
        return OF_VALUE;
    if (is_receiver(outline, walk, left) &&
        !(token_is(tokens, left, "self") && token_is(tokens, at - 1, "::")))
        return OF_SELF;
    if (tokens->language == LANG_RUST ? token_is(tokens, at - 1, ".") : is_local(walk, left))
        return OF_VALUE;

    const char *path = token_text(tokens, left);
    for (int parts = 1; is_member(tokens, left); parts++) {
        left -= 2;
        if (parts == MOST_PATH_PARTS || !token_is_name(tokens, left) ||
            tokens->all[left].len > MOST_NAME_BYTES ||
            (tokens->language != LANG_RUST &&
             (is_local(walk, left) || is_receiver(outline, walk, left))))
            return OF_VALUE;
        path = strf("%s/%s", token_text(tokens, left), path);
    }
    return path;
}

/* The second half of `bracket` has, for each opening one, the index of its partner. */
static void survey(const struct outline *outline, struct walk *walk)
{
    const struct tokens *tokens = walk->tokens;
    int *closer = walk->bracket + tokens->count + 1;

    for (int at = 0, open = -1; at < tokens->count; at++) {
        if (open >= 0 && token_is(tokens, at, ") ] }")) {
            closer[open] = at;
            open = walk->bracket[open];
        }
        walk->bracket[at] = open;
        walk->owner[at] = -1;
        if (token_is(tokens, at, "( [ {"))
            open = at;
    }
    for (int name = 0; name < tokens->count; name++) {
        const struct definition *definition = &outline->definitions[name];

        for (int at = definition->first; definition->number && at <= definition->last; at++)
            walk->owner[at] = name;
    }
}

/* In Rust and Go, "let fill = fill()" and "path := path.Dir(x)" still use the outer name. */
static int hides_from(const struct tokens *tokens, int at)
{
    int end = (int)min64(at + MOST_PATTERN_TOKENS, tokens->count - 1);

    if (tokens->language != LANG_RUST && tokens->language != LANG_GO)
        return 0;
    while (at < end && !token_is(tokens, at, "; {") &&
           !(tokens->all[at + 1].starts_line && !token_is(tokens, at, "= :=")))
        at++;
    return (int)min64(at + 1, tokens->count - 1);
}

static void find_locals(const struct outline *outline, struct walk *walk)
{
    static bool (*const declares[LANGUAGES])(const struct walk *, int) = {
        declares_in_c, declares_in_python, declares_in_script, declares_in_rust, declares_in_go};
    const struct tokens *tokens = walk->tokens;
    char key[sizeof(int) + MOST_NAME_BYTES];

    for (int at = 0; at < tokens->count; at++) {
        walk->declares[at] =
            token_is_name(tokens, at) && walk->owner[at] >= 0 && walk->owner[at] != at &&
            !outline->is_import[at] && !is_member(tokens, at) &&
            definition_has_body(&outline->definitions[walk->owner[at]]) &&
            (outline->definitions[at].kind || declares[tokens->language](walk, at));
        if (!walk->declares[at])
            continue;

        void **from = table_slot(&walk->locals, key, local_key(walk, at, key));
        if (!*from)
            *from = &tokens->all[hides_from(tokens, at)];
    }
}

void outline_references(struct outline *outline)
{
    const struct tokens *tokens = &outline->tokens;
    size_t size = ((size_t)tokens->count + 1) * sizeof(int);
    struct walk walk = {tokens, scope_alloc(size), scope_alloc(2 * size),
                        scope_alloc(((size_t)tokens->count + 1) * sizeof(bool))};

    survey(outline, &walk);
    find_locals(outline, &walk);
    for (int at = 0; at < tokens->count; at++) {
        const struct token *token = &tokens->all[at];

        if (token->kind != TOKEN_NAME || token->len > MOST_NAME_BYTES || outline->is_import[at] ||
            outline->definitions[at].kind ||
            (token_is(tokens, at, keywords[tokens->language]) && !is_member(tokens, at)))
            continue;

        const char *qualifier = qualifier_of(outline, &walk, at);
        bool call = qualifier && is_call(tokens, at);
        if (!qualifier || (!call && text_is(qualifier, OF_VALUE)))
            continue;

        int from = walk.owner[at] < 0 ? 0 : outline->definitions[walk.owner[at]].number;
        const char *key = strf("%d %d\t%s\t%.*s", from, call, qualifier, token->len, token->text);
        void **seen = table_slot(&walk.seen, key, strlen(key));
        if (!*seen)
            buf_printf(outline->out, "R\t%d\t%d\t%s\n", from, token->line, strchr(key, ' ') + 1);
        *seen = &walk;
    }
}
