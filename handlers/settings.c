/* settings.c - /v1/env-schema: which settings exist and which are set. Never their values. */
#include "lib/settings.h"

#include <stdlib.h>

#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/providers.h"

#define SCHEMA_PATH "/v1/env-schema"

static const char *const type_names[] = {
    [SETTING_TEXT] = "string", [SETTING_TOKEN] = "string", [SETTING_INT] = "number",
    [SETTING_USD] = "number",  [SETTING_BOOL] = "boolean", [SETTING_IP] = "string",
    [SETTING_HOST] = "string", [SETTING_KEY] = "string",
};

static json_t *view(const struct setting *setting, bool is_set)
{
    return OBJECT(KV("name", setting->name), KV("required", json_false()),
                  KV("sensitive", setting->sensitive), KV("description", setting->doc),
                  KV("type", type_names[setting->type]),
                  KV("hasDefault", json_boolean(setting->fallback)),
                  KV("default", setting->fallback), KV("isSet", is_set));
}

/* Secrets are kept out of this program's environment, so the supervisor says what it was given. */
static bool was_given(enum setting_id id)
{
    const char *names = getenv(SETTINGS_GIVEN);

    return names ? json_holds(request_split(names), settings[id].name) : setting_is_set(id);
}

static bool get(struct request *req)
{
    json_t *variables = json_array();

    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        PUSH(variables, view(&settings[id], was_given(id)));
    EACH (key, providers_key_settings(req->db)) {
        const struct setting setting = {
            .name = json_str(key, "name"),
            .doc = strf("The API key of provider %s.", json_str(key, "provider")),
            .sensitive = true,
        };
        PUSH(variables, view(&setting, json_bool(key, "is_set")));
    }
    EACH (address, providers_address_settings(req->db)) {
        const struct setting setting = {
            .name = json_str(address, "name"),
            .doc = strf("The address of provider %s.", json_str(address, "provider")),
        };
        PUSH(variables, view(&setting, json_bool(address, "is_set")));
    }
    return reply_ok(req, OBJECT(KV("count", (int64_t)json_array_size(variables)),
                                KV("variables", variables),
                                KV("_links", OBJECT(KV("self", reply_link("GET", SCHEMA_PATH))))));
}

static const struct field variable_fields[] = {
    {"name", FIELD_LINE},
    {"description", FIELD_TEXT},
    {"type", FIELD_LINE, .choices = CHOICES("string", "number", "boolean")},
    {"required", FIELD_BOOL},
    {"sensitive", FIELD_BOOL},
    {"hasDefault", FIELD_BOOL},
    {"default", FIELD_LINE, .nullable = true},
    {"isSet", FIELD_BOOL},
    {NULL},
};

static const struct field schema_fields[] = {
    STATUS_FIELD,
    {"count", FIELD_INT},
    {"variables", FIELD_OBJECTS, .fields = variable_fields},
    LINKS_FIELD,
    {NULL},
};

const struct route setting_routes[] = {
    {"GET", SCHEMA_PATH, "get_env_schema", "The settings, and which of them are set.",
     .reply = schema_fields, .handle = get},
    {NULL},
};
