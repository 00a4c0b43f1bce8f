#include "reader/map/tokens.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "reader/map/table.h"

#define MOST_NESTING 200
#define MOST_LITERAL_BYTES 4096 /* of one that must end on its line */
#define NOT_ASCII 0x80

const char *const language_names[LANGUAGES] = {"C", "Python", "TypeScript", "Rust", "Go"};

static const struct {
    const char *ending;
    enum language language;
} endings[] = {
    {".c", LANG_C},
    {".h", LANG_C},
    {".py", LANG_PYTHON},
    {".pyi", LANG_PYTHON},
    {".ts", LANG_TYPESCRIPT},
    {".tsx", LANG_TYPESCRIPT},
    {".mts", LANG_TYPESCRIPT},
    {".cts", LANG_TYPESCRIPT},
    {".rs", LANG_RUST},
    {".go", LANG_GO},
};

struct lexer {
    struct tokens out;
    const char *at;
    const char *counted; /* lines are counted up to here */
    const char *line_start;
    int indent, depth, nesting;
    bool has_markup;
};

static void code(struct lexer *lexer, bool is_embedded);

enum language language_of(const char *path)
{
    for (size_t i = 0; i < COUNT(endings); i++)
        if (text_ends(path, endings[i].ending))
            return endings[i].language;
    return LANGUAGES;
}

const struct token *token_at(const struct tokens *tokens, int at)
{
    static const struct token none = {.text = "", .starts_line = true};

    return at >= 0 && at < tokens->count ? &tokens->all[at] : &none;
}

bool token_is(const struct tokens *tokens, int at, const char *choices)
{
    const struct token *token = token_at(tokens, at);

    if (token->kind != TOKEN_NAME && token->kind != TOKEN_MARK)
        return false;
    for (const char *choice = choices, *end = choices; *end; choice = end + 1) {
        for (end = choice; *end && *end != ' ';)
            end++;
        if (end - choice == token->len && *choice == *token->text &&
            memcmp(choice, token->text, (size_t)token->len) == 0)
            return true;
    }
    return false;
}

bool token_is_name(const struct tokens *tokens, int at)
{
    return token_at(tokens, at)->kind == TOKEN_NAME;
}

char *token_text(const struct tokens *tokens, int at)
{
    return text_copy(token_at(tokens, at)->text, (size_t)token_at(tokens, at)->len);
}

int token_after_pair(const struct tokens *tokens, int at)
{
    int depth = token_at(tokens, at++)->depth;

    while (token_at(tokens, at)->depth > depth)
        at++;
    return at + 1;
}

static bool in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter & NOT_ASCII;
}

static size_t name_length(const char *text)
{
    size_t len = 0;

    while (in_name(text[len]))
        len++;
    return len;
}

static void count_lines(struct lexer *lexer, const char *until)
{
    for (; lexer->counted < until; lexer->counted++)
        if (*lexer->counted == '\n') {
            lexer->out.lines++;
            lexer->line_start = lexer->counted + 1;
        }
}

static void add(struct lexer *lexer, enum token_kind kind, const char *text, size_t len)
{
    count_lines(lexer, text);

    int line = lexer->out.lines;
    bool starts_line = token_at(&lexer->out, lexer->out.count - 1)->line != line;
    if (starts_line)
        lexer->indent = (int)strspn(lexer->line_start, " \t");
    if (kind == TOKEN_MARK && strchr(")]}", *text) && lexer->depth > 0)
        lexer->depth--;
    APPEND(lexer->out.all, lexer->out.count) =
        (struct token){text, (int)len, line, lexer->indent, lexer->depth, kind, starts_line};
    if (kind == TOKEN_MARK && strchr("([{", *text))
        lexer->depth++;
}

static void take(struct lexer *lexer, enum token_kind kind, size_t len)
{
    add(lexer, kind, lexer->at, len);
    lexer->at += len;
}

static void skip_past(struct lexer *lexer, const char *end)
{
    size_t len = strlen(end);

    while (*lexer->at && (*lexer->at != *end || strncmp(lexer->at, end, len) != 0))
        lexer->at++;
    lexer->at += *lexer->at ? len : 0;
}

