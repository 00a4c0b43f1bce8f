/* providers.c - /v1/infra/providers: where models are served. Keys and custom headers are sealed as
 * they come in, and never go out. */
#include "sql/store/providers.h"

#include <ctype.h>
#include <string.h>

#include "handlers/providers.h"
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "lib/text.h"
#include "sql/store/meta.h"

#define PROVIDERS_PATH "/v1/infra/providers"
#define MOST_HEADERS 32

static json_t *find(struct request *req)
{
    return resource_found(req, "provider", provider_get(req->db, request_param(req, "id")));
}

static json_t *view(const json_t *provider)
{
    const json_t *config = json_get(provider, "config");
    json_t *shown = members_copy(
        json_object(), provider,
        NAMES("id", "name", "protocol", "base_url", "locality", "key_setting", "concurrency"));

    return json_merge(
        shown,
        OBJECT(KV("icon", json_get(config, "icon")),
               KV("external_id", json_get(config, "external_id")),
               KV("supports_steering_vectors", json_bool(config, "supports_steering_vectors")),
               KV("audio_model", json_get(config, "audio_model")),
               KV("default_config", json_get(config, "default_config")), KV("api_key", json_null()),
               KV("has_api_key", json_boolean(json_get(provider, "key"))),
               KV("key_from_settings", json_bool(provider, "key_from_settings")),
               KV("has_custom_headers", json_boolean(json_get(provider, "headers"))),
               KV("_links", resource_links(PROVIDERS_PATH, json_str(provider, "id")))));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (provider, providers_list(req->db))
        PUSH(views, view(provider));
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    const json_t *provider = find(req);

    return provider && reply_json(req, view(provider));
}

static bool is_header_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("!#$%&'*+-.^_`|~", *c))
            return false;
    return *name && field_is_line(name);
}

static bool check_headers(struct request *req)
{
    json_t *headers = json_get(req->body, "custom_headers");
    const char *name;
    json_t *value;

    if (json_object_size(headers) > MOST_HEADERS)
        return fail_field(&req->err, "/custom_headers",
                          "\"custom_headers\" may hold at most %d headers.", MOST_HEADERS);
    json_object_foreach (headers, name, value)
        if (!is_header_name(name) || !field_is_key(json_string_value(value)))
            return fail_field(&req->err, "/custom_headers",
                              "\"custom_headers\" must map header names, such as X-Team, to "
                              "strings of one line and at most 8 KiB.");
    return true;
}

static json_t *config_of(struct request *req)
{
    const json_t *defaults = json_get(req->body, "default_config");
    json_t *config = members_copy(
        json_object(), req->body,
        NAMES("icon", "external_id", "supports_steering_vectors", "audio_model", "concurrency"));

    if (!text_blank(json_str(defaults, "api_key")))
        request_warn(req, "The key in \"default_config\" was not stored. Send it as \"api_key\".");
    if (defaults)
        PUT(config, "default_config", members_without(defaults, NAMES("api_key")));
    return config;
}

json_t *provider_secrets(struct request *req)
{
    const char *key = json_str(req->body, "api_key");
    const json_t *headers = json_get(req->body, "custom_headers");
    json_t *row = json_object();

    if (key)
        PUT(row, "key", meta_seal(req->db, text_trim(key)));
    if (headers)
        PUT(row, "headers",
            json_object_size(headers) ? meta_seal(req->db, json_text(headers)) : NULL);
    return row;
}

static json_t *row_of(struct request *req)
{
    return members_copy(json_merge(OBJECT(KV("config", config_of(req))), provider_secrets(req)),
                        req->body, NAMES("name", "protocol", "base_url", "locality"));
}

/* A secret was given for one address, and a PUT that only forgets base_url moves it to another. */
static void drop_old_secrets(struct request *req, const json_t *before, json_t *row)
{
    if (!json_object_get(row, "key") && json_get(before, "key") &&
        !json_bool(before, "key_from_settings")) {
        PUT(row, "key", json_null());
        request_warn(req, "The stored API key was removed, since the address changed. Send "
                          "\"api_key\" to use one there.");
    }
    if (!json_object_get(row, "headers") && json_get(before, "headers")) {
        PUT(row, "headers", json_null());
        request_warn(req, "The stored custom headers were removed, since the address changed.");
    }
}

