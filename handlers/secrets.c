/* secrets.c - /v1/vault/secrets: named secrets. They can be set and removed, and never read. */
#include "sql/store/secrets.h"

#include <string.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/placeholder.h"
#include "lib/text.h"
#include "sql/store/mcp_servers.h"

#define SECRETS_PATH "/v1/vault/secrets"
#define MOST_VALUE_BYTES (64 * KIB)

static bool list(struct request *req)
{
    return reply_json(req, secrets_list(req->db));
}

static bool store(struct request *req, const char *value)
{
    const char *name = request_param(req, "id");

    secret_store(req->db, name, value);
    router_audit(req, NULL);
    return mcp_servers_note_secret(req->db, name, &req->err) && reply_ok(req, NULL);
}

static bool set(struct request *req)
{
    const char *value = text_trim(json_str(req->body, "value"));

    if (!placeholder_name_is_valid(request_param(req, "id")))
        return fail_field(
            &req->err, "/name",
            "\"name\" must be up to 128 letters, digits and '_', with no digit first.");
    if (strlen(value) > MOST_VALUE_BYTES)
        return fail_field(&req->err, "/value", "\"value\" must be at most %zu KiB long.",
                          MOST_VALUE_BYTES / KIB);
    return store(req, value);
}

static bool destroy(struct request *req)
{
    json_t *found = NULL;

    EACH (secret, secrets_list(req->db))
        if (text_is(json_str(secret, "name"), request_param(req, "id")))
            found = secret;
    if (json_bool(found, "from_settings"))
        return fail(&req->err, ERR_CONFLICT,
                    "%s comes from the engine's settings. Remove it there, and restart.",
                    json_str(found, "name"));
    return resource_found(req, "secret", found) && store(req, NULL);
}

static const struct field secret_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"from_settings", FIELD_BOOL, "Whether the value in use is a setting's.", .required = true},
    {"updated_at", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field value_fields[] = {
    {"value", FIELD_TEXT, "White space round it is dropped.", .required = true},
    {NULL},
};

const struct route secret_routes[] = {
    {"GET", SECRETS_PATH, "list_secrets", "The names of the secrets.", .gives = GIVES_LIST,
     .reply = secret_fields, .handle = list},
    {"PUT", SECRETS_PATH "/{id}", "set_secret", "Set the secret of this name.",
     .audits_itself = true, .body = value_fields, .reply = outcome_fields, .handle = set},
    {"DELETE", SECRETS_PATH "/{id}", "delete_secret", "Remove the secret of this name.",
     .audits_itself = true, .reply = outcome_fields, .handle = destroy},
    {NULL},
};
