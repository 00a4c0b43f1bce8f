/* resources.h - each resource's rows of the route table, and what its handlers have in common. */
#ifndef TP_RESOURCES_H
#define TP_RESOURCES_H

#include "fcgi/page.h"
#include "fcgi/reply.h"

extern const struct route agent_routes[], cluster_routes[], engine_routes[], deploy_routes[],
    file_routes[], graph_routes[], mission_routes[], plan_routes[], procedure_routes[],
    flow_routes[], batch_routes[], model_routes[], openapi_routes[], provider_routes[],
    setting_routes[], task_routes[], vault_routes[], version_routes[];

extern const struct route audit_routes[], governance_routes[], oversight_routes[], quota_routes[];

extern const struct route hook_routes[], map_routes[], source_routes[];

extern const struct route note_routes[], memory_routes[];

extern const struct route job_routes[], job_hook_routes[];

extern const struct route directive_routes[], lesson_routes[];

extern const struct route live_voice_routes[], speech_routes[], speak_routes[], transcribe_routes[];

extern const struct route catalogue_routes[], template_routes[];

extern const struct route evidence_routes[], export_routes[];

extern const struct route agent_version_routes[], fork_routes[], replay_routes[];

extern const struct route expectation_routes[], suite_routes[], eval_routes[];

extern const struct route erasure_routes[], receipt_routes[];

extern const struct route metrics_routes[], staffing_routes[];
extern const struct route benchmark_routes[], blueprint_routes[], monitor_routes[],
    session_routes[];

extern const struct route fallback_routes[], gateway_routes[], checkup_routes[], store_routes[];

extern const struct route proposal_routes[], skill_import_routes[], skill_routes[];
extern const struct route assign_routes[], mcp_endpoint_routes[], toolbox_routes[];

extern const struct route channel_routes[], manual_routes[];
extern const struct route mcp_server_routes[], secret_routes[];

#define OVERSIGHT_PATH "/v1/oversight"
#define SECURITY_PATH OVERSIGHT_PATH "/security"

#define NAMES(...) CHOICES(__VA_ARGS__)

/* Returns `row`. If that is NULL, req->err says that there is no such `kind` as the path's {id}. */
json_t *resource_found(struct request *req, const char *kind, json_t *row);

/* Says that there is no such `kind` as the request's KIND_id names. Returns false. */
bool resource_missing(struct request *req, const char *kind, const char *id);

/* The id of the cluster that the path's {id} names. On failure: NULL. */
const char *resource_cluster(struct request *req);

/* For a PUT: refuses a body whose id is not the path's. */
MUST_USE bool resource_check_id(struct request *req);

/* collection + "/" + the encoded id. */
const char *resource_path(const char *collection, const char *id);

/* The links of something that can be read, replaced and deleted. */
json_t *resource_links(const char *collection, const char *id);

/* Copies those of the named members that `from` has, nulls included. Returns `into`. */
json_t *members_copy(json_t *into, const json_t *from, const char *const *names);

/* A copy of an object, which may be NULL, without the named members. */
json_t *members_without(const json_t *from, const char *const *names);

/* Every member that a table declares, null where `from` lacks it. */
json_t *members_declared(const struct field *fields, const json_t *from);

/* Rows for field tables. */
/* clang-format off */
#define LIMIT_FIELDS                                                                               \
    {"budget_usd", FIELD_USD, "The most it may spend. Null lifts the cap; 0 allows no spending.",  \
     .nullable = true},                                                                            \
    {"budget_tokens", FIELD_INT, "The most tokens it may use. Null lifts the cap.",                \
     .nullable = true}

#define TIME_LIMIT_FIELD                                                                           \
    {"budget_secs", FIELD_INT, "The most seconds it may take, waiting included. Null for no cap.", \
     .min = 1, .max = 100000000, .nullable = true}

#define PERIOD_FIELD                                                                               \
    {"reset_period", FIELD_LINE, "When spending starts again from zero, in UTC.",                  \
     .choices = CHOICES("never", "daily", "monthly")}

#define RATE_FIELD(name, what) {name, FIELD_INT, what ", across all workers. 0 for no limit.", .max = 1e15}
#define RATE_FIELDS                                                                                \
    RATE_FIELD("rpm", "Requests a minute"), RATE_FIELD("rpd", "Requests a day"),                   \
    RATE_FIELD("tpm", "Tokens a minute"), RATE_FIELD("tpd", "Tokens a day"),                       \
    RATE_FIELD("concurrency", "Calls at a time")
#define MODALITIES CHOICES("llm", "vision", "voice", "audio", "reasoning")

#define STATUS_FIELD {"status", FIELD_LINE, .required = true}
#define LINKS_FIELD {"_links", FIELD_OBJECT, "Each is {href, method}.", .required = true}
#define WARNINGS_FIELD {"warnings", FIELD_LINES, "What was accepted but will not work as given."}
/* clang-format on */

/* A reply that says only how a change went. */
extern const struct field outcome_fields[];

#endif
