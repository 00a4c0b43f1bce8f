/* memory.c - searching memory, its embedder, and how far indexing has come. */
#include <inttypes.h>

#include "handlers/resources.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/accounts.h"
#include "sql/store/embedder.h"
#include "sql/store/lookups.h"
#include "sql/store/privacy.h"
#include "sql/store/search.h"

#define EMBEDDER_PATH "/v1/memory/embedder"
#define USUAL_HITS 20

static bool search(struct request *req)
{
    const json_t *query = req->query;
    int64_t most = json_int(query, "limit");
    const char *owner = text_or(json_str(query, "owner"), NULL);

    if (owner && !json_get(query, "scope"))
        return fail_field(&req->err, "/scope", "\"scope\" must say what kind of owner that is.");
    if (text_is(req->method, "HEAD"))
        return true;

    int64_t id = lookup_add(
        req->db, 0, NULL,
        OBJECT(KV("query", json_get(query, "query")), KV("most", most ? most : USUAL_HITS),
               KV("mode", json_get(query, "mode")), KV("only_kind", json_get(query, "scope")),
               KV("only_owner", owner), KV("reach", db_acting(req->db).reach),
               KV("mission_id", text_or(json_str(query, "mission_id"), NULL))));
    return reply_later(req, strf(TOPIC_LOOKUP "%" PRId64, id));
}

static json_t *embedder_view(const json_t *embedder, const json_t *route)
{
    const json_t *price = json_get(route, "price");

    if (!json_get(embedder, "provider"))
        return NULL;

    json_t *view = members_copy(
        OBJECT(KV("local", json_get(route, "local")),
               KV("usd_per_mtok", price ? JSON(money_to_usd(money_price(price).input)) : NULL),
               KV("own_price", json_boolean(json_get(embedder, "price")))),
        embedder, NAMES("provider", "model", "dimensions"));
    return json_merge(view, json_get(embedder, "rates"));
}

static bool status(struct request *req)
{
    struct error unusable;
    const json_t *embedder = embedder_get(req->db);
    const json_t *route = embedder_route(req->db, embedder, &unusable);
    bool is_set = json_get(embedder, "provider") != NULL;
    bool local = json_bool(route, "local");
    int64_t space = is_set ? json_int(embedder, "space") : 0;
    json_t *view = passages_census(req->db, space, local);
    const json_t *skips = embedder_skipped(req->db, space);
    int64_t pending =
        json_int(view, "passages") - json_int(view, "embedded") - json_int(view, "kept_private");
    const char *error = route ? json_str(embedder, "error") : unusable.detail;
    const char *held_back = route && !local && privacy_applies(req->db, NULL)
                                ? "Privacy mode is on, and the embedder runs in the cloud."
                                : json_str(embedder, "held_back");
    const char *state = !is_set                                            ? "off"
                        : error                                            ? "failing"
                        : held_back                                        ? "held_back"
                        : pending > 0 || !json_int(embedder, "dimensions") ? "indexing"
                                                                           : "ready";

    json_merge(view, embedder_spending(req->db));
    return reply_json(
        req,
        json_merge(view,
                   OBJECT(KV("state", state), KV("embedder", embedder_view(embedder, route)),
                          KV("note", text_or(error, held_back)),
                          KV("retry_at", json_time(json_int(embedder, "retry_at"))),
                          KV("embedded", json_int(view, "embedded") - json_int(skips, "skipped")),
                          KV("pending", is_set ? pending : 0),
                          KV("skipped", json_get(skips, "skipped")),
                          KV("skipped_why", json_get(skips, "why")))));
}

static bool choose(struct request *req)
{
    const json_t *usd = json_get(req->body, "usd_per_mtok");
    struct error unusable;

    embedder_choose(req->db, json_str(req->body, "provider"),
                    text_trim(json_str(req->body, "model")),
                    usd ? JSON(money_from_usd(json_number_value(usd))) : NULL);
    embedder_set_rates(req->db, req->body);

    const json_t *embedder = embedder_get(req->db);
    if (!embedder_route(req->db, embedder, &unusable) && unusable.kind == ERR_INVALID)
        return fail_field(&req->err, "/provider", "%s", unusable.detail);
    account_set_limits(req->db, json_int(embedder, "account"), req->body);
    return status(req);
}

static bool switch_off(struct request *req)
{
    embedder_choose(req->db, NULL, NULL, NULL);
    return status(req);
}

static bool reindex(struct request *req)
{
    if (!json_get(embedder_get(req->db), "provider"))
        return fail(&req->err, ERR_CONFLICT, "No embedder is set. Choose one with PUT %s.",
                    EMBEDDER_PATH);
    embedder_start_over(req->db);
    return status(req);
}

