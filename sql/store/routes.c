#include "sql/store/routes.h"

#include <string.h>

#include "lib/address.h"
#include "lib/money.h"
#include "lib/persona.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/memo.h"
#include "sql/store/catalog.h"
#include "sql/store/models.h"
#include "sql/store/privacy.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"

/* More than any listed vendor counts for one image, unless the catalogue says otherwise. */
#define MOST_IMAGE_TOKENS 8000
#define MOST_SUCCESSIONS 4
#define PRICE_CACHE_WRITE 6

static const json_t *defaults_of(const json_t *provider)
{
    return json_get(json_get(provider, "config"), "default_config");
}

/* A cloud's list has hundreds, at any price, so none of those is used unasked. */
static const char *usual_model(struct db *db, const json_t *provider)
{
    const char *usual = json_str(provider, "default_model");
    bool own_only = usual || !(provider_is_local(provider) || json_int(provider, "self_hosted"));

    if (!text_blank(json_str(defaults_of(provider), "model_id")))
        return json_str(defaults_of(provider), "model_id");
    return text_or(model_best(db, json_str(provider, "id"), own_only), usual);
}

static json_t *default_provider(struct db *db, const char *model, bool private, struct error *err)
{
    const json_t *registered = model ? model_find(db, NULL, model) : NULL;
    const char *keyed = NULL;

    if (registered)
        return provider_get(db, json_str(registered, "provider_id"));
    EACH (provider, providers_list(db)) {
        if (private && !provider_is_local(provider))
            continue;
        bool has_key = json_get(provider, "key") != NULL;
        if (!provider_lacks_key(provider) && (usual_model(db, provider) || (model && has_key)))
            return provider;
        if (has_key)
            keyed = json_str(provider, "id");
    }
    if (private)
        fail(err, ERR_UNAVAILABLE,
             "No local model is available, and privacy mode allows no other. Start Ollama at %s "
             "and pull a model, or register a local provider.",
             address_of_ollama(setting_text(SET_OLLAMA_HOST)));
    else if (keyed)
        fail(err, ERR_UNAVAILABLE,
             "Provider %s has a key but no model. Set DEFAULT_MODEL in .env and restart, or "
             "register one with PUT /v1/infra/models/{id}.",
             keyed);
    else
        fail(err, ERR_UNAVAILABLE,
             "No model is available. Put a provider key (such as GROQ_API_KEY) in .env and "
             "restart; or start Ollama at %s and pull a model, which the engine then finds by "
             "itself; or have one set up with: make run LOCAL_MODEL=1",
             address_of_ollama(setting_text(SET_OLLAMA_HOST)));
    return NULL;
}

/* A slot's own address is not the provider's, so the provider's secrets do not go there. */
static void apply_overrides(json_t *provider, const json_t *slot)
{
    const char *url = address_join(text_or(json_str(slot, "base_url"), ""), "");
    const char *usual = json_str(provider, "base_url");

    if (*url && !text_is(url, usual) && !text_is(url, strf("%s/v1", usual))) {
        bool openai_style =
            text_ends(url, "/openai") ||
            (text_ends(url, "/v1") && text_is(json_str(provider, "wire"), "ollama"));
        json_merge(provider, OBJECT(KV("base_url", url), KV("key", json_null()),
                                    KV("headers", json_null()), KV("key_setting", json_null()),
                                    KV("concurrency", json_null()), KV("config", json_null()),
                                    KV("locality", address_looks_local(url) ? "local" : "cloud")));
        if (openai_style)
            PUT(provider, "wire", "openai");
    }
    if (json_get(slot, "key"))
        PUT(provider, "key", json_get(slot, "key"));
}

/* What the catalogue says, under what the provider has shown, under what the operator said, under
 * what this run has found out the hard way. */
static json_t *facts_of(struct db *db, const json_t *provider, const char *name,
                        const json_t *model, const json_t *slot)
{
    const json_t *config = json_get(model, "config");
    json_t *facts = OBJECT(KV("quirks", json_get(provider, "quirks")));

    json_overlay(facts, catalog_facts(db, json_str(provider, "preset"), name));
    json_overlay(facts, json_get(model, "learned"));
    if (text_is(json_str(config, "modality"), "vision") ||
        text_is(json_str(slot, "modality"), "vision"))
        PUT(facts, "supports_vision", json_true());
    if (text_is(json_str(config, "modality"), "reasoning") ||
        text_is(json_str(slot, "modality"), "reasoning"))
        PUT(facts, "supports_reasoning", json_true());
    json_overlay(facts, json_get(config, "capabilities"));
    if (json_is_false(json_get(facts, "supports_structured_output")))
        json_overlay(facts, OBJECT(KV("quirks", OBJECT(KV("no_schema", json_true())))));
    return json_overlay(facts, json_get(slot, "learned"));
}