static bool skip_comment(struct lexer *lexer)
{
    const char *at = lexer->at;
    bool is_python = lexer->out.language == LANG_PYTHON;

    if (is_python ? at[0] == '#' : at[0] == '/' && at[1] == '/') {
        skip_past(lexer, "\n");
        return true;
    }
    if (is_python || at[0] != '/' || at[1] != '*')
        return false;
    at += 2;
    for (int open = 1; open && *at; at++)
        if (at[0] == '*' && at[1] == '/')
            open--, at++;
        else if (lexer->out.language == LANG_RUST && at[0] == '/' && at[1] == '*')
            open++, at++;
    lexer->at = at;
    return true;
}

/* From a '{' to past its '}'. */
static void embedded(struct lexer *lexer)
{
    take(lexer, TOKEN_MARK, 1);
    if (lexer->nesting++ < MOST_NESTING)
        code(lexer, true);
    lexer->nesting--;
}

static void string(struct lexer *lexer, bool has_fields)
{
    enum language language = lexer->out.language;
    char quote = *lexer->at;
    size_t quotes =
        language == LANG_PYTHON && lexer->at[1] == quote && lexer->at[2] == quote ? 3 : 1;
    bool spans_lines = quotes > 1 || quote == '`' || language == LANG_RUST;
    bool escapes = language != LANG_GO || quote != '`';
    const char *opening = lexer->at;
    int index = lexer->out.count;

    lexer->at += quotes;
    add(lexer, TOKEN_STRING, lexer->at, 0);
    while (*lexer->at && (spans_lines || *lexer->at != '\n')) {
        const char *at = lexer->at;

        if (*at == quote && strncmp(at, opening, quotes) == 0) {
            lexer->out.all[index].len = (int)((size_t)(at - opening) - quotes);
            lexer->at += quotes;
            return;
        }
        if ((escapes && at[0] == '\\' && at[1] && !(has_fields && at[1] == '{')) ||
            (has_fields && at[0] == '{' && at[1] == '{')) {
            lexer->at += 2;
        } else if (has_fields ? at[0] == '{' : escapes && quote == '`' && text_starts(at, "${")) {
            lexer->at += at[0] == '$';
            embedded(lexer);
        } else {
            lexer->at++;
        }
    }
}

static bool expects_value(const struct lexer *lexer)
{
    int last = lexer->out.count - 1;

    return token_at(&lexer->out, last)->kind == TOKEN_MARK
               ? !token_is(&lexer->out, last, ") ] } > <")
               : last < 0 || token_is(&lexer->out, last, "return case typeof default yield await");
}

static bool skip_pattern(struct lexer *lexer)
{
    bool in_set = false;

    for (const char *at = lexer->at + 1; *at && *at != '\n' && at - lexer->at < MOST_LITERAL_BYTES;
         at++) {
        if (*at == '/' && !in_set) {
            take(lexer, TOKEN_NUMBER, (size_t)(at + 1 - lexer->at) + name_length(at + 1));
            return true;
        }
        in_set = *at == '[' || (in_set && *at != ']');
        at += at[0] == '\\' && at[1];
    }
    return false;
}

/* "<T,>", "<T extends U>" and "<T>(x: T)" begin generic functions instead. */
static bool opens_element(const struct lexer *lexer)
{
    size_t len = name_length(lexer->at + 1);
    const char *after = lexer->at + 1 + len;

    if (!len)
        return *after == '>';
    return *after != ',' && !text_starts(after, " extends ") && !text_starts(after, " = ") &&
           !(text_starts(after, ">(") && isupper((unsigned char)lexer->at[1]));
}

/* A tag, from its '<'. A component counts as called. Returns whether the element has contents. */
static bool tag(struct lexer *lexer)
{
    size_t len = name_length(++lexer->at);

    if (isupper((unsigned char)*lexer->at) || (len && lexer->at[len] == '.')) {
        take(lexer, TOKEN_NAME, len);
        while (*lexer->at == '.' && in_name(lexer->at[1])) {
            take(lexer, TOKEN_MARK, 1);
            take(lexer, TOKEN_NAME, name_length(lexer->at));
        }
        lexer->out.all[lexer->out.count - 1].is_component = true;
    }
    for (int open = 1; *lexer->at;) {
        char next = *lexer->at;

        if (next == '{') {
            embedded(lexer);
        } else if (next == '"' || next == '\'') {
            lexer->at++;
            skip_past(lexer, next == '"' ? "\"" : "'");
        } else if (!skip_comment(lexer)) {
            lexer->at++;
            open += (next == '<') - (next == '>');
            if (!open)
                return lexer->at[-2] != '/';
        }
    }
    return false;
}

