/* model_store.c - the keeper's side of pulls and searches.
 *
 * A pull's input is {provider, tag, insecure, stream}; a search's is {provider, query, room}. */
#include "keeper/errands.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/models.h"
#include "sql/store/providers.h"
#include "sql/store/routes.h"
#include "sql/store/shelf.h"

#define STREAM_HEAD                                                                                \
    "HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\nConnection: close\r\n\r\n"

static const char *provider_id(const json_t *errand)
{
    return json_str(json_get(errand, "input"), "provider");
}

static json_t *prepare_pull(struct db *db, json_t *errand)
{
    const json_t *provider = provider_get(db, provider_id(errand));

    if (!text_is(json_str(provider, "wire"), "ollama"))
        return errand_failure(FAULT_GONE, "Its provider has been deleted, or is no longer Ollama.");
    return json_merge(route_to_provider(db, provider),
                      OBJECT(KV("model", json_get(json_get(errand, "input"), "tag"))));
}

/* Without the new list, discovery finds the model within a minute. */
static json_t *settle_pull(struct db *db, const json_t *errand, json_t *outcome)
{
    if (json_get(outcome, "models"))
        models_discovered(db, provider_id(errand), json_get(outcome, "models"));
    return json_object();
}

/* Ollama's "success" is held back until the model is registered. */
static void replay_pull(const json_t *errand, struct replay_page *page)
{
    const json_t *outcome = json_get(errand, "outcome");
    const json_t *error = json_get(outcome, "error");
    const json_t *line = json_get(json_get(errand, "progress"), "line");
    const json_t *last = error ? OBJECT(KV("error", error)) : OBJECT(KV("status", "success"));
    int64_t reports = json_int(errand, "reports");

    if (!json_bool(json_get(errand, "input"), "stream")) {
        if (error)
            replay_error(page, errand_error_kind(outcome), "application/json", last);
        else if (outcome)
            replay_json(page, last);
        return;
    }

    bool has_news = reports > page->after && !text_is(json_str(line, "status"), "success");
    const char *news = has_news ? strf("%s\n", json_text(line)) : NULL;
    if (!news && !outcome)
        return;
    page->bytes = strf("%s%s%s", page->after == 0 ? STREAM_HEAD : "", text_or(news, ""),
                       outcome ? strf("%s\n", json_text(last)) : "");
    page->filler = news;
    page->end = outcome != NULL;
    page->after = reports + page->end;
}

static json_t *prepare_search(UNUSED struct db *db, UNUSED json_t *errand)
{
    const char *url = setting_text(SET_HF_ENDPOINT);

    if (!address_host(url))
        return errand_failure(FAULT_UNAVAILABLE,
                              "HF_ENDPOINT must be an http or https address. Mend it and restart.");
    return OBJECT(KV("provider", "huggingface"), KV("base_url", url),
                  KV("local", address_looks_local(url)));
}

static json_t *settle_search(struct db *db, const json_t *errand, json_t *outcome)
{
    return OBJECT(KV("reply", shelf_views(db, provider_id(errand), json_get(outcome, "found"),
                                          json_get(json_get(errand, "input"), "room"))));
}

const struct errand_rules pull_rules = {
    .kind = ERRAND_PULL,
    .purpose = "pulling a model",
    .most_tries = 10,
    .most_at_once = 2,
    .most_ms = 2 * DAY,
    .keep_ms = 7 * DAY,
    .goes_out = true,
    .patient = true,
    .prepare = prepare_pull,
    .settle = settle_pull,
    .replay = replay_pull,
};

const struct errand_rules search_rules = {
    .kind = ERRAND_SEARCH,
    .purpose = "searching Hugging Face",
    .most_tries = 2,
    .most_at_once = 4,
    .most_ms = 2 * MINUTE,
    .keep_ms = MINUTE,
    .prepare = prepare_search,
    .settle = settle_search,
};