/* Ollama passes these on to its own cloud, wherever it runs itself. */
static bool runs_remotely(const json_t *facts, const char *name)
{
    const char *tag = strrchr(name, ':');
    size_t len = tag ? strlen(tag) : 0;

    return json_bool(facts, "remote") ||
           (len >= 6 && strchr(":-", tag[len - 6]) && strcasecmp(tag + len - 5, "cloud") == 0);
}

json_t *route_to_provider(struct db *db, const json_t *provider)
{
    return OBJECT(
        KV("provider", json_get(provider, "id")), KV("wire", json_get(provider, "wire")),
        KV("base_url", json_get(provider, "base_url")), KV("key", json_get(provider, "key")),
        KV("headers", json_get(provider, "headers")), KV("quirks", json_get(provider, "quirks")),
        KV("local", provider_is_local(provider)), KV("private", privacy_applies(db, NULL)));
}

/* The shipped prices are for vendors. On the firm's own machines a model is free unless priced. */
static json_t *price_at(struct db *db, const json_t *provider, const char *name,
                        const json_t *config, bool local)
{
    bool is_vendor = json_get(provider, "key_setting") && !json_int(provider, "self_hosted");
    json_t *price = catalog_price(db, name, config, local && !is_vendor);

    if (!price)
        return local ? json_array() : NULL;

    /* Every call there asks for caching, and a write costs a quarter more than plain input. */
    if (text_is(json_str(provider, "wire"), "anthropic") &&
        json_is_null(json_array_get(price, PRICE_CACHE_WRITE)))
        (void)json_array_set(price, PRICE_CACHE_WRITE,
                             JSON((money_price(price).input * 5 + 3) / 4));
    return price;
}

/* Ollama is asked for one steady size, whatever the model could take. */
static int64_t usable_window(const json_t *provider, int64_t window, bool remote)
{
    int64_t loaded = setting_int(SET_OLLAMA_CONTEXT);

    if (remote || !text_is(json_str(provider, "wire"), "ollama"))
        return window;
    return window > 0 ? min64(window, loaded) : loaded;
}

/* Only what is set is added, since most routes have none of it. */
static json_t *add_tuning(json_t *route, const json_t *provider, const json_t *facts,
                          const json_t *slot)
{
    const json_t *defaults = defaults_of(provider);
    int64_t depth =
        json_int(json_get(slot, "reasoning_depth") ? slot : defaults, "reasoning_depth");

    if (defaults)
        PUT(route, "defaults",
            json_merge(persona_options(defaults),
                       OBJECT(KV("max_tokens", json_get(defaults, "max_tokens")))));
    if (depth > 0 && json_bool(facts, "supports_reasoning"))
        PUT(route, "reasoning_depth", depth);
    return route;
}

static json_t *route_with(struct db *db, const json_t *provider, const char *name,
                          const json_t *slot)
{
    const char *id = json_str(provider, "id");
    const json_t *model = model_find(db, id, name);
    const json_t *config = json_get(model, "config");

    name = text_or(json_str(model, "name"), name);

    const json_t *facts = facts_of(db, provider, name, model, slot);
    bool remote = runs_remotely(facts, name);
    bool local = provider_is_local(provider) && !remote;
    int64_t image_tokens = json_int(facts, "image_tokens");

    return json_merge(
        add_tuning(route_to_provider(db, provider), provider, facts, slot),
        OBJECT(
            KV("model", name), KV("local", local), KV("quirks", json_get(facts, "quirks")),
            KV("wire", json_get(json_get(facts, "wire") ? facts : provider, "wire")),
            KV("successor", text_or(json_str(facts, "successor"), NULL)),
            KV("native_tools", json_boolean(!json_is_false(json_get(facts, "supports_tools")))),
            KV("vision", json_get(facts, "supports_vision")),
            KV("image_tokens", image_tokens ? image_tokens : MOST_IMAGE_TOKENS),
            KV("context_window", json_get(facts, "context_window")),
            KV("usable_window", usable_window(provider, json_int(facts, "context_window"), remote)),
            KV("max_output", json_get(facts, "max_output_tokens")),
            KV("extra_output", json_int(facts, "extra_output_tokens")),
            KV("max_request_tokens", json_get(facts, "max_request_tokens")),
            KV("price", price_at(db, provider, name, config, local)),
            KV("gates", rates_gates(id, name, config, slot,
                                    remote ? 0 : json_int(provider, "concurrency")))));
}

