/* checkups.c - the keeper's side of Test Trace and sync.
 *
 * The input is {provider, changes, model_id, vault_locked}, with the secrets {key, headers}. */
#include "sql/store/checkups.h"

#include "keeper/errands.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/models.h"
#include "sql/store/providers.h"
#include "sql/store/routes.h"

static json_t *provider_of(struct db *db, const json_t *errand)
{
    const json_t *input = json_get(errand, "input");

    return checkup_provider(db, json_str(input, "provider"), json_get(input, "changes"),
                            json_get(errand, "secrets"));
}

/* NULL if it is worth asking. */
static json_t *obstacle(const json_t *provider)
{
    struct error err;
    if (!provider)
        return errand_failure(FAULT_GONE, "The provider has been deleted.");
    if (!provider_check_address(provider, &err))
        return errand_failure(FAULT_NO_ADDRESS, err.detail);
    if (provider_lacks_key(provider))
        return errand_failure(
            FAULT_NO_KEY,
            strf("There is no API key for %s at this address. Enter one%s.",
                 json_str(provider, "name"),
                 json_bool(provider, "as_stored")
                     ? strf(", or set %s in .env and restart", json_str(provider, "key_setting"))
                     : ": a stored key is sent only to the address that it was stored for"));
    return NULL;
}

/* What an agent that names no model would get. A cloud's models are not tried unasked. */
static const char *model_to_try(struct db *db, const json_t *errand, const json_t *provider)
{
    const char *usual = json_str(provider, "default_model");
    const char *own =
        json_bool(provider, "as_stored")
            ? model_best(db, json_str(provider, "id"), usual || !provider_is_local(provider))
            : NULL;

    return text_or(json_str(json_get(errand, "input"), "model_id"), text_or(own, usual));
}

static json_t *prepare_trace(struct db *db, json_t *errand)
{
    const json_t *provider = provider_of(db, errand);
    json_t *failure = obstacle(provider);
    if (failure)
        return failure;

    const char *model = model_to_try(db, errand, provider);
    json_t *route =
        model ? route_or_successor(db, provider, model, NULL) : route_to_provider(db, provider);
    PUT(route, "native_tools", json_true());
    PUT(json_get(errand, "input"), "may_choose",
        json_boolean(provider_is_local(provider) || json_int(provider, "self_hosted")));
    return route;
}

static void remember_tools(struct db *db, const json_t *outcome)
{
    const json_t *calls = json_get(outcome, "calls_tools");

    model_learn(db, json_str(outcome, "provider"), json_str(outcome, "model"),
                OBJECT(KV("supports_tools", calls), KV("calls_tools", calls)));
}

static json_t *settle_trace(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *input = json_get(errand, "input");
    const char *asked = json_str(input, "model_id");
    const char *model = json_str(outcome, "model");
    const json_t *provider = provider_of(db, errand);
    bool retired = asked && provider && json_get(route_to(db, provider, asked), "successor");

    PUT(outcome, "provider", json_get(input, "provider"));
    bool remembered = json_get(outcome, "calls_tools") && json_bool(provider, "as_stored") &&
                      checkup_keep(db, json_bool(input, "vault_locked"), remember_tools, outcome);
    const char *message = strf("%s%s", retired ? strf("%s is retired. In its place, ", asked) : "",
                               json_str(outcome, "message"));

    return OBJECT(
        KV("reply", OBJECT(KV("status", "success"), KV("message", message), KV("model", model),
                           KV("calls_tools", json_get(outcome, "calls_tools")),
                           KV("remembered", remembered), KV("usage", json_get(outcome, "usage")),
                           KV("steps", json_get(outcome, "steps")))));
}

static json_t *prepare_sync(struct db *db, json_t *errand)
{
    const json_t *provider = provider_of(db, errand);
    json_t *failure = obstacle(provider);

    return failure ? failure : route_to_provider(db, provider);
}

static void remember_models(struct db *db, const json_t *outcome)
{
    models_discovered(db, json_str(outcome, "provider"), json_get(outcome, "models"));
}

static json_t *settle_sync(struct db *db, const json_t *errand, json_t *outcome)
{
    const json_t *input = json_get(errand, "input");
    const char *id = json_str(input, "provider");
    int64_t discovered = (int64_t)json_array_size(json_get(outcome, "models"));
    int64_t added = models_count_new(db, id, json_get(outcome, "models"));

    PUT(outcome, "provider", id);
    if (!provider_of(db, errand))
        return obstacle(NULL);
    if (!checkup_keep(db, json_bool(input, "vault_locked"), remember_models, outcome))
        return errand_failure(FAULT_LOCKED,
                              "The vault is locked, and new models could redirect the key of an "
                              "agent that names no provider. Nothing was changed. Unlock it with "
                              "POST /v1/vault/unlock.");
    return OBJECT(KV("reply", OBJECT(KV("status", "success"),
                                     KV("message", strf("Found %d chat model%s, %d of them new.",
                                                        (int)discovered, discovered == 1 ? "" : "s",
                                                        (int)added)),
                                     KV("added", added), KV("discovered", discovered))));
}

/* A local model may have to be loaded first. */
const struct errand_rules trace_rules = {
    ERRAND_TRACE,          "testing a provider",  .most_tries = 2,          .most_at_once = 8,
    .most_ms = 5 * MINUTE, .keep_ms = 5 * MINUTE, .prepare = prepare_trace, .settle = settle_trace,
};

const struct errand_rules sync_rules = {
    ERRAND_SYNC,           "listing models",      .most_tries = 3,         .most_at_once = 8,
    .most_ms = 2 * MINUTE, .keep_ms = 5 * MINUTE, .prepare = prepare_sync, .settle = settle_sync,
};
