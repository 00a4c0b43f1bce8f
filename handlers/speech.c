/* speech.c - GET /v1/engine/voices. */
#include "handlers/speech.h"

#include "fcgi/access.h"
#include "handlers/resources.h"
#include "lib/address.h"
#include "lib/problem.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/clusters.h"
#include "sql/store/reach.h"
#include "sql/store/speech_bills.h"

const char *speech_owner(const struct request *req)
{
    return text_or(req->caller.credential, "token");
}

static json_t *no_such(struct request *req, const char *kind, const char *id)
{
    (void)resource_missing(req, kind, id);
    return NULL;
}

json_t *speech_payers(struct request *req, const json_t *given)
{
    const char *agent = json_str(given, "agent_id");

    if (agent && !(reach_has_agent(req->db, agent) && agent_get(req->db, agent)))
        return no_such(req, "agent", agent);

    const char *first = json_string_value(json_array_get(req->caller.clusters, 0));
    const char *own = agent ? agent_cluster(req->db, agent) : NULL;
    const char *cluster =
        text_or(json_str(given, "cluster_id"), text_or(own, text_or(first, DEFAULT_CLUSTER)));
    if (!access_check_cluster(req, cluster, "/cluster_id"))
        return NULL;
    if (json_get(given, "cluster_id") && !cluster_get(req->db, cluster))
        return no_such(req, "cluster", cluster);
    return OBJECT(KV("agent_id", agent), KV("cluster_id", cluster));
}

const struct speech_engine *speech_usual_hearing(struct db *db, const char *cluster_id)
{
    const struct speech_engine *engine = hearing_engines;

    while (engine->id && speech_obstacle(db, engine, cluster_id))
        engine++;
    return engine->id ? engine : NULL;
}

json_t *speech_refusal(struct request *req, const struct speech_engine *table, const json_t *input,
                       int64_t units)
{
    const json_t *route = speech_route(req->db, table, input);
    json_t *failure = speech_obstacle(req->db, speech_engine_in(table, json_str(input, "engine")),
                                      json_str(input, "cluster_id"));

    if (errand_failed_with(failure, FAULT_PRIVACY))
        audit_add(
            req->db, AUDIT_BLOCKED, req->caller.name,
            text_or(address_host(json_str(route, "base_url")), ""),
            OBJECT(KV("purpose", table == hearing_engines ? PURPOSE_HEARING : PURPOSE_SPEAKING),
                   KV("provider", json_get(route, "provider")),
                   KV("model", json_get(route, "model"))));
    return failure ? failure : speech_unaffordable(req->db, input, route, units);
}

bool speech_refuse(struct request *req, const json_t *failure)
{
    reply_json(req, errand_problem(failure, req->path));
    reply_header(req, "Content-Type", PROBLEM_MEDIA_TYPE);
    req->reply.status = (int)json_int(failure, "status");
    return true;
}

static json_t *describe(struct db *db, const struct speech_engine *table, const char *usual,
                        const char *cluster)
{
    json_t *engines = json_array();

    for (const struct speech_engine *engine = table; engine->id; engine++) {
        const json_t *obstacle = speech_obstacle(db, engine, cluster);
        json_t *row = OBJECT(KV("id", engine->id), KV("name", engine->name),
                             KV("local", json_boolean(!engine->model)), KV("model", engine->model),
                             KV("ready", json_boolean(!obstacle)),
                             KV("problem", json_get(obstacle, "error")));

        if (table == speaking_engines)
            PUT(row, "voices", speech_voices(engine));
        PUSH(engines, row);
    }
    return OBJECT(KV("default", usual), KV("engines", engines));
}

static bool list(struct request *req)
{
    const json_t *payers = speech_payers(req, req->query);
    if (!payers)
        return false;

    const char *cluster = json_str(payers, "cluster_id");
    const struct speech_engine *hearing = speech_usual_hearing(req->db, cluster);
    const char *speaking = speech_installation() ? speaking_engines->id : SPEECH_BY_BROWSER;
    return reply_json(
        req, OBJECT(KV("transcribe",
                       describe(req->db, hearing_engines, hearing ? hearing->id : NULL, cluster)),
                    KV("speak", describe(req->db, speaking_engines, speaking, cluster)),
                    KV("install", SPEECH_INSTALL), KV("most_seconds", MOST_RECORDING_MS / SECOND),
                    KV("most_bytes", MOST_RECORDING_BYTES),
                    KV("most_characters", MOST_SPOKEN_CHARACTERS)));
}

static const struct field query_fields[] = {SPEECH_PAYER_FIELDS, {NULL}};

static const struct field engine_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE},
    {"local", FIELD_BOOL},
    {"model", FIELD_LINE, "A cloud's usual model.", .nullable = true},
    {"ready", FIELD_BOOL},
    {"problem", FIELD_TEXT, "What is missing, if it is not ready.", .nullable = true},
    {"voices", FIELD_LINES},
    {NULL},
};

static const struct field choice_fields[] = {
    {"default", FIELD_ID, .nullable = true},
    {"engines", FIELD_OBJECTS, .fields = engine_fields},
    {NULL},
};

static const struct field reply_fields[] = {
    {"transcribe", FIELD_OBJECT, .fields = choice_fields},
    {"speak", FIELD_OBJECT, .fields = choice_fields},
    {"install", FIELD_LINE, "The command that installs the local engines."},
    {"most_seconds", FIELD_INT, "Of a recording."},
    {"most_bytes", FIELD_INT, "Likewise."},
    {"most_characters", FIELD_INT, "Of a text to speak."},
    {NULL},
};

const struct route speech_routes[] = {
    {"GET", "/v1/engine/voices", "list_voices", "List the engines that hear and speak.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .query = query_fields, .reply = reply_fields,
     .handle = list},
    {NULL},
};