bool provider_check(struct request *req)
{
    if (!field_is_id(request_param(req, "id")))
        return fail_field(&req->err, "/id", "A provider's id must be " FIELD_ID_RULE ".");
    return resource_check_id(req) && check_headers(req);
}

static bool put(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!provider_check(req))
        return false;

    /* Only the store knows which address a preset gives, so the two are compared once saved. */
    const json_t *before = provider_get(req->db, id);
    json_t *row = row_of(req);
    provider_save(req->db, id, row);
    if (before &&
        !text_is(json_str(before, "base_url"), json_str(provider_get(req->db, id), "base_url"))) {
        drop_old_secrets(req, before, row);
        provider_save(req->db, id, row);
    }
    return reply_json(req,
                      OBJECT(KV("status", "updated"), KV("id", id), KV("warnings", req->warnings),
                             KV("_links", resource_links(PROVIDERS_PATH, id))));
}

static bool destroy(struct request *req)
{
    const char *id = request_param(req, "id");

    return find(req) && provider_delete(req->db, id) &&
           reply_json(req, OBJECT(KV("status", "deleted"), KV("id", id)));
}

const char *const provider_protocols[] = {
    "openai",     "anthropic", "google",   "gemini",   "ollama", "groq",      "mistral",
    "perplexity", "fireworks", "together", "deepseek", "xai",    "inception", "openrouter",
    "cerebras",   "sambanova", "azure",    "llamacpp", "vllm",   "lmstudio",  NULL,
};

static const struct field put_fields[] = {
    {"id", FIELD_LINE, "If given, the same as in the path."},
    {"name", FIELD_LINE, .required = true},
    {"protocol", FIELD_LINE, "Use openai for any compatible server.", .choices = provider_protocols,
     .required = true},
    {"base_url", FIELD_URL, "Otherwise the vendor's own."},
    {"locality", FIELD_LINE, "Otherwise judged from the address.",
     .choices = CHOICES("local", "cloud")},
    {"api_key", FIELD_LINE, "Never shown. Null keeps the stored key; empty removes it.",
     .is_key = true},
    {"custom_headers", FIELD_OBJECT, "Never shown. Null keeps those stored; {} removes them."},
    {"concurrency", FIELD_INT,
     "Calls at a time, over all its models. 0 for no limit. Otherwise its preset's.", .max = 1e9},
    {"icon", FIELD_TEXT},
    {"external_id", FIELD_LINE},
    {"default_config", FIELD_OBJECT,
     "The model, sampling, max_tokens and reasoning_depth of slots that give none.",
     .fields = slot_fields},
    {"supports_steering_vectors", FIELD_BOOL},
    {"audio_model", FIELD_LINE, "The model that transcribes there."},
    {NULL},
};

static const struct field provider_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"protocol", FIELD_LINE, .required = true},
    {"base_url", FIELD_URL},
    {"locality", FIELD_LINE, .choices = CHOICES("local", "cloud")},
    {"key_setting", FIELD_LINE, "The setting that can hold its key.", .nullable = true},
    {"has_api_key", FIELD_BOOL, .required = true},
    {"key_from_settings", FIELD_BOOL, "Whether the key in use is that of key_setting."},
    {"has_custom_headers", FIELD_BOOL},
    {"concurrency", FIELD_INT, "The limit in force.", .nullable = true},
    LINKS_FIELD,
    {NULL},
};

const struct route provider_routes[] = {
    {"GET", PROVIDERS_PATH, "list_providers", "List the providers, in order of preference.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = provider_fields,
     .handle = list},
    {"GET", PROVIDERS_PATH "/{id}", "get_provider", "Read a provider.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = provider_fields, .handle = get},
    {"PUT", PROVIDERS_PATH "/{id}", "put_provider", "Create or replace a provider.",
     .body = put_fields, .reply = outcome_fields, .handle = put},
    {"DELETE", PROVIDERS_PATH "/{id}", "delete_provider", "Delete a provider and its models.",
     .reply = outcome_fields, .handle = destroy},
    {NULL},
};
