#include "handlers/slots.h"

#include "handlers/resources.h"
#include "lib/address.h"
#include "lib/text.h"
#include "sql/store/meta.h"
#include "sql/store/routes.h"

#define RATE_NAMES "rpm", "rpd", "tpm", "tpd", "concurrency"

const struct field connector_fields[] = {
    {"type", FIELD_LINE, .required = true},
    {"uri", FIELD_LINE, .required = true},
    {NULL},
};

const struct field slot_fields[] = {
    SLOT_SHARED_FIELDS(true),
    {"modality", FIELD_LINE, "Images go to a vision slot. A voice or audio slot takes no tasks.",
     .choices = MODALITIES},
    RATE_FIELDS,
    {"skills", FIELD_LINES},
    {"workflows", FIELD_LINES},
    {"mcp_tools", FIELD_LINES},
    {"steering_vectors", FIELD_LINES},
    {"connector_configs", FIELD_OBJECTS, .fields = connector_fields},
    {"extra_parameters", FIELD_OBJECT},
    {NULL},
};

json_t *slot_flat_members(const json_t *body)
{
    static const struct field shared[] = {SLOT_SHARED_FIELDS(false)};
    json_t *members = json_object();

    for (size_t i = 0; i < COUNT(shared); i++)
        members_copy(members, body, NAMES(shared[i].name));
    return members;
}

static const char *destination(const json_t *slot)
{
    return strf("%s\n%s", text_or(json_str(slot, "provider"), ""),
                address_join(text_or(json_str(slot, "base_url"), ""), ""));
}

static const char *key_for(struct request *req, const json_t *stored, const json_t *wanted)
{
    const char *given = json_str(wanted, "api_key");

    if (given)
        return meta_seal(req->db, text_trim(given));
    if (text_is(destination(stored), destination(wanted)))
        return json_str(stored, "key");
    if (json_get(stored, "key"))
        request_warn(req, "The agent's own API key was left out, since it was given for another "
                          "provider or address. Send api_key to use one there.");
    return NULL;
}

json_t *slot_replace(struct request *req, const json_t *stored, const json_t *wanted)
{
    json_t *members = members_without(wanted, NAMES("api_key"));
    json_t *slot = json_object();
    const char *name;
    json_t *value;

    PUT(members, "key", key_for(req, stored, wanted));
    json_object_foreach (members, name, value)
        if (!json_is_null(value) && !text_is(json_string_value(value), ""))
            PUT(slot, name, value);
    return slot;
}

json_t *slot_changed(struct request *req, const json_t *own, const json_t *given)
{
    bool moves = json_get(given, "provider") &&
                 !text_is(json_str(given, "provider"), json_str(own, "provider"));
    json_t *wanted = moves ? members_without(own, NAMES("model_id", "base_url"))
                           : json_merge(json_object(), own);

    return slot_replace(req, own, json_merge(wanted, given));
}

const json_t *slot_overridden(struct request *req, const json_t *own)
{
    json_t *given = members_copy(json_object(), req->body, NAMES("api_key", RATE_NAMES));

    for (const char *const *name = NAMES("provider", "model_id", "base_url"); *name; name++)
        if (!text_blank(json_str(req->body, *name)))
            PUT(given, *name, json_get(req->body, *name));
    return json_object_size(given) == 0 ? own : slot_changed(req, own, given);
}

json_t *slot_view(const json_t *slot)
{
    if (!json_is_object(slot))
        return json_null();
    return json_merge(
        members_declared(slot_fields, slot),
        OBJECT(KV("api_key", json_null()), KV("has_api_key", json_boolean(json_get(slot, "key")))));
}

void slot_warn(struct request *req, const char *cluster_id, const json_t *slot)
{
    struct error why;
    const json_t *route = route_resolve_in(req->db, cluster_id, slot, &why);

    if (!route || json_get(route, "notice"))
        request_warn(req, "%s", route ? json_str(route, "notice") : why.detail);
}
