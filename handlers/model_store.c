/* model_store.c - /v1/infra/model-store: models for an Ollama, whether they fit, and pulls. */
#include "handlers/model_store.h"

#include <string.h>
#include <unistd.h>

#include "fcgi/hardware.h"
#include "handlers/errands.h"
#include "handlers/mesh/mesh.h"
#include "handlers/resources.h"
#include "lib/address.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/privacy.h"
#include "sql/store/providers.h"
#include "sql/store/shelf.h"

#define STORE_PATH "/v1/infra/model-store"
#define NO_OLLAMA "No provider has the protocol ollama. Add one with PUT /v1/infra/providers/{id}."

static bool is_ollama(const json_t *provider)
{
    return text_is(json_str(provider, "wire"), "ollama");
}

/* The one that was asked for, else the first. On failure: NULL. */
static const json_t *find_ollama(struct request *req, const char *id)
{
    EACH (provider, providers_list(req->db))
        if (is_ollama(provider) && (!id || text_is(json_str(provider, "id"), id)))
            return provider;
    fail(&req->err, ERR_NOT_FOUND, "%s",
         id ? strf("There is no provider \"%s\" with the protocol ollama.", text_clip(id, 200))
            : NO_OLLAMA);
    return NULL;
}

static bool is_this_machine(const char *host)
{
    char own[256] = "";

    (void)gethostname(own, sizeof own - 1);
    return (text_starts(host, "127.") && !host[strspn(host, "0123456789.")]) ||
           text_is(host, "::1") || text_is(host, "0.0.0.0") || strcasecmp(host, "localhost") == 0 ||
           strcasecmp(host, own) == 0;
}

/* See shelf.h. With no Ollama yet, this is where one would go. */
static json_t *room_for(const json_t *ollama)
{
    const char *host = address_host(json_str(ollama, "base_url"));
    const json_t *profile = hardware_profile();
    const char *unknown =
        host && !is_this_machine(host)
            ? strf("Ollama is on another machine (%s), whose memory cannot be seen from here.",
                   host)
        : json_bool(profile, "gpus_pending") ? "The GPU has not answered yet. Look again soon."
        : !json_get(profile, "memory_total") ? "This machine's memory could not be read."
                                             : NULL;

    return OBJECT(KV("unknown", unknown), KV("memory", json_get(profile, "memory_total")),
                  KV("vram", json_get(profile, "vram_total")));
}

static bool list_catalog(struct request *req)
{
    const char *asked = json_str(req->query, "provider_id");
    const json_t *ollama = find_ollama(req, asked);
    const char *id = json_str(ollama, "id");

    return (ollama || !asked) &&
           reply_json(req, shelf_views(req->db, id, shelf_entries(req->db, id), room_for(ollama)));
}

static bool search(struct request *req)
{
    const char *asked = json_str(req->query, "provider_id");
    const json_t *ollama = find_ollama(req, asked);

    if (text_blank(json_str(req->query, "q")))
        return reply_json(req, json_array());
    return (ollama || !asked) &&
           errand_await(req, ERRAND_SEARCH,
                        OBJECT(KV("query", text_trim(json_str(req->query, "q"))),
                               KV("provider", json_get(ollama, "id")),
                               KV("room", room_for(ollama))),
                        NULL);
}

static bool get_profile(struct request *req)
{
    return reply_json(req, members_without(hardware_profile(), NAMES("gpus_pending")));
}

/* A pull's input, for the model that the body's `field` names. On failure: NULL. */
static json_t *plan_pull(struct request *req, const char *field)
{
    const char *tag = text_trim(json_str(req->body, field));
    const json_t *ollama = find_ollama(req, json_str(req->body, "provider_id"));

    if (!shelf_is_tag(tag))
        fail_field(&req->err, strf("/%s", field),
                   "\"%s\" must be a model's name, such as qwen3:8b or hf.co/OWNER/REPO:Q4_K_M.",
                   field);
    else if (privacy_applies(req->db, NULL))
        fail(&req->err, ERR_FORBIDDEN,
             "Privacy mode is on, and a pull has Ollama download from the internet. Switch it off "
             "for the pull.");
    else if (ollama)
        return OBJECT(KV("tag", tag), KV("provider", json_get(ollama, "id")));
    return NULL;
}

