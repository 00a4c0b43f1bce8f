#include "sql/store/citations.h"

#include <string.h>

#include "lib/fields.h"
#include "lib/prose.h"
#include "lib/quotes.h"
#include "lib/text.h"
#include "sql/store/read_texts.h"

#define CONTEXT_BYTES 400
#define MOST_SEARCHED (64 * MIB)
#define PAGE_MARK "[Page "

/* A later one is the better. */
enum standing { UNREAD, UNCHECKED, NOT_FOUND, OWN_WORDS, MISATTRIBUTED, VERIFIED };

static const char *const statuses[] = {
    [UNREAD] = "unread",       [UNCHECKED] = "unchecked",         [NOT_FOUND] = "not_found",
    [OWN_WORDS] = "own_words", [MISATTRIBUTED] = "misattributed", [VERIFIED] = "verified",
};

struct check {
    const json_t *names;
    struct folded quote;
    enum standing standing;
    bool authored; /* an agent has written these words */
    bool shortened;
    int likeness;
    const char *passage; /* JSON */
};

struct search {
    struct arena kept; /* holds the passages */
    struct check *checks;
    size_t count, left, bytes;
    bool any_read;
};

static const char *bare_address(const char *url)
{
    const char *scheme = strstr(url, "://");
    const char *start = scheme ? scheme + strlen("://") : url;
    const char *rest = start + prose_starts(start, CHOICES("www."));
    size_t len = strcspn(rest, "#");
    const char *bare = text_copy(rest, len - (len > 0 && rest[len - 1] == '/'));

    return prose_lower(text_or(text_url_decode(bare, strlen(bare), false), bare));
}

/* A site's name alone, or a download's, also means it. */
static bool means_address(const char *given, const char *url)
{
    const char *wanted = bare_address(given), *actual = bare_address(url);
    const char *rest = text_starts(actual, wanted) ? actual + strlen(wanted) : NULL;

    return (rest && (!*rest || *rest == '?' || (*rest == '/' && !strchr(wanted, '/')))) ||
           (prose_is_file(given) && text_ends(actual, strf("/%s", wanted)));
}

static bool is_named(const struct check *check, const struct read_text *read)
{
    EACH (each, check->names) {
        const char *given = json_string_value(each);

        if (read->asked && strcasestr(read->asked, given))
            return true;
        EACH (name, read->names) {
            const char *own = json_string_value(name);

            if (strstr(own, "://") ? means_address(given, own) : prose_means_path(given, own))
                return true;
        }
    }
    return json_array_size(check->names) == 0;
}

static const char *place_of(const struct read_text *read, size_t at)
{
    const char *page = NULL;
    size_t line = 1;

    if (read->place)
        return read->place;
    for (const char *start = read->text;; line++) {
        const char *end = strchr(start, '\n');

        if (text_starts(start, PAGE_MARK))
            page = start + strlen(PAGE_MARK);
        if (!end || end >= read->text + at)
            break;
        start = end + 1;
    }
    if (read->from_line_one)
        return strf("line %zu", line);
    return page ? strf("page %.*s", (int)strspn(page, "0123456789"), page) : NULL;
}

static const char *words_before(const char *text, size_t at)
{
    size_t from = at > CONTEXT_BYTES ? text_boundary(text, at - CONTEXT_BYTES) : 0;
    size_t word = strcspn(text + from, " \n");

    if (from > 0 && from + word < at)
        from += word + 1;
    return strf("%s%.*s", from > 0 ? "…" : "", (int)(at - from), text + from);
}

static void keep_passage(struct search *search, struct check *check, const struct read_text *read,
                         struct stretch found)
{
    check->shortened = found.shortened;
    check->passage = arena_strdup(
        &search->kept,
        json_text(OBJECT(KV("source", read->source), KV("kind", read->kind),
                         KV("place", place_of(read, found.from)), KV("sha256", read->sha256),
                         KV("mission_id", read->mission), KV("run_id", read->run),
                         KV("entry", read->entry ? JSON(read->entry) : NULL),
                         KV("before", words_before(read->text, found.from)),
                         KV("text", text_copy(read->text + found.from, found.to - found.from)),
                         KV("after", text_clip(read->text + found.to, CONTEXT_BYTES)))));
}

static void compare(struct search *search, struct check *check, const struct read_text *read,
                    const struct folded *source)
{
    struct stretch found = {0};
    bool holds = quote_find(&check->quote, source, &found);

    if (!read->kind) {
        check->authored = check->authored || holds;
        return;
    }
    bool named = is_named(check, read);
    enum standing standing = !holds                                 ? (named ? NOT_FOUND : UNREAD)
                             : check->authored && read->second_hand ? OWN_WORDS
                             : named                                ? VERIFIED
                                                                    : MISATTRIBUTED;
    int likeness = standing == NOT_FOUND && check->standing <= NOT_FOUND
                       ? quote_nearest(&check->quote, source, &found)
                       : 0;

    if (holds ? standing > check->standing : likeness > check->likeness) {
        check->likeness = likeness;
        keep_passage(search, check, read, found);
    }
    if (standing > check->standing)
        check->standing = standing;
    search->left -= standing == VERIFIED;
}

static bool on_text(void *context, const struct read_text *read)
{
    struct search *search = context;
    SCOPE;
    const struct folded source = quote_fold(read->text);

    search->any_read = search->any_read || (read->kind && !text_is(read->kind, "task"));
    for (struct check *check = search->checks; check < search->checks + search->count; check++)
        if (check->standing != VERIFIED)
            compare(search, check, read, &source);
    search->bytes += source.len;
    return search->left > 0 && search->bytes < MOST_SEARCHED;
}

static const char *why(const struct check *check, const json_t *passage)
{
    const char *found = json_str(passage, "source");
    const char *named = text_or(json_join(check->names, " or "), NULL);

    switch (check->standing) {
    case VERIFIED:
        return strf("It is in %s%s.", found, check->shortened ? ", with words left out" : "");
    case MISATTRIBUTED:
        return strf("It is in %s, and not in what the mission read of %s.", found, named);
    case OWN_WORDS:
        return strf("It is in %s, but an agent had written those words itself.", found);
    case UNCHECKED:
        return "The mission read too much for all of it to be searched.";
    default:
        if (!named)
            return "It is in nothing that the mission read.";
        return check->standing == UNREAD ? strf("The mission never read %s.", named)
                                         : strf("It is not in what the mission read of %s.", named);
    }
}

bool citations_check(struct db *db, const json_t *missions, json_t *citations)
{
    size_t count = json_array_size(citations);
    struct search search = {
        .checks = scope_alloc((count + 1) * sizeof(struct check)), .count = count, .left = count};

    EACH (citation, citations)
        search.checks[citation_index] =
            (struct check){json_get(citation, "names"), quote_fold(json_str(citation, "quote"))};

    bool whole = count == 0 || read_texts_each(db, missions, on_text, &search);
    EACH (citation, citations) {
        struct check *check = &search.checks[citation_index];
        json_t *passage = json_read(check->passage);

        if (!whole && check->standing != VERIFIED)
            check->standing = UNCHECKED;
        if (passage)
            PUT(passage, "mission_id",
                db_text(db, "SELECT id FROM missions WHERE number = ?",
                        json_int(passage, "mission_id")));
        json_merge(citation, OBJECT(KV("verified", json_boolean(check->standing == VERIFIED)),
                                    KV("status", statuses[check->standing]),
                                    KV("why", why(check, passage)), KV("passage", passage)));
    }
    arena_free(&search.kept);
    return search.any_read;
}
