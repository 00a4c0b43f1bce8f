/* fallbacks.c - /v1/infra/fallbacks: the models that any agent tries once its own have failed. */
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "lib/text.h"
#include "sql/store/providers.h"
#include "sql/store/rates.h"
#include "sql/store/slots.h"

#define FALLBACKS_PATH "/v1/infra/fallbacks"

static bool get(struct request *req)
{
    EACH (fallback, fallbacks_get(req->db))
        slot_warn(req, NULL, fallback);
    return reply_json(
        req, OBJECT(KV("fallbacks", fallbacks_get(req->db)), KV("warnings", req->warnings),
                    KV("_links", OBJECT(KV("self", reply_link("GET", FALLBACKS_PATH)),
                                        KV("update", reply_link("PUT", FALLBACKS_PATH))))));
}

static bool put(struct request *req)
{
    const json_t *fallbacks = json_get(req->body, "fallbacks");

    if (json_array_size(fallbacks) > MOST_FALLBACKS)
        return fail_field(&req->err, "/fallbacks", "\"fallbacks\" may hold at most %d models.",
                          MOST_FALLBACKS);
    EACH (fallback, fallbacks)
        if (!provider_named(req->db, json_str(fallback, "provider")))
            return fail_field(&req->err, strf("/fallbacks/%zu/provider", fallback_index),
                              "There is no provider \"%s\". Add it first, with PUT "
                              "/v1/infra/providers/{id}.",
                              json_str(fallback, "provider"));
    fallbacks_set(req->db, fallbacks);
    rates_reconsider(req->db);
    return get(req);
}

static const struct field fallback_fields[] = {
    {"provider", FIELD_LINE, "A provider's id.", .alias = "provider_id", .required = true},
    {"model_id", FIELD_LINE, "The model's name there.", .required = true},
    {NULL},
};

static const struct field put_fields[] = {
    {"fallbacks", FIELD_OBJECTS, "In the order to try them.", .fields = fallback_fields,
     .required = true},
    {NULL},
};

static const struct field list_fields[] = {
    {"fallbacks", FIELD_OBJECTS, .fields = fallback_fields, .required = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

const struct route fallback_routes[] = {
    {"GET", FALLBACKS_PATH, "get_fallbacks", "Read the engine's fallback models.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = list_fields, .handle = get},
    {"PUT", FALLBACKS_PATH, "put_fallbacks", "Replace the engine's fallback models.",
     .body = put_fields, .reply = list_fields, .handle = put},
    {NULL},
};
