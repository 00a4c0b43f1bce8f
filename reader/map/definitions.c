/* definitions.c - puts Ctags's tags on their tokens, and finds where each ends.
 *
 * Ctags loses its way in JSX and in Rust's "where", and knows neither Go's generics nor Rust's
 * constants. Those declarations begin with a keyword, so they are read off the tokens. */
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/map/outline.h"

#define MOST_LOOKAHEAD 2000
#define MOST_NESTED_TYPES 16

/* Ctags's kinds, and ours. */
static const char *const kinds[][2] = {
    {"function", "function"},  {"func", "function"},       {"generator", "function"},
    {"prototype", "function"}, {"method", "method"},       {"methodSpec", "method"},
    {"class", "class"},        {"struct", "struct"},       {"union", "union"},
    {"enum", "enum"},          {"interface", "interface"}, {"typedef", "type"},
    {"type", "type"},          {"alias", "type"},          {"talias", "type"},
    {"macro", "macro"},        {"enumerator", "constant"}, {"const", "constant"},
    {"constant", "constant"},  {"variable", "variable"},   {"var", "variable"},
    {"externvar", "variable"},
};

bool definition_has_body(const struct definition *definition)
{
    return strstr("function method variable constant", definition->kind) != NULL;
}

static const char *last_part(const char *scope)
{
    const char *part = scope + strlen(scope);

    while (part > scope && !strchr(".:", part[-1]))
        part--;
    return part;
}

static struct definition from_tag(enum language language, const struct tag *tag)
{
    struct definition made = {0};
    bool in_type = *tag->scope && !strstr("package module namespace function", tag->scope_kind);

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_is(tag->kind, kinds[i][0]))
            made.kind = kinds[i][1];
    if (language == LANG_PYTHON && text_is(tag->kind, "member"))
        made.kind = "method";
    if (language != LANG_C && in_type) {
        made.scope = last_part(tag->scope);
        made.flags |= IS_MEMBER;
        made.kind = text_is(made.kind, "function") ? "method" : made.kind;
    }
    if (text_is(tag->kind, "prototype") || text_is(tag->kind, "externvar"))
        made.flags |= IS_PROTOTYPE;
    else if (language == LANG_C && tag->is_static)
        made.flags |= IS_PRIVATE;
    if (language == LANG_C || language == LANG_PYTHON)
        made.end_line = tag->end;
    return made;
}

/* In TypeScript, Ctags also reports what is local, and names that a declaration only uses, such as
 * the "b" of "const a: b.C = b.make()". As a definition, that would hide the imported one. */
static bool is_declared_in_script(const struct tokens *tokens, int at,
                                  const struct definition *made)
{
    if (made->flags & IS_MEMBER)
        return true;
    return !tokens->all[at].depth &&
           (token_is(tokens, at - 1, "const let var function * class interface enum type") ||
            (token_is(tokens, at - 1, ",") && token_is(tokens, at + 1, "= :")));
}

static void place_tags(struct outline *outline, const struct source *source)
{
    const struct tokens *tokens = &outline->tokens;
    int *next =
        scope_alloc(((size_t)tokens->lines + 2) * sizeof *next); /* by line: where to look */

    for (int at = tokens->count - 1; at >= 0; at--)
        next[tokens->all[at].line] = at;
    for (size_t i = 0; i < source->tag_count; i++) {
        const struct tag *tag = &source->tags[i];
        struct definition made = from_tag(tokens->language, tag);
        int from = made.kind && tag->line <= tokens->lines ? next[tag->line] : tokens->count;
        bool is_tag = made.kind && strstr("struct union enum", made.kind);

        for (int at = from; token_at(tokens, at)->line == tag->line && at < from + MOST_LOOKAHEAD;
             at++) {
            if (!token_is(tokens, at, tag->name) || outline->definitions[at].kind ||
                (tokens->language == LANG_C &&
                 is_tag != token_is(tokens, at - 1, "struct union enum")))
                continue;
            if (!outline->is_import[at] &&
                (tokens->language != LANG_TYPESCRIPT || is_declared_in_script(tokens, at, &made)))
                outline->definitions[at] = made;
            break;
        }
    }
}