/* A JSX element, whose text is no code. It stands between brackets, as one value. */
static void element(struct lexer *lexer)
{
    lexer->depth++;
    for (int open = tag(lexer); open && *lexer->at;) {
        if (*lexer->at == '{') {
            embedded(lexer);
        } else if (text_starts(lexer->at, "</")) {
            skip_past(lexer, ">");
            open--;
        } else if (*lexer->at == '<') {
            open += tag(lexer);
        } else {
            lexer->at++;
        }
    }
    lexer->depth -= lexer->depth > 0;
    add(lexer, TOKEN_NUMBER, lexer->at, 0);
}

/* A name, or the prefix of a string and that string. */
static void word(struct lexer *lexer)
{
    const char *start = lexer->at;
    size_t len = name_length(start);
    size_t hashes = len <= 2 ? strspn(start + len, "#") : 0;

    if (lexer->out.language == LANG_PYTHON && len <= 2 && strspn(start, "rRbBuUfFtT") == len &&
        (start[len] == '"' || start[len] == '\'')) {
        lexer->at += len;
        string(lexer, strcspn(start, "fFtT\"'") < len);
    } else if (lexer->out.language == LANG_RUST && len <= 2 && start[len - 1] == 'r' &&
               start[len + hashes] == '"') {
        add(lexer, TOKEN_STRING, start, 0);
        lexer->at += len + hashes + 1;
        skip_past(lexer, strf("\"%.*s", (int)hashes, start + len));
    } else {
        take(lexer, isdigit((unsigned char)*start) ? TOKEN_NUMBER : TOKEN_NAME, len);
    }
}

static size_t mark_length(const char *at)
{
    static const char pairs[] = "->::=>:===!=<=>=?.";

    if (at[0] == '.' && at[1] == '.')
        return at[2] == '.' ? 3 : 2;
    for (const char *pair = pairs; *pair; pair += 2)
        if (at[0] == pair[0] && at[1] == pair[1])
            return 2;
    return 1;
}

static bool is_lifetime(const struct lexer *lexer)
{
    size_t len = name_length(lexer->at + 1);

    return lexer->out.language == LANG_RUST && len && lexer->at[1 + len] != '\'';
}

static bool opens_header(const struct lexer *lexer)
{
    int last = lexer->out.count - 1;

    return lexer->out.language == LANG_C && token_is(&lexer->out, last, "include") &&
           token_is(&lexer->out, last - 1, "#");
}

/* Embedded code ends with the '}' of the '{' before it. */
static void code(struct lexer *lexer, bool is_embedded)
{
    bool is_script = lexer->out.language == LANG_TYPESCRIPT;
    bool is_field = is_embedded && lexer->out.language == LANG_PYTHON;
    int floor = lexer->depth;

    while (*lexer->at && !(is_embedded && lexer->depth < floor)) {
        char next = *lexer->at;

        if (isspace((unsigned char)next) || next == '\\') {
            lexer->at++;
        } else if (in_name(next)) {
            word(lexer);
        } else if (is_field && lexer->depth == floor && next == ':') {
            lexer->at += 1 + strcspn(lexer->at + 1, "{}\n"); /* how to format it */
        } else if (next == '\'' && is_lifetime(lexer)) {
            lexer->at += 1 + name_length(lexer->at + 1);
        } else if (next == '"' || next == '\'' ||
                   (next == '`' && (is_script || lexer->out.language == LANG_GO))) {
            string(lexer, false);
        } else if (next == '<' && opens_header(lexer)) {
            take(lexer, TOKEN_STRING, strcspn(++lexer->at, ">\n"));
        } else if (next == '<' && lexer->has_markup && expects_value(lexer) &&
                   opens_element(lexer)) {
            element(lexer);
        } else if (!skip_comment(lexer) &&
                   !(next == '/' && is_script && expects_value(lexer) && skip_pattern(lexer))) {
            take(lexer, TOKEN_MARK, mark_length(lexer->at));
        }
    }
}

struct tokens tokens_split(const char *path, const char *text)
{
    struct lexer lexer = {.out = {.language = language_of(path), .lines = 1},
                          .at = text,
                          .counted = text,
                          .line_start = text,
                          .has_markup = text_ends(path, ".tsx")};

    code(&lexer, false);
    count_lines(&lexer, lexer.at);
    lexer.out.lines -= lexer.line_start == lexer.at;
    return lexer.out;
}
