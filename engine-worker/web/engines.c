#include "engine-worker/web/engines.h"

#include <string.h>

#include "lib/address.h"
#include "lib/text.h"

#define MOST_CAUSE_BYTES 300

/* Excerpts mark the words that matched with tags, and escape what HTML needs escaped. */
static const char *without_markup(const char *html)
{
    static const char *const escapes[][2] = {
        {"&amp;", "&"},  {"&lt;", "<"},   {"&gt;", ">"},   {"&quot;", "\""}, {"&#39;", "'"},
        {"&#039;", "'"}, {"&#x27;", "'"}, {"&apos;", "'"}, {"&nbsp;", " "},  {"&#160;", " "},
    };
    const char *in = text_clip(text_or(html, ""), 4 * KIB);
    char *text = scope_alloc(strlen(in) + 1);

    for (char *out = text; *in;) {
        size_t i = 0;

        while (i < COUNT(escapes) && !text_starts(in, escapes[i][0]))
            i++;
        if (i < COUNT(escapes)) {
            *out++ = *escapes[i][1];
            in += strlen(escapes[i][0]);
        } else if (*in == '<' && in[1] != ' ' && strchr(in, '>')) {
            in = strchr(in, '>') + 1;
        } else {
            *out++ = *in++;
        }
    }
    return text;
}

static json_t *hit(const char *title, const char *url, const char *text)
{
    return OBJECT(KV("title", title), KV("url", url), KV("text", text));
}

/* For an answer that is not the expected one. `said` is the service's own reason, or NULL. */
static json_t *failure(long status, const json_t *reply, const char *said, struct error *err)
{
    const char *cause = status == 429 || status == 402 ? ": its rate limit or quota is used up"
                        : status / 100 == 3            ? ", a redirect, which is not followed"
                        : status / 100 != 2 || said    ? ""
                        : reply                        ? ", but not with search results"
                                                       : ", but not with JSON";

    fail(err, ERR_UNAVAILABLE, "It answered HTTP %ld%s.%s", status, cause,
         said ? strf(" It said: %s", text_clip(said, MOST_CAUSE_BYTES)) : "");
    return NULL;
}

static json_t *read_searxng(long status, const json_t *reply, UNUSED const char *base,
                            struct error *err)
{
    json_t *hits = json_array();
    json_t *silent = json_array();

    if (status == 403) {
        fail(err, ERR_CONFLICT,
             "It answered HTTP 403, as it does when its JSON format is switched off. Add json to "
             "search.formats in its settings.yml.");
        return NULL;
    }
    if (status != 200 || !json_is_array(json_get(reply, "results")))
        return failure(status, reply, json_str(reply, "error"), err);

    /* Older versions give an answer as a bare string. */
    EACH (answer, json_get(reply, "answers")) {
        const char *text = text_or(json_string_value(answer), json_str(answer, "answer"));
        if (text)
            PUSH(hits, hit("Answer", json_str(answer, "url"), text));
    }
    EACH (box, json_get(reply, "infoboxes"))
        PUSH(hits, hit(json_str(box, "infobox"), json_str(box, "id"), json_str(box, "content")));
    EACH (result, json_get(reply, "results"))
        PUSH(hits,
             hit(json_str(result, "title"), json_str(result, "url"), json_str(result, "content")));
    EACH (engine, json_get(reply, "unresponsive_engines"))
        PUSH(silent, strf("%s (%s)", text_or(json_string_value(json_array_get(engine, 0)), "one"),
                          text_or(json_string_value(json_array_get(engine, 1)), "no reason")));
    if (json_array_size(hits) > 0 || json_array_size(silent) == 0)
        return hits;
    fail(err, ERR_UNAVAILABLE, "It has no results, and these of its engines did not answer: %s.",
         text_clip(json_join(silent, ", "), MOST_CAUSE_BYTES));
    return NULL;
}

/* With no hits, it leaves "web" out. */
static json_t *read_brave(long status, const json_t *reply, UNUSED const char *base,
                          struct error *err)
{
    const json_t *error = json_get(reply, "error");
    json_t *hits = json_array();

    if (status == 401 || text_is(json_str(error, "code"), "SUBSCRIPTION_TOKEN_INVALID")) {
        fail(err, ERR_CONFLICT, "It refused the key. Check BRAVE_API_KEY.");
        return NULL;
    }
    if (status != 200 || !text_is(json_str(reply, "type"), "search"))
        return failure(status, reply, text_or(json_str(error, "detail"), json_str(error, "code")),
                       err);
    EACH (result, json_get(json_get(reply, "web"), "results"))
        PUSH(hits, hit(without_markup(json_str(result, "title")), json_str(result, "url"),
                       without_markup(json_str(result, "description"))));
    return hits;
}

/* Its errors come with HTTP 200. */
static json_t *read_wikipedia(long status, const json_t *reply, const char *base, struct error *err)
{
    const json_t *results = json_get(json_get(reply, "query"), "search");
    json_t *hits = json_array();

    if (status != 200 || !json_is_array(results))
        return failure(status, reply, json_str(json_get(reply, "error"), "info"), err);
    EACH (result, results) {
        const char *title = text_or(json_str(result, "title"), "");
        char *page = text_url_encode(title, " :/,()");

        for (char *space = page; (space = strchr(space, ' '));)
            *space = '_';
        PUSH(hits, hit(title, address_join(base, strf("/wiki/%s", page)),
                       without_markup(json_str(result, "snippet"))));
    }
    return hits;
}

static const struct search_engine engines[] = {
    {"SearXNG", "SEARXNG_URL", "/search?format=json&q=", NULL, read_searxng},
    {"Brave Search", "BRAVE_URL",
     "/res/v1/web/search?count=10&result_filter=web&q=", "X-Subscription-Token", read_brave},
    {"Wikipedia", "WIKIPEDIA_URL",
     "/w/api.php?action=query&list=search&format=json&formatversion=2&srlimit=10&srprop=snippet"
     "&srsearch=",
     NULL, read_wikipedia},
};

const struct search_engine *search_engine_named(const char *name)
{
    for (size_t i = 0; i < COUNT(engines); i++)
        if (text_is(engines[i].name, name))
            return &engines[i];
    return NULL;
}
