/* models.c - /v1/infra/models: what each provider's models can do, and what they cost. */
#include "sql/store/models.h"

#include "handlers/resources.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/catalog.h"
#include "sql/store/providers.h"
#include "sql/store/routes.h"

#define MODELS_PATH "/v1/infra/models"
#define INPUT_PRICE "input_usd_per_mtok"
#define OUTPUT_PRICE "output_usd_per_mtok"
#define CACHED_PRICE "cached_usd_per_mtok"
#define WRITE_PRICE "cache_write_usd_per_mtok"

static const struct field capability_fields[] = {
    {"supports_tools", FIELD_BOOL, "If false, tools go through schema-constrained output."},
    {"supports_vision", FIELD_BOOL},
    {"supports_structured_output", FIELD_BOOL, "If false, no schema is sent to constrain it."},
    {"supports_reasoning", FIELD_BOOL, "If true, it is sent a slot's reasoning_depth."},
    {"supports_halting_tool", FIELD_BOOL, "Only kept and shown."},
    {"context_window", FIELD_INT, "In tokens."},
    {"max_output_tokens", FIELD_INT},
    {NULL},
};

static const struct field put_fields[] = {
    {"id", FIELD_LINE, "If given, the same as in the path."},
    {"name", FIELD_LINE, "What the provider calls it.", .required = true},
    {"provider_id", FIELD_LINE, .required = true},
    {"provider", FIELD_LINE, "Kept and shown. Otherwise the provider's protocol."},
    {"modality", FIELD_LINE, .choices = MODALITIES},
    {"capabilities", FIELD_OBJECT, "These override what is learned.", .fields = capability_fields},
    {INPUT_PRICE, FIELD_USD, "Dollars for a million tokens. Give both prices or neither.",
     .max = 1000000},
    {OUTPUT_PRICE, FIELD_USD, "Reasoning is billed as output.", .max = 1000000},
    {CACHED_PRICE, FIELD_USD, "For input read from the provider's cache. Otherwise as input.",
     .max = 1000000},
    {WRITE_PRICE, FIELD_USD,
     "For input written to it. Otherwise as input, or at Anthropic a quarter more.",
     .max = 1000000},
    RATE_FIELDS,
    {NULL},
};

static json_t *find(struct request *req)
{
    return resource_found(req, "model", model_get(req->db, request_param(req, "id")));
}

/* An empty price is that of a free model. */
static json_t *price_view(const json_t *parts)
{
    struct price price = money_price(parts);

    if (!parts)
        return json_null();
    return OBJECT(KV(INPUT_PRICE, money_to_usd(price.input)),
                  KV(OUTPUT_PRICE, money_to_usd(price.output)),
                  KV(CACHED_PRICE, money_to_usd(price.cached)),
                  KV(WRITE_PRICE, money_to_usd(price.cache_write)));
}

static json_t *view(struct db *db, const json_t *model)
{
    const json_t *config = json_get(model, "config");
    const json_t *provider = provider_get(db, json_str(model, "provider_id"));
    const json_t *route = route_to(db, provider, json_str(model, "name"));
    json_t *known =
        json_merge(catalog_facts(db, json_str(provider, "preset"), json_str(model, "name")),
                   json_get(model, "learned"));
    json_t *shown = members_copy(members_declared(put_fields, config), model,
                                 NAMES("id", "name", "provider_id", "learned"));

    json_merge(known, json_get(config, "capabilities"));
    return json_merge(
        shown,
        OBJECT(
            KV("provider", text_or(json_str(config, "provider"), json_str(provider, "protocol"))),
            KV("modality", text_or(json_str(config, "modality"), "llm")),
            KV("capabilities", members_declared(capability_fields, known)),
            KV("given_capabilities", json_get(config, "capabilities")),
            KV("discovered", json_boolean(!config)), KV("successor", json_get(route, "successor")),
            KV("price", price_view(json_get(route, "price"))),
            KV("_links", resource_links(MODELS_PATH, json_str(model, "id")))));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (model, models_list(req->db))
        PUSH(views, view(req->db, model));
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    const json_t *model = find(req);

    return model && reply_json(req, view(req->db, model));
}

static bool check(struct request *req, const char *id, const char *provider)
{
    bool has_input = json_get(req->body, INPUT_PRICE);
    bool has_output = json_get(req->body, OUTPUT_PRICE);

    if (!field_is_line(id) || text_blank(id))
        return fail_field(&req->err, "/id", "A model's id must be one short line.");
    if (has_input != has_output)
        return fail_field(&req->err, has_input ? "/" OUTPUT_PRICE : "/" INPUT_PRICE,
                          "Give both \"" INPUT_PRICE "\" and \"" OUTPUT_PRICE "\", or neither.");
    if (!has_input && (json_get(req->body, CACHED_PRICE) || json_get(req->body, WRITE_PRICE)))
        return fail_field(&req->err, "/" INPUT_PRICE,
                          "A cache price needs \"" INPUT_PRICE "\" and \"" OUTPUT_PRICE
                          "\" beside it.");
    if (provider_get(req->db, provider))
        return resource_check_id(req);
    fail(&req->err, ERR_BAD_REQUEST,
         "There is no provider \"%s\". Add it first, with PUT /v1/infra/providers/{id}.",
         text_clip(provider, 200));
    return request_blame(req, "/provider_id");
}

static bool put(struct request *req)
{
    const char *id = request_param(req, "id");
    const char *provider = json_str(req->body, "provider_id");

    if (!check(req, id, provider))
        return false;
    model_save(req->db, id, provider, json_str(req->body, "name"),
               members_without(req->body, NAMES("id", "name", "provider_id")));
    return reply_json(req, OBJECT(KV("status", "updated"), KV("id", id),
                                  KV("_links", resource_links(MODELS_PATH, id))));
}

static bool destroy(struct request *req)
{
    const char *id = request_param(req, "id");

    return find(req) && model_delete(req->db, id) &&
           reply_json(req, OBJECT(KV("status", "deleted"), KV("id", id)));
}

static const struct field price_fields[] = {
    {INPUT_PRICE, FIELD_USD},
    {OUTPUT_PRICE, FIELD_USD},
    {CACHED_PRICE, FIELD_USD},
    {WRITE_PRICE, FIELD_USD},
    {NULL},
};

static const struct field model_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"provider_id", FIELD_ID, .required = true},
    {"modality", FIELD_LINE},
    {"capabilities", FIELD_OBJECT, "What was given, else what was learned, else null."},
    {"given_capabilities", FIELD_OBJECT, "Only what was given.", .nullable = true},
    {"learned", FIELD_OBJECT, "What the provider itself has shown."},
    {"discovered", FIELD_BOOL, "Listed by the provider, and never given through the API."},
    {"successor", FIELD_LINE, "If it is retired: the model used in its place.", .nullable = true},
    {"price", FIELD_OBJECT, "What a call is charged. Null if unknown.", .fields = price_fields,
     .nullable = true},
    LINKS_FIELD,
    {NULL},
};

const struct route model_routes[] = {
    {"GET", MODELS_PATH, "list_models", "List the registered and discovered models.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = model_fields,
     .handle = list},
    {"GET", MODELS_PATH "/{id}", "get_model", "Read a model.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = model_fields, .handle = get},
    {"PUT", MODELS_PATH "/{id}", "put_model", "Create or replace a model.", .body = put_fields,
     .reply = outcome_fields, .handle = put},
    {"DELETE", MODELS_PATH "/{id}", "delete_model", "Delete a model.", .reply = outcome_fields,
     .handle = destroy},
    {NULL},
};