json_t *route_to(struct db *db, const json_t *provider, const char *name)
{
    return route_with(db, provider, name, NULL);
}

json_t *route_or_successor(struct db *db, const json_t *provider, const char *name,
                           const json_t *slot)
{
    json_t *asked = route_with(db, provider, name, slot);
    json_t *route = asked;

    for (int steps = 0; json_get(route, "successor") && steps < MOST_SUCCESSIONS; steps++)
        route = route_with(db, provider, json_str(route, "successor"), slot);
    PUT(route, "asked", name);
    if (route == asked)
        return route;

    /* Limits set on the old name were meant for the account, so they pass on if there are no
     * others. */
    const json_t *heir = model_find(db, json_str(provider, "id"), json_str(route, "model"));
    if (!json_get(heir, "config"))
        PUT(route, "gates", json_get(asked, "gates"));

    PUT(route, "notice",
        strf("%s has retired %s, so %s is used in its place, at its own price.",
             json_str(provider, "name"), name, json_str(route, "model")));
    return route;
}

static json_t *keep_private(json_t *route, struct error *err)
{
    PUT(route, "private", json_true());
    if (json_bool(route, "local"))
        return route;
    fail_field(
        err, text_or(address_host(json_str(route, "base_url")), ""),
        "Privacy mode blocked the call: %s at %s runs in the cloud. Give the agent a local model.",
        json_str(route, "model"), json_str(route, "provider"));
    err->kind = ERR_FORBIDDEN;
    return NULL;
}

static json_t *work_out(struct db *db, bool private, const json_t *slot, struct error *err)
{
    const char *word = text_or(json_str(slot, "provider"), NULL);
    const char *model = text_or(json_str(slot, "model_id"), NULL);

    if (setting_int(SET_NULL_PROVIDERS)) {
        fail(err, ERR_UNAVAILABLE,
             DEGRADED_MARK " no model is called while TADPOLE_NULL_PROVIDERS is on.] Unset it and "
                           "restart.");
        return NULL;
    }
    if (!word && !model)
        model = setting_text(SET_DEFAULT_MODEL);
    if (!word && !(json_get(slot, "model_id") && model_find(db, NULL, model)))
        word = setting_text(SET_DEFAULT_PROVIDER);

    json_t *provider = word ? provider_named(db, word) : default_provider(db, model, private, err);
    if (!provider) {
        if (word)
            fail(err, ERR_UNAVAILABLE,
                 "There is no provider \"%s\". Add it with PUT /v1/infra/providers/{id}, or choose "
                 "another.",
                 word);
        return NULL;
    }
    apply_overrides(provider, slot);
    if (!provider_check_address(provider, err))
        return NULL;
    if (provider_lacks_key(provider)) {
        fail(err, ERR_UNAVAILABLE,
             "Provider %s has no API key. Set %s in .env and restart, or send one with PUT "
             "/v1/infra/providers/%s.",
             json_str(provider, "id"), json_str(provider, "key_setting"), json_str(provider, "id"));
        return NULL;
    }
    model = model ? model : usual_model(db, provider);
    if (!model) {
        fail(err, ERR_UNAVAILABLE,
             "Provider %s has no model. Give the agent a model_id, or register one with PUT "
             "/v1/infra/models/{id}.",
             json_str(provider, "id"));
        return NULL;
    }
    json_t *route = route_or_successor(db, provider, model, slot);
    return private ? keep_private(route, err) : route;
}

/* Runs by the hundred ask for the same route, so it is remembered by all that it depends on. */
const json_t *route_resolve_in(struct db *db, const char *cluster_id, const json_t *slot,
                               struct error *err)
{
    static const char *const unused[] = {"system_prompt", "pinned", "latest"};
    bool private = privacy_applies(db, cluster_id);
    json_t *asked = json_merge(json_merge(json_object(), slot), OBJECT(KV("private", private)));

    for (size_t i = 0; i < COUNT(unused); i++)
        (void)json_object_del(asked, unused[i]);

    const char *key = json_text(asked);
    const json_t *route = memo_get(db_memo(db), key);
    if (!route && (route = work_out(db, private, asked, err)))
        memo_put(db_memo(db), key, route);
    return route;
}

const json_t *route_resolve(struct db *db, const json_t *slot, struct error *err)
{
    return route_resolve_in(db, NULL, slot, err);
}