static void declare(struct outline *outline, int at, const char *kind, const char *scope)
{
    if (token_is_name(&outline->tokens, at) && !outline->is_import[at])
        outline->definitions[at] =
            (struct definition){.kind = kind, .scope = scope, .flags = scope ? IS_MEMBER : 0};
}

/* Whether the name at `at` is followed by "= (...) =>", or the like. */
static bool holds_function(const struct tokens *tokens, int at)
{
    int depth = token_at(tokens, at)->depth;
    int end = at + MOST_LOOKAHEAD;

    while (at < end && !(token_is(tokens, at, "= ;") && token_at(tokens, at)->depth == depth))
        at++;
    if (!token_is(tokens, at++, "="))
        return false;
    at += token_is(tokens, at, "async");
    if (token_is(tokens, at, "function <"))
        return true;
    return token_is(tokens, token_is(tokens, at, "(") ? token_after_pair(tokens, at) : at + 1,
                    "=> :");
}

static void declare_members(struct outline *outline, int name)
{
    const struct tokens *tokens = &outline->tokens;
    const char *scope = token_text(tokens, name);
    int open = name;

    for (int angles = 0; angles || !token_is(tokens, open, "{"); open++) {
        if (open > name + MOST_LOOKAHEAD)
            return;
        angles += token_is(tokens, open, "<") - token_is(tokens, open, ">");
    }
    for (int at = open + 1; token_at(tokens, at)->depth > 0; at++) {
        bool begins =
            token_is(tokens, at - 1,
                     "{ } ; # * public private protected static readonly async get set "
                     "override abstract") ||
            (tokens->all[at].starts_line && !token_is(tokens, at - 1, "= => . ? : , | &"));

        if (tokens->all[at].depth != 1 || !begins)
            continue;
        if (token_is(tokens, at + 1, "( <") ||
            (token_is(tokens, at + 1, "=") && holds_function(tokens, at)))
            declare(outline, at, "method", scope);
    }
}

static void declare_script(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;
    int name = at + 1 + token_is(tokens, at + 1, "*");

    if (!tokens->all[at].starts_line &&
        !token_is(tokens, at - 1, "; } export default async declare abstract const"))
        return;
    if (token_is(tokens, at, "function"))
        declare(outline, name, "function", NULL);
    else if (token_is(tokens, at, "const let var") && !token_is(tokens, name, "enum"))
        declare(outline, name,
                holds_function(tokens, name)    ? "function"
                : token_is(tokens, at, "const") ? "constant"
                                                : "variable",
                NULL);
    else if (token_is(tokens, at, "class interface enum type") &&
             !token_is(tokens, name, "extends"))
        declare(outline, name, token_text(tokens, at), NULL);
    else
        return;
    if (token_is(tokens, at, "class interface"))
        declare_members(outline, name);
    if (token_is(tokens, at - 1 - token_is(tokens, at - 1, "async abstract"), "default") &&
        token_is_name(tokens, name))
        outline->definitions[name].flags |= IS_DEFAULT;
}

/* func Name, or func (receiver *Type[T]) Name */
static void declare_go(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;

    if (!token_is(tokens, at + 1, "(")) {
        declare(outline, at + 1, "function", NULL);
        return;
    }

    int name = token_after_pair(tokens, at + 1);
    int type = name - 1;
    while (type > at && !(token_is_name(tokens, type) && token_at(tokens, type)->depth == 1))
        type--;
    declare(outline, name, "method", token_text(tokens, type));
}

/* impl<T> Trait for Type<T> where ... { fn name ... } */
static void declare_methods(struct outline *outline, int at)
{
    const struct tokens *tokens = &outline->tokens;
    int depth = tokens->all[at].depth, end = at + MOST_LOOKAHEAD, type = -1;
    bool is_bound = false;

    for (int angles = 0; !token_is(tokens, ++at, "{");) {
        if (at > end || token_is(tokens, at, "; impl"))
            return;
        angles += token_is(tokens, at, "<") - token_is(tokens, at, ">");
        is_bound |= token_is(tokens, at, "where");
        if (!angles && !is_bound && token_is_name(tokens, at) && tokens->all[at].depth == depth)
            type = token_is(tokens, at, "for") ? -1 : at;
    }
    for (at++; type >= 0 && token_at(tokens, at)->depth > depth; at++)
        if (tokens->all[at].depth == depth + 1 && token_is(tokens, at, "fn"))
            declare(outline, at + 1, "method", token_text(tokens, type));
}

