/* tokens.h - splits code into names, strings and marks, leaving out comments and markup's text.
 * Code inside a string, as in f"{x}" or `${x}`, is kept. Any text can be split. */
#ifndef TP_MAP_TOKENS_H
#define TP_MAP_TOKENS_H

#include "lib/base.h"

enum language { LANG_C, LANG_PYTHON, LANG_TYPESCRIPT, LANG_RUST, LANG_GO, LANGUAGES };

extern const char *const language_names[LANGUAGES];

/* By a file's name; LANGUAGES if it is none of them. */
enum language language_of(const char *path);

enum token_kind { TOKEN_NONE, TOKEN_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_MARK };

struct token {
    const char *text; /* borrowed, and not ended by a NUL. A string's is without its quotes */
    int len, line;
    int indent; /* of its line */
    int depth;  /* the brackets around it. A bracket is outside its own pair */
    enum token_kind kind;
    bool starts_line;
    bool is_component; /* the name in a JSX tag */
};

struct tokens {
    enum language language;
    struct token *all;
    int count, lines;
};

/* In scope. `path` says which language it is. */
struct tokens tokens_split(const char *path, const char *text);

/* Any index will do: there is a TOKEN_NONE outside the text. */
const struct token *token_at(const struct tokens *tokens, int at);

/* Whether it is one of these names or marks, which spaces part. */
bool token_is(const struct tokens *tokens, int at, const char *choices);

bool token_is_name(const struct tokens *tokens, int at);

/* In scope. */
char *token_text(const struct tokens *tokens, int at);

/* The index after the bracket that closes the one at `at`. */
int token_after_pair(const struct tokens *tokens, int at);

#endif
