#include "handlers/export/scrub.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/pattern.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_SCRUBBED_BYTES (256 * MIB)
#define LEAST_TOKEN_BYTES 8

/* Whatever follows \K is the secret. Repeats are possessive, and the work at any one place is
 * bounded unless it ends in a match, so the time grows only with the length of the text. */
#define NAMED "(?i:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)"
#define NO_REFERENCE "(?!\\$\\{)"
#define VALUE "[^\\s\"'`,;&<>()\\[\\]{}]"
#define SHAPES                                                                                     \
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]++|-(?!----))*+"                    \
    "(?:-----END [A-Z ]{0,50}-----)?"                                                              \
    "|(?<![\\w-])(?:sk-|[sr]k_(?:live|test)_|gsk_|xai-|hf_|gh[pousr]_|github_pat_|glpat-|"         \
    "xox[a-z]-|AIza|tvly-|npm_|whsec_)(?=[a-z_-]{0,200}+[A-Z0-9])[\\w-]{16,}+"                     \
    "|\\bA[KS]IA[A-Z0-9]{16}\\b"                                                                   \
    "|(?<![\\w-])eyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]*+"                                          \
    "|(?:/api/webhooks|hooks\\.slack\\.com/services)/\\K[\\w/-]{16,}+"                             \
    "|://[^\\s:/@]{0,200}+:\\K" NO_REFERENCE "[^\\s/]{1,200}(?=@)"                                 \
    "|\\b(?:Bearer|Basic) \\K(?=[A-Za-z._~+/-]{0,200}+[0-9=])[\\w.~+/=-]{12,}+"
#define IN_PROSE                                                                                   \
    SHAPES "|" NAMED "[\"'*]{0,2}(?: {0,4}[:=]| is)[ *]{0,4}(?:"                                   \
           "[\"'`]\\K" VALUE "{8,}+(?=[\"'`])"                                                     \
           "|\\K(?=" VALUE "{0,200}\\d)(?=" VALUE "{0,200}[A-Za-z])" VALUE "{6,}+(?![(\\[]))"
#define FLAG "(?:" NAMED "|(?i:(?<![a-z])(?:key|pass|pwd|auth|sig)))"
#define IN_ARGUMENT                                                                                \
    IN_PROSE "|" FLAG "(?:=|: ?|\": ?\")\\K" NO_REFERENCE "[^\\s&;\"]++"                           \
             "|(?<![\\w{])(?=[A-Za-z]{0,200}+\\d)[A-Za-z0-9]{24,}+"                                \
             "|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"

static const char *stand_in(const char *prefix, int *found)
{
    ++*found;
    return prefix ? strf("${%s_%d}", prefix, *found) : SCRUBBED;
}

/* If the search fails, all the rest of the text counts as a secret. */
static const char *replace(const char *pattern, const char *text, const char *prefix, int *found)
{
    int problem = 0;
    PCRE2_SIZE where = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &problem, &where, NULL);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    struct buf out = BUF(MOST_SCRUBBED_BYTES);
    size_t len = strlen(text);

    if (code && len > 16 * KIB)
        (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* without it, only slower */
    for (size_t at = 0; at < len;) {
        int result = code && match ? pcre2_match(code, (PCRE2_SPTR)text, len, at, 0, match, NULL)
                                   : PCRE2_ERROR_NOMEMORY;
        const PCRE2_SIZE *span =
            result >= 0 ? pcre2_get_ovector_pointer(match) : (const PCRE2_SIZE[]){at, len};

        if (result == PCRE2_ERROR_NOMATCH) {
            buf_puts(&out, text + at);
            break;
        }
        buf_add(&out, text + at, span[0] - at);
        buf_puts(&out, stand_in(prefix, found));
        at = span[1];
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return buf_finish(&out);
}

static const char *without_token(const char *text, const char *prefix, int *found)
{
    const char *token = text_or(setting_token(), "");
    struct buf out = BUF(MOST_SCRUBBED_BYTES);

    for (const char *at; strlen(token) >= LEAST_TOKEN_BYTES && (at = strstr(text, token));) {
        buf_add(&out, text, (size_t)(at - text));
        buf_puts(&out, stand_in(prefix, found));
        text = at + strlen(token);
    }
    buf_puts(&out, text);
    return buf_finish(&out);
}

const char *scrub_text(const char *text, int *found)
{
    return replace(IN_PROSE, without_token(text, NULL, found), NULL, found);
}

const char *scrub_argument(const char *word, const char *before, const char *prefix, int *found)
{
    bool follows_flag = text_starts(before, "-") && *word != '-' && !strstr(word, "${") &&
                        pattern_find("^-[^=]*" FLAG "$", before) != PATTERN_ABSENT;

    return follows_flag ? stand_in(prefix, found)
                        : replace(IN_ARGUMENT, without_token(word, prefix, found), prefix, found);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser has bounded the depth */
json_t *scrub_json(const json_t *value, int *found)
{
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    const char *name;
    json_t *member;

    if (json_is_string(value))
        return JSON(scrub_text(json_string_value(value), found));
    if (!json_is_array(value) && !json_is_object(value))
        return JSON(value);
    EACH (item, value)
        PUSH(copy, scrub_json(item, found));
    json_object_foreach ((json_t *)value, name, member) {
        bool is_secret = !text_blank(json_string_value(member)) &&
                         pattern_find("(?:" NAMED "|(?i:authorization))$", name) != PATTERN_ABSENT;

        PUT(copy, name, is_secret ? JSON(stand_in(NULL, found)) : scrub_json(member, found));
    }
    return copy;
}
