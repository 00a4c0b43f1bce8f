#include "lib/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/clock.h"

#define AS_JAVASCRIPT                                                                              \
    (PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS |                 \
     PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C)
#define MOST_HEAP_KIB (32 * KIB)
#define PATIENCE_MS SECOND
#define STEPS_BETWEEN_LOOKS 256

struct watch {
    int64_t steps, until;
};

/* PCRE2's own limit on steps starts afresh at each position in the text, so it bounds no time. */
static int on_step(UNUSED pcre2_callout_block *block, void *context)
{
    struct watch *watch = context;

    return ++watch->steps % STEPS_BETWEEN_LOOKS == 0 && clock_steady() > watch->until
               ? PCRE2_ERROR_CALLOUT
               : 0;
}

static pcre2_code *compile(const char *pattern, uint32_t flags, struct error *err)
{
    int problem = 0;
    PCRE2_SIZE where = 0;
    PCRE2_UCHAR words[128] = "";
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     flags | PCRE2_AUTO_CALLOUT, &problem, &where, NULL);

    if (code)
        return code;
    (void)pcre2_get_error_message(problem, words, sizeof words);
    fail(err, ERR_INVALID, "%s, at character %zu", (const char *)words, where);
    return NULL;
}

static enum pattern_match find(const char *pattern, uint32_t flags, const char *text)
{
    struct error ignored;
    pcre2_code *code = compile(pattern, flags, &ignored);
    if (!code)
        return PATTERN_GAVE_UP;

    struct watch watch = {.until = clock_steady() + PATIENCE_MS};
    pcre2_match_data *match = must(pcre2_match_data_create(1, NULL));
    pcre2_match_context *limits = must(pcre2_match_context_create(NULL));

    (void)pcre2_set_heap_limit(limits, MOST_HEAP_KIB);
    (void)pcre2_set_callout(limits, on_step, &watch);
    int result = pcre2_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, match, limits);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return result >= 0                     ? PATTERN_FOUND
           : result == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT
                                           : PATTERN_GAVE_UP;
}

bool pattern_check(const char *pattern, struct error *err)
{
    pcre2_code *code = compile(pattern, AS_JAVASCRIPT, err);
    bool compiles = code != NULL;

    pcre2_code_free(code);
    return compiles;
}

enum pattern_match pattern_find(const char *pattern, const char *text)
{
    return find(pattern, AS_JAVASCRIPT, text);
}

bool pattern_holds_words(const char *words, const char *text)
{
    return find(words, PCRE2_UTF | PCRE2_LITERAL | PCRE2_CASELESS, text) == PATTERN_FOUND;
}
