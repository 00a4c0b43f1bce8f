/* checkups.c - Test Trace and sync: a worker asks a provider, and the keeper writes the reply. */
#include "fcgi/vault.h"
#include "handlers/errands.h"
#include "handlers/providers.h"
#include "handlers/resources.h"
#include "lib/errands.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/keys.h"
#include "sql/store/providers.h"

static bool send(struct request *req, const char *kind)
{
    json_t *input = OBJECT(
        KV("provider", request_param(req, "id")),
        KV("changes",
           members_copy(json_object(), req->body, NAMES("protocol", "base_url", "locality"))),
        KV("model_id", text_or(text_trim(text_or(json_str(req->body, "model_id"), "")), NULL)),
        KV("vault_locked", json_boolean(keys_password(req->db) && !vault_time_left())));

    return errand_await(req, kind, input, provider_secrets(req));
}

static bool is_stored(struct request *req)
{
    return resource_found(req, "provider", provider_get(req->db, request_param(req, "id")));
}

static bool test(struct request *req)
{
    if (!json_get(req->body, "protocol") && !is_stored(req))
        return false;
    if (!provider_check(req))
        return false;
    if (setting_int(SET_NULL_PROVIDERS))
        return fail(&req->err, ERR_UNAVAILABLE,
                    "No model is called while TADPOLE_NULL_PROVIDERS is on. Unset it and restart.");
    return send(req, ERRAND_TRACE);
}

static bool sync_models(struct request *req)
{
    return is_stored(req) && send(req, ERRAND_SYNC);
}

static const struct field test_fields[] = {
    {"id", FIELD_LINE, "If given, the same as in the path."},
    {"protocol", FIELD_LINE, "Needed if the provider is not stored.",
     .choices = provider_protocols},
    {"base_url", FIELD_URL, "Stored secrets go only to the stored address."},
    {"locality", FIELD_LINE, .choices = CHOICES("local", "cloud")},
    {"api_key", FIELD_LINE, "Not stored. Null for the stored key; empty for none.", .is_key = true},
    {"custom_headers", FIELD_OBJECT, "Not stored. Null for those stored; {} for none."},
    {"model_id", FIELD_LINE, "Otherwise the one that agents get by default."},
    {NULL},
};

static const struct field step_fields[] = {
    {"name", FIELD_LINE}, {"ok", FIELD_BOOL}, {"ms", FIELD_INT}, {"detail", FIELD_TEXT}, {NULL},
};

static const struct field trace_fields[] = {
    STATUS_FIELD,
    {"message", FIELD_TEXT, .required = true},
    {"model", FIELD_LINE, "The one that was called.", .nullable = true},
    {"calls_tools", FIELD_BOOL, "Null if the test could not tell.", .nullable = true},
    {"remembered", FIELD_BOOL, "Whether calls_tools was stored for the model."},
    {"usage", FIELD_OBJECT, "{input, output}, in tokens.", .nullable = true},
    {"steps", FIELD_OBJECTS, "A problem has these too.", .fields = step_fields, .required = true},
    {NULL},
};

static const struct field sync_fields[] = {
    {"api_key", FIELD_LINE, "For this request only. Otherwise the stored key.", .is_key = true},
    {NULL},
};

static const struct field synced_fields[] = {
    STATUS_FIELD,
    {"message", FIELD_TEXT, .required = true},
    {"added", FIELD_INT, "How many were not registered before.", .required = true},
    {"discovered", FIELD_INT, "How many chat models it lists.", .required = true},
    {NULL},
};

const struct route checkup_routes[] = {
    {"POST", "/v1/infra/providers/{id}/test", "test_provider",
     "Test Trace: call a model, to check the address, the key and its use of tools.",
     .body = test_fields, .body_optional = true, .reply = trace_fields, .handle = test},
    {"POST", "/v1/infra/providers/{id}/sync", "sync_provider",
     "Register the chat models that a provider lists.", .body = sync_fields, .body_optional = true,
     .reply = synced_fields, .handle = sync_models},
    {NULL},
};