static const struct field search_query[] = {
    {"query", FIELD_TEXT, "Words, or a question.", .required = true},
    {"mode", FIELD_LINE, "Hybrid if left out.", .choices = CHOICES(BY_BOTH, BY_KEYWORD, BY_VECTOR)},
    {"scope", FIELD_LINE, "Only this kind of memory.",
     .choices = CHOICES(SCOPE_GLOBAL, SCOPE_CLUSTER, SCOPE_AGENT, SCOPE_MISSION)},
    {"owner", FIELD_LINE, "Only that of the cluster, agent or mission with this id."},
    {"mission_id", FIELD_LINE, "Ranks what this mission wrote a little higher."},
    {"limit", FIELD_INT, "20 if left out.", .min = 1, .max = MOST_HITS},
    {NULL},
};

static const struct field hit_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"text", FIELD_TEXT, .required = true},
    {"scope", FIELD_LINE, .required = true},
    {"owner", FIELD_LINE, .nullable = true},
    {"origin", FIELD_LINE, "The cluster that it came from.", .nullable = true},
    {"private", FIELD_BOOL, "Only runs in that cluster find it.", .required = true},
    {"file", FIELD_TEXT, "Null for a note.", .nullable = true},
    {"place", FIELD_TEXT, "Such as a page, or rows.", .nullable = true},
    {"untrusted", FIELD_BOOL, .required = true},
    {"mission_id", FIELD_LINE, "Also as missionId.", .nullable = true},
    {"timestamp", FIELD_INT, "In seconds since 1970.", .required = true},
    {"distance", FIELD_NUMBER, "1 less the cosine, or else the share of the words that it lacks."},
    {"score", FIELD_OBJECT, "{semantic_score, mission_affinity, temporal_score, final_score}."},
    {NULL},
};

static const struct field found_fields[] = {
    STATUS_FIELD,
    {"entries", FIELD_OBJECTS, "Best first.", .fields = hit_fields, .required = true},
    {"mode", FIELD_LINE, "The one that was used.", .required = true},
    {"note", FIELD_TEXT, "Why only keywords were.", .nullable = true},
    {NULL},
};

static const struct field embedder_fields[] = {
    {"provider", FIELD_LINE, "A provider's id.", .alias = "provider_id", .required = true},
    {"model", FIELD_LINE, "An embedding model's name there.", .alias = "model_id",
     .required = true},
    {"usd_per_mtok", FIELD_USD, "Its price, if the price list does not have it."},
    {"budget_usd", FIELD_USD, "A month's cap on what no agent or cluster pays for. Null lifts it.",
     .nullable = true},
    RATE_FIELDS,
    {NULL},
};

static const struct field status_fields[] = {
    {"state", FIELD_LINE, .choices = CHOICES("off", "indexing", "ready", "held_back", "failing"),
     .required = true},
    {"note", FIELD_TEXT, "Why it is off, held back or failing.", .nullable = true},
    {"retry_at", FIELD_LINE, .nullable = true},
    {"embedder", FIELD_OBJECT,
     "{provider, model, local, dimensions, usd_per_mtok, own_price}, and its rate limits.",
     .nullable = true},
    {"passages", FIELD_INT, .required = true},
    {"embedded", FIELD_INT, .required = true},
    {"pending", FIELD_INT, .required = true},
    {"kept_private", FIELD_INT, "Not sent to this embedder.", .required = true},
    {"skipped", FIELD_INT, "Refused by it.", .required = true},
    {"skipped_why", FIELD_TEXT, .nullable = true},
    {"budget_usd", FIELD_USD, .nullable = true},
    {"used_usd", FIELD_USD, "Of that, this month.", .required = true},
    {NULL},
};

const struct route memory_routes[] = {
    {"GET", "/v1/search/memory", "search_memory", "Search memory.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .get_writes = true, .audits_itself = true, .query = search_query,
     .reply = found_fields, .handle = search},
    {"GET", "/v1/memory", "get_memory", "Read the embedder, and how far indexing has come.",
     .role = ROLE_VIEWER, .reply = status_fields, .handle = status},
    {"PUT", EMBEDDER_PATH, "put_embedder", "Choose the embedder. A new one indexes memory again.",
     .body = embedder_fields, .reply = status_fields, .handle = choose},
    {"DELETE", EMBEDDER_PATH, "delete_embedder", "Search by keyword alone.", .reply = status_fields,
     .handle = switch_off},
    {"POST", "/v1/memory/reindex", "reindex_memory", "Embed all of memory again.",
     .reply = status_fields, .handle = reindex},
    {NULL},
};
