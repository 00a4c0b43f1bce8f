#include "sql/store/routes.h"

#include <string.h>

#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/models.h"
#include "sql/store/privacy.h"
#include "sql/store/providers.h"

static bool is_local(const json_t *provider)
{
    return text_is(json_str(provider, "locality"), "local");
}

static bool lacks_key(const json_t *provider)
{
    return json_get(provider, "key_setting") && !json_get(provider, "key") &&
           !json_get(provider, "headers") && !is_local(provider);
}

static const char *usual_model(struct db *db, const json_t *provider)
{
    return text_or(model_best(db, json_str(provider, "id"), false),
                   json_str(provider, "default_model"));
}

static json_t *default_provider(struct db *db, const char *model, bool private, struct error *err)
{
    const json_t *registered = model ? model_find(db, NULL, model) : NULL;
    const char *keyed = NULL;

    if (registered)
        return provider_get(db, json_str(registered, "provider_id"));
    EACH (provider, providers_list(db)) {
        if (private && !is_local(provider))
            continue;
        bool has_key = json_get(provider, "key") != NULL;
        if (!lacks_key(provider) && (usual_model(db, provider) || (model && has_key)))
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
        bool openai_style = text_ends(url, "/v1");
        json_merge(provider, OBJECT(KV("base_url", url), KV("key", json_null()),
                                    KV("headers", json_null()), KV("key_setting", json_null()),
                                    KV("locality", address_looks_local(url) ? "local" : "cloud")));
        if (openai_style)
            PUT(provider, "wire", "openai");
    }
    if (json_get(slot, "key"))
        PUT(provider, "key", json_get(slot, "key"));
}

/* What the operator said, else what the provider has shown. */
static json_t *capability(const json_t *model, const char *name)
{
    json_t *said = json_get(json_get(json_get(model, "config"), "capabilities"), name);
    return said ? said : json_get(json_get(model, "learned"), name);
}

/* Ollama passes these on to its own cloud, wherever it runs itself. */
static bool runs_remotely(const json_t *model, const char *name)
{
    const char *tag = strrchr(name, ':');
    size_t len = tag ? strlen(tag) : 0;

    return json_is_true(capability(model, "remote")) ||
           (len >= 6 && strchr(":-", tag[len - 6]) && strcasecmp(tag + len - 5, "cloud") == 0);
}

json_t *route_to_provider(struct db *db, const json_t *provider)
{
    return OBJECT(
        KV("provider", json_get(provider, "id")), KV("wire", json_get(provider, "wire")),
        KV("base_url", json_get(provider, "base_url")), KV("key", json_get(provider, "key")),
        KV("headers", json_get(provider, "headers")), KV("quirks", json_get(provider, "quirks")),
        KV("local", is_local(provider)), KV("private", privacy_applies(db, NULL)));
}

json_t *route_to(struct db *db, const json_t *provider, const char *name)
{
    const json_t *model = model_find(db, json_str(provider, "id"), name);
    const json_t *config = json_get(model, "config");

    name = text_or(json_str(model, "name"), name);

    /* The shipped prices are for vendors. On the firm's own machines a model is free unless priced.
     */
    bool local = is_local(provider) && !runs_remotely(model, name);
    json_t *price = model_price(db, name, config, local && !json_get(provider, "key_setting"));

    return json_merge(route_to_provider(db, provider),
                      OBJECT(KV("model", name), KV("local", local),
                             KV("native_tools",
                                json_boolean(!json_is_false(capability(model, "supports_tools")))),
                             KV("context_window", capability(model, "context_window")),
                             KV("max_output", capability(model, "max_output_tokens")),
                             KV("price", !price && local ? json_array() : price)));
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

json_t *route_resolve(struct db *db, const json_t *slot, struct error *err)
{
    return route_resolve_in(db, NULL, slot, err);
}

json_t *route_resolve_in(struct db *db, const char *cluster_id, const json_t *slot,
                         struct error *err)
{
    bool private = privacy_applies(db, cluster_id);
    const char *word = text_or(json_str(slot, "provider"), NULL);
    const char *model = text_or(json_str(slot, "model_id"), NULL);

    if (setting_int(SET_NULL_PROVIDERS)) {
        fail(err, ERR_UNAVAILABLE,
             "[DEGRADED: no model is called while TADPOLE_NULL_PROVIDERS is on.] Unset it and "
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
    if (lacks_key(provider)) {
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
    json_t *route = route_to(db, provider, model);
    return private ? keep_private(route, err) : route;
}
