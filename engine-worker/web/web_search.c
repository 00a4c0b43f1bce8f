/* web_search.c - web_search: one request to the service that the warrant names. */
#include <string.h>

#include "engine-worker/egress/egress.h"
#include "engine-worker/web/engines.h"
#include "engine-worker/web/web.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/untrusted.h"

#define SEARCH_MS (30 * SECOND)
#define MOST_HITS 10
#define MOST_TITLE_BYTES 200
#define MOST_URL_BYTES (2 * KIB)
#define MOST_EXCERPT_BYTES 600

struct search {
    const struct search_engine *engine;
    struct egress *request;
};

static const char *line_of(const json_t *hit, const char *member, size_t most)
{
    char *text = text_trim(text_clip(text_or(json_str(hit, member), ""), most));

    for (char *c = text; (c = strpbrk(c, "\r\n\t"));)
        *c = ' ';
    return *text ? strf("%s\n", text) : "";
}

static const char *listing_of(const json_t *hits)
{
    json_t *entries = json_array();

    EACH (hit, hits)
        if (hit_index < MOST_HITS)
            PUSH(entries,
                 strf("%zu. %s%s%s", hit_index + 1, line_of(hit, "title", MOST_TITLE_BYTES),
                      line_of(hit, "url", MOST_URL_BYTES),
                      line_of(hit, "text", MOST_EXCERPT_BYTES)));
    return json_join(entries, "\n");
}

static void give_up(struct act *act, const char *why, const json_t *more)
{
    const struct search *search = act->state;

    act_end(act,
            strf("The search failed at %s (%s). %s", search->engine->name, search->engine->setting,
                 why),
            true, more);
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct act *act = context;
    struct search *search = act->state;
    const char *name = search->engine->name;
    struct error err = {0};

    search->request = NULL;
    if (outcome->failure) {
        give_up(act, strf("The request failed: %s", outcome->failure),
                outcome->blocked ? OBJECT(KV("refused", json_true()),
                                          KV("host", json_str(act->order.warrant, "host")))
                                 : NULL);
        return;
    }
    const json_t *hits = search->engine->read(outcome->status, json_read(outcome->body),
                                              json_str(act->order.warrant, "base"), &err);
    if (!hits)
        give_up(act, err.detail,
                err.kind == ERR_CONFLICT ? OBJECT(KV("refused", json_true())) : NULL);
    else if (json_array_size(hits) == 0)
        act_succeed(act, strf("%s was searched, and has nothing for these words. Try fewer, or "
                              "others.",
                              name));
    else
        act_end(act,
                strf("Results from %s. fetch_url reads any of them.\n%s", name,
                     untrusted_wrap(listing_of(hits))),
                false, OBJECT(KV("untrusted", json_true())));
}

/* The service's address may have the path already, and a query of its own, such as a language. */
static const char *url_for(const struct search_engine *engine, const char *base, const char *query)
{
    const char *own = strchr(engine->path, '?');
    const char *path = text_copy(engine->path, (size_t)(own - engine->path));
    bool has_path = text_ends(text_copy(base, strcspn(base, "?")), path);
    const char *url = has_path ? base : address_join(base, path);

    return strf("%s%c%s%s", url, strchr(url, '?') ? '&' : '?', own + 1, text_url_encode(query, ""));
}

static void begin(struct act *act)
{
    struct search *search = act->state;
    const json_t *warrant = act->order.warrant;
    json_t *headers = OBJECT(KV("Accept", "application/json"));
    struct error err = {0};

    search->engine = search_engine_named(json_str(warrant, "engine"));
    if (!search->engine) {
        act_fail(act, "This worker does not know that search service.");
        return;
    }
    if (search->engine->key_header)
        PUT(headers, search->engine->key_header, json_str(warrant, "key"));
    search->request = egress_start(
        &(struct egress_request){.url = url_for(search->engine, json_str(warrant, "base"),
                                                json_str(act->order.arguments, "query")),
                                 .headers = headers,
                                 .secrets = json_get(warrant, "secrets"),
                                 .private = json_bool(warrant, "private"),
                                 .silence_ms = SEARCH_MS,
                                 .may_send = act->order.may_act,
                                 .on_done = on_done,
                                 .context = act},
        &err);
    if (!search->request)
        give_up(act, err.detail, NULL);
}

static void release(struct act *act)
{
    struct search *search = act->state;

    if (search->request)
        egress_cancel(search->request);
}

const struct performer search_performer = {"search", sizeof(struct search), begin, release};
