#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "engine-worker/tools/actions.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_FILES 10000
#define MOST_LINE_SHOWN 300
#define MOST_UNREAD_NAMED 10
#define MATCH_LIMIT 200000
#define PATIENCE_MS (10 * SECOND)

/* Models mean "C++" or "$5 (net)" literally as often as they mean a pattern, so a line matches if
 * it does either way. */
struct search {
    pcre2_code *literal, *pattern; /* pattern is NULL if the query is not one */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    struct buf hits;
    int64_t until;
    struct buf files; /* with hits, as the items of a JSON array */
    bool gave_up;
};

static pcre2_code *compile(const char *query, uint32_t flags)
{
    int error = 0;
    PCRE2_SIZE offset = 0;

    return pcre2_compile((PCRE2_SPTR)query, PCRE2_ZERO_TERMINATED,
                         flags | PCRE2_UTF | PCRE2_CASELESS, &error, &offset, NULL);
}

/* Where the match starts, or NULL. */
static const char *find(struct search *search, const pcre2_code *code, const char *line)
{
    int result = code ? pcre2_match(code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0,
                                    PCRE2_NO_UTF_CHECK, search->match, search->limits)
                      : PCRE2_ERROR_NOMATCH;

    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        search->gave_up = true;
    return result < 0 ? NULL : line + pcre2_get_ovector_pointer(search->match)[0];
}

static bool can_go_on(struct search *search)
{
    search->gave_up = search->gave_up || clock_steady() > search->until;
    return !search->gave_up && !search->hits.full;
}

static bool search_file(struct search *search, const char *cluster, const char *path)
{
    struct error ignored;
    SCOPE;
    size_t len = 0, shown = search->hits.len;
    const char *bytes = workspace_read(cluster, path, &len, &ignored);
    char *rest = bytes ? text_decode(bytes, len) : NULL;

    if (!rest)
        return false;
    for (int number = 1; rest && *rest && can_go_on(search); number++) {
        const char *line = strsep(&rest, "\n");
        const char *hit = find(search, search->literal, line);

        hit = hit ? hit : find(search, search->pattern, line);
        if (!hit)
            continue;
        size_t before = (size_t)(hit - line);
        size_t skip =
            before > MOST_LINE_SHOWN / 2 ? text_boundary(line, before - MOST_LINE_SHOWN / 2) : 0;
        buf_printf(&search->hits, "%s:%d: %s%s\n", path, number, skip ? "…" : "",
                   text_clip(line + skip, MOST_LINE_SHOWN));
    }
    if (search->hits.len > shown)
        buf_printf(&search->files, "%s%s", search->files.len ? "," : "",
                   json_text(handled_bytes(path, FILE_READ, bytes, len)));
    return true;
}

struct output action_grep_search(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *query = json_str(arguments, "query");
    bool more = false;
    json_t *files = workspace_list(cluster, json_str(arguments, "path"), MOST_FILES, &more, err);
    if (!files)
        return (struct output){0};

    struct search search = {must(compile(query, PCRE2_LITERAL)),
                            compile(query, PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C),
                            must(pcre2_match_data_create(1, NULL)),
                            must(pcre2_match_context_create(NULL)),
                            BUF(MOST_RESULT_BYTES),
                            clock_steady() + PATIENCE_MS,
                            BUF(MIB)};
    json_t *unread = json_array();

    (void)pcre2_set_match_limit(search.limits, MATCH_LIMIT);
    EACH (file, files)
        if (can_go_on(&search) && !search_file(&search, cluster, json_str(file, "path")) &&
            json_array_size(unread) < MOST_UNREAD_NAMED)
            PUSH(unread, json_get(file, "path"));
    more = more || !can_go_on(&search);
    pcre2_code_free(search.literal);
    pcre2_code_free(search.pattern);
    pcre2_match_data_free(search.match);
    pcre2_match_context_free(search.limits);

    const char *text = strf(
        "%s%s%s", text_or(buf_finish(&search.hits), "No line matches.\n"),
        more ? "[The search stopped early. Use a narrower or simpler query, or a path.]\n" : "",
        json_array_size(unread) > 0
            ? strf("[Not searched, being binary or too large: %s]", json_join(unread, ", "))
            : "");
    return (struct output){text, .files = json_read(strf("[%s]", buf_finish(&search.files))),
                           .partial = search.gave_up};
}
