#include "lib/matcher.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/text.h"

#define MOST_LINE_SHOWN 300
#define MATCH_LIMIT 200000
#define PATIENCE_MS (10 * SECOND)

struct matcher {
    pcre2_code *literal, *pattern; /* pattern is NULL if the query is not one */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    int64_t until;
    bool gave_up;
};

static pcre2_code *compile(const char *query, uint32_t flags)
{
    int error = 0;
    PCRE2_SIZE offset = 0;

    return pcre2_compile((PCRE2_SPTR)query, PCRE2_ZERO_TERMINATED,
                         flags | PCRE2_UTF | PCRE2_CASELESS, &error, &offset, NULL);
}

struct matcher *matcher_new(const char *query)
{
    struct matcher *matcher = xalloc(sizeof *matcher);

    *matcher = (struct matcher){
        must(compile(query, PCRE2_LITERAL)), compile(query, PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C),
        must(pcre2_match_data_create(1, NULL)), must(pcre2_match_context_create(NULL)),
        clock_steady() + PATIENCE_MS};
    (void)pcre2_set_match_limit(matcher->limits, MATCH_LIMIT);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    pcre2_code_free(matcher->literal);
    pcre2_code_free(matcher->pattern);
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    free(matcher);
}

static bool matches(struct matcher *matcher, const pcre2_code *code, const char *line)
{
    int result = code ? pcre2_match(code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0,
                                    PCRE2_NO_UTF_CHECK, matcher->match, matcher->limits)
                      : PCRE2_ERROR_NOMATCH;

    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        matcher->gave_up = true;
    return result >= 0;
}

const char *matcher_find(struct matcher *matcher, const char *line)
{
    if (!matches(matcher, matcher->literal, line) && !matches(matcher, matcher->pattern, line))
        return NULL;

    size_t before = pcre2_get_ovector_pointer(matcher->match)[0];
    size_t skip =
        before > MOST_LINE_SHOWN / 2 ? text_boundary(line, before - MOST_LINE_SHOWN / 2) : 0;
    return strf("%s%s", skip ? "…" : "", text_clip(line + skip, MOST_LINE_SHOWN));
}

bool matcher_gave_up(struct matcher *matcher)
{
    matcher->gave_up = matcher->gave_up || clock_steady() > matcher->until;
    return matcher->gave_up;
}
