#include "engine-worker/errands/listing.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/errands/lists.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/providers/protocol.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

#define PATIENCE_MS (20 * SECOND)
#define MOST_PAGES 50
#define MOST_MODELS 5000

/* Ollama is asked about each model in turn, so fewer are taken from it. */
#define MOST_SHOWN 200

typedef void reply_fn(void *context, const struct egress_outcome *outcome);

/* Its JSON lives in its own arena, and is changed only inside that. */
struct listing {
    struct arena arena;
    json_t *route, *models;
    json_t *unshown; /* entries whose details are still to be asked for */
    size_t pages;
    const char *wire;
    struct timer *start;
    struct egress *egress;
    bool (*may_send)(void);
    listing_fn *on_done;
    void *context;
};

void listing_cancel(struct listing *listing)
{
    if (listing->egress)
        egress_cancel(listing->egress);
    timer_free(listing->start);
    arena_free(&listing->arena);
    free(listing);
}

static void finish(struct listing *listing, json_t *outcome)
{
    listing->egress = NULL;
    listing->on_done(listing->context, outcome);
    listing_cancel(listing);
}

static void ask(struct listing *listing, const json_t *route, const char *path, const json_t *body,
                reply_fn *on_reply)
{
    struct error err;

    listing->egress = egress_start(&(struct egress_request){route, path, body, PATIENCE_MS, NULL,
                                                            on_reply, listing, listing->may_send},
                                   &err);
    if (!listing->egress)
        finish(listing, trouble_starting(&err));
}

static void keep(struct listing *listing, json_t *list, const json_t *value)
{
    scope_enter(&listing->arena);
    if (value && json_array_size(list) < (list == listing->models ? MOST_MODELS : MOST_SHOWN))
        PUSH(list, json_deep_copy(value));
    scope_leave(&listing->arena);
}

static void on_details(void *context, const struct egress_outcome *outcome);

static void ask_for_details(struct listing *listing)
{
    const json_t *entry = json_array_get(listing->unshown, 0);

    if (!entry)
        finish(listing, OBJECT(KV("models", json_deep_copy(listing->models))));
    else if (text_is(listing->wire, "ollama"))
        ask(listing, listing->route, "/api/show", OBJECT(KV("model", json_get(entry, "name"))),
            on_details);
    else
        ask(listing, protocol_server_route(listing->route), "/props", NULL, on_details);
}

static void on_details(void *context, const struct egress_outcome *outcome)
{
    struct listing *listing = context;
    const json_t *details = outcome->status == 200 ? json_read(outcome->body) : NULL;

    if (outcome->failure) {
        finish(listing, trouble_of_reply(listing->route, outcome));
        return;
    }
    keep(listing, listing->models,
         list_model(listing->wire, json_array_get(listing->unshown, 0), details));
    scope_enter(&listing->arena);
    (void)json_array_remove(listing->unshown, 0);
    scope_leave(&listing->arena);
    ask_for_details(listing);
}

static void on_page(void *context, const struct egress_outcome *outcome);

static void ask_for_page(struct listing *listing, const char *path)
{
    size_t len = strcspn(path, "?");

    ask(listing, listing->route,
        strf("%s%s", protocol_path(listing->route, text_copy(path, len)), path + len), NULL,
        on_page);
}

static void on_page(void *context, const struct egress_outcome *outcome)
{
    struct listing *listing = context;
    const json_t *page =
        outcome->status == 200 && !outcome->failure ? json_read(outcome->body) : NULL;
    const json_t *entries = list_entries(listing->wire, page);

    if (!entries) {
        finish(listing, trouble_of_reply(listing->route, outcome));
        return;
    }
    EACH (entry, entries) {
        if (text_is(listing->wire, "ollama") || text_is(json_str(entry, "owned_by"), "llamacpp"))
            keep(listing, listing->unshown, entry);
        else
            keep(listing, listing->models, list_model(listing->wire, entry, NULL));
    }

    const char *next = list_path(listing->wire, page);
    if (!next)
        ask_for_details(listing);
    else if (++listing->pages < MOST_PAGES)
        ask_for_page(listing, next);
    else
        finish(listing, errand_failure(FAULT_PROVIDER, "Its list of models does not end."));
}

static void begin(void *context)
{
    struct listing *listing = context;

    ask_for_page(listing, list_path(listing->wire, NULL));
}

struct listing *listing_start(const json_t *route, bool (*may_send)(void), listing_fn *on_done,
                              void *context)
{
    struct listing *listing = xalloc(sizeof *listing);

    *listing = (struct listing){.may_send = may_send, .on_done = on_done, .context = context};
    scope_enter(&listing->arena);
    listing->route = json_deep_copy(protocol_api_route(route));
    listing->models = json_array();
    listing->unshown = json_array();
    scope_leave(&listing->arena);
    listing->wire = json_str(listing->route, "wire");
    listing->start = timer_new(begin, listing);
    timer_after(listing->start, 0);
    return listing;
}