static void declare_missed(struct outline *outline)
{
    const struct tokens *tokens = &outline->tokens;

    for (int at = 0; at < tokens->count; at++) {
        if (tokens->language == LANG_RUST && token_is(tokens, at, "impl") &&
            tokens->all[at].depth < MOST_NESTED_TYPES &&
            (at == 0 || token_is(tokens, at - 1, "; { } ] unsafe")))
            declare_methods(outline, at);
        if (tokens->all[at].depth > 0 || !token_is_name(tokens, at))
            continue;
        if (tokens->language == LANG_TYPESCRIPT)
            declare_script(outline, at);
        else if (tokens->language == LANG_GO && tokens->all[at].starts_line &&
                 token_is(tokens, at, "func"))
            declare_go(outline, at);
        else if (tokens->language == LANG_RUST && token_is(tokens, at, "const") &&
                 token_is(tokens, at + 2, ":") && !token_is(tokens, at - 1, "< ,"))
            declare(outline, at + 1, "constant", NULL);
    }
}

/* Whether what begins at `name` goes no further than `at`. */
static bool ends_at(const struct outline *outline, int name, int at)
{
    const struct tokens *tokens = &outline->tokens;
    const struct token *start = &tokens->all[name], *next = token_at(tokens, at + 1);
    const struct definition *definition = &outline->definitions[name];
    bool has_semicolons = tokens->language == LANG_C || tokens->language == LANG_RUST;

    if (next->kind == TOKEN_NONE)
        return true;
    if (definition->end_line)
        return next->line > definition->end_line;
    if (next->depth < start->depth)
        return true;
    if (tokens->all[at].depth > start->depth || next->depth > start->depth)
        return false;
    if (token_is(tokens, at, ";") ||
        (start->depth && text_is(definition->kind, "constant") && token_is(tokens, at, ",")))
        return true;
    if (token_is(tokens, at, "}") &&
        (has_semicolons || (outline->definitions[at + 1].kind && !next->starts_line)))
        return true;
    return !has_semicolons && next->starts_line && next->indent <= start->indent &&
           (next->kind == TOKEN_NAME || token_is(tokens, at + 1, "@ #"));
}

/* Its first line, and Python's decorators above that; but nothing before `floor`. */
static int first_token(const struct tokens *tokens, int at, int floor)
{
    while (at > floor && !tokens->all[at].starts_line)
        at--;
    for (int above = at - 1; tokens->language == LANG_PYTHON && above >= floor; above--) {
        const struct token *token = &tokens->all[above];

        if (!token->starts_line || token->depth || token_is(tokens, above, ") ] }"))
            continue;
        if (!token_is(tokens, above, "@"))
            break;
        at = above;
    }
    return at;
}

void outline_definitions(struct outline *outline, const struct source *source)
{
    const struct tokens *tokens = &outline->tokens;
    const struct definition *around[MOST_NESTED_TYPES];
    int nested = 0, count = 0, floor = 0;

    place_tags(outline, source);
    declare_missed(outline);
    for (int at = 0; at < tokens->count; at++) {
        struct definition *definition = &outline->definitions[at];

        if (!definition->kind)
            continue;
        while (nested && around[nested - 1]->last < at)
            floor = (int)max64(floor, around[--nested]->last + 1);
        if (nested == MOST_NESTED_TYPES || tokens->all[at].len > MOST_NAME_BYTES ||
            (nested && definition_has_body(around[nested - 1]) &&
             tokens->all[at].line > tokens->all[floor - 1].line))
            continue;
        definition->number = ++count;
        definition->first = first_token(tokens, at, floor);
        for (definition->last = at; !ends_at(outline, at, definition->last);)
            definition->last++;
        floor = at + 1;
        around[nested++] = definition;
        buf_printf(outline->out, "D\t%s\t%d\t%d\t%u\t%s\t%s\n", definition->kind,
                   tokens->all[at].line, tokens->all[definition->last].line, definition->flags,
                   text_clip(text_or(definition->scope, "-"), MOST_NAME_BYTES),
                   token_text(tokens, at));
    }
}