static bool has_ended(const json_t *errand)
{
    const char *status = json_str(errand, "status");

    return !text_is(status, "queued") && !text_is(status, "running");
}

/* One that a client waits for does not count, since it ends when that client goes. */
static const char *same_pull(struct db *db, const json_t *input)
{
    EACH (errand, errands_of_kind(db, ERRAND_PULL)) {
        const json_t *other = json_get(errand, "input");
        if (!has_ended(errand) && !json_bool(other, "awaited") &&
            text_is(json_str(other, "tag"), json_str(input, "tag")) &&
            text_is(json_str(other, "provider"), json_str(input, "provider")))
            return json_str(errand, "id");
    }
    return NULL;
}

bool pull_start(struct request *req)
{
    json_t *input = plan_pull(req, "tag");
    if (!input)
        return false;

    const char *id = same_pull(req->db, input);
    const char *message =
        strf("%s is %sbeing pulled.", json_str(input, "tag"), id ? "already " : "");
    id = id ? id : errand_send(req, ERRAND_PULL, input, NULL);
    return id &&
           reply_json(req, OBJECT(KV("status", "success"), KV("message", message), KV("id", id)));
}

static bool start_pull(struct request *req)
{
    struct error off;
    const char *node = json_str(req->body, "node_id");
    const struct mesh_self *self = node ? mesh_self_load(false, &off) : NULL;

    if (!node || text_is(node, "local") || text_is(node, setting_text(SET_CLUSTER_ID)) ||
        (self && text_is(node, self->id)))
        return pull_start(req);
    return mesh_ask(req, node, "pull", OBJECT(KV("tag", json_get(req->body, "tag")))) ||
           request_blame(req, "/node_id");
}

static bool relay_pull(struct request *req)
{
    json_t *input = plan_pull(req, "model");

    if (!input)
        return false;
    PUT(input, "insecure", json_bool(req->body, "insecure"));
    PUT(input, "stream", json_boolean(!json_is_false(json_get(req->body, "stream"))));
    return errand_await(req, ERRAND_PULL, input, NULL);
}

json_t *pulls_list(struct db *db)
{
    json_t *views = json_array();

    EACH (errand, errands_of_kind(db, ERRAND_PULL)) {
        const json_t *input = json_get(errand, "input");
        const json_t *progress = json_get(errand, "progress");
        const char *status = json_str(errand, "status");

        PUSH(views,
             OBJECT(KV("id", json_get(errand, "id")), KV("tag", json_get(input, "tag")),
                    KV("provider_id", json_get(input, "provider")), KV("status", status),
                    KV("step", json_get(progress, "step")),
                    KV("completed_bytes", json_int(progress, "completed_bytes")),
                    KV("total_bytes", json_int(progress, "total_bytes")),
                    KV("error", text_is(status, "failed") ? json_get(errand, "error") : NULL),
                    KV("created_at", json_time(json_int(errand, "created_at")))));
    }
    return views;
}

static bool list_pulls(struct request *req)
{
    return reply_json(req, pulls_list(req->db));
}

static bool cancel_pull(struct request *req)
{
    const char *id = request_param(req, "id");
    json_t *errand = errand_get(req->db, id);

    if (!resource_found(req, "pull",
                        text_is(json_str(errand, "kind"), ERRAND_PULL) ? errand : NULL))
        return false;
    errand_cancel(req->db, id);
    return reply_json(
        req, OBJECT(KV("status", json_get(errand_get(req->db, id), "status")), KV("id", id)));
}

/* clang-format off */
#define PROVIDER_FIELD {"provider_id", FIELD_LINE, "Which Ollama. Otherwise the first."}
/* clang-format on */

static const struct field catalog_query[] = {PROVIDER_FIELD, {NULL}};

static const struct field search_query[] = {
    {"q", FIELD_LINE, "Part of a repository's name. Without it nothing is searched."},
    PROVIDER_FIELD,
    {NULL},
};

static const struct field entry_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"tag", FIELD_LINE, "What to pull.", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"provider", FIELD_LINE, "Where it comes from: ollama or huggingface."},
    {"description", FIELD_TEXT},
    {"size", FIELD_LINE, "The download, in words."},
    {"size_bytes", FIELD_INT, .nullable = true},
    {"estimated", FIELD_BOOL, "Whether the size was worked out from the number of parameters."},
    {"vram", FIELD_LINE, "About how much memory it needs, in words."},
    {"tags", FIELD_LINES},
    {"fit", FIELD_LINE, .choices = CHOICES("gpu", "cpu", "no", "unknown"), .required = true},
    {"fit_why", FIELD_TEXT, .required = true},
    {"installed", FIELD_BOOL, .required = true},
    {NULL},
};

static const struct field profile_fields[] = {
    {"cpu_usage", FIELD_NUMBER, "Percent, since it was last asked for.", .nullable = true},
    {"memory_used", FIELD_INT, "Bytes, as are the next two.", .nullable = true},
    {"memory_total", FIELD_INT, .nullable = true},
    {"vram_total", FIELD_INT, .nullable = true},
    {"active_processes", FIELD_INT, .nullable = true},
    {"gpu_usage", FIELD_NUMBER, "Percent, of the busiest.", .nullable = true},
    {"gpus", FIELD_OBJECTS, "Each is {name, vram_total, usage}.", .required = true},
    {NULL},
};

static const struct field start_fields[] = {
    {"tag", FIELD_LINE, "Such as qwen3:8b.", .required = true},
    {"node_id", FIELD_LINE, "\"local\", or a paired node's id."},
    PROVIDER_FIELD,
    {NULL},
};

static const struct field started_fields[] = {
    STATUS_FIELD,
    {"message", FIELD_TEXT},
    {"id", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field relay_fields[] = {
    {"model", FIELD_LINE, .alias = "name", .required = true},
    {"stream", FIELD_BOOL, "Unless false, the reply is lines of progress."},
    {"insecure", FIELD_BOOL, "Passed on to Ollama."},
    PROVIDER_FIELD,
    {NULL},
};

static const struct field pull_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"tag", FIELD_LINE, .required = true},
    {"provider_id", FIELD_LINE, .required = true},
    {"status", FIELD_LINE, .required = true,
     .choices = CHOICES("queued", "running", "completed", "failed", "cancelled")},
    {"step", FIELD_TEXT, "What Ollama last said that it was doing.", .nullable = true},
    {"completed_bytes", FIELD_INT},
    {"total_bytes", FIELD_INT, "Of the parts that have begun."},
    {"error", FIELD_TEXT, .nullable = true},
    {"created_at", FIELD_LINE},
    {NULL},
};

const struct route store_routes[] = {
    {"GET", STORE_PATH "/catalog", "list_store_models",
     "List models for Ollama, and whether each fits this machine.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .query = catalog_query, .gives = GIVES_LIST, .reply = entry_fields,
     .handle = list_catalog},
    {"GET", STORE_PATH "/search", "search_store_models", "Search Hugging Face's GGUF models.",
     .query = search_query, .get_writes = true, .audits_itself = true, .gives = GIVES_LIST,
     .reply = entry_fields, .handle = search},
    {"POST", STORE_PATH "/pull", "start_pull", "Have Ollama download a model.",
     .body = start_fields, .reply = started_fields, .handle = start_pull},
    {"GET", STORE_PATH "/pulls", "list_pulls", "List the pulls, newest first.", .role = ROLE_VIEWER,
     .gives = GIVES_LIST, .reply = pull_fields, .handle = list_pulls},
    {"DELETE", STORE_PATH "/pulls/{id}", "cancel_pull", "Cancel a pull, unless it has ended.",
     .reply = outcome_fields, .handle = cancel_pull},
    {"POST", "/v1/api/pull", "relay_pull", "Pull a model, answering as Ollama does.",
     .body = relay_fields, .media_type = "application/x-ndjson", .handle = relay_pull},
    {"GET", "/v1/system/compute-profile", "get_compute_profile",
     "Read this machine's memory, GPUs and load.", .role = ROLE_VIEWER, .about = ABOUT_NOTHING,
     .reply = profile_fields, .handle = get_profile},
    {NULL},
};
