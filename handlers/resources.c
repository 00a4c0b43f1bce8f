#include "handlers/resources.h"

#include "fcgi/router.h"
#include "handlers/mesh/mesh.h"
#include "handlers/people.h"
#include "lib/text.h"
#include "sql/store/clusters.h"

/* The gateway and the graph come before the agents, whose /v1/agents/{id} would also fit their
 * paths; and the oversight settings before the approvals, likewise. */
const struct resource resources[] = {
    {"Engine", engine_routes},
    {"Engine", deploy_routes},
    {"Engine", setting_routes},
    {"Engine", openapi_routes},
    {"Engine", manual_routes},
    {"Voice", speech_routes},
    {"Voice", transcribe_routes},
    {"Voice", speak_routes},
    {"Voice", live_voice_routes},
    {"Mesh", mesh_routes},
    {"Mesh", pairing_routes},
    {"Mesh", node_routes},
    {"Mesh", remote_routes},
    {"Mesh", knowledge_routes},
    {"Mesh", inbox_routes},
    {"Gateway", gateway_routes},
    {"Gateway", mcp_endpoint_routes},
    {"Skills", toolbox_routes},
    {"Skills", assign_routes},
    {"Agents", graph_routes},
    {"Agents", agent_routes},
    {"Agents", agent_version_routes},
    {"Missions", task_routes},
    {"Missions", mission_routes},
    {"Evidence", evidence_routes},
    {"Replay", replay_routes},
    {"Replay", fork_routes},
    {"Missions", receipt_routes},
    {"Erasure", erasure_routes},
    {"Expectations", expectation_routes},
    {"Evals", suite_routes},
    {"Evals", eval_routes},
    {"Plans", plan_routes},
    {"Procedures", procedure_routes},
    {"Saved workflows", flow_routes},
    {"Schedules", job_routes},
    {"Schedules", job_hook_routes},
    {"Batches", batch_routes},
    {"Lessons", lesson_routes},
    {"Memory", directive_routes},
    {"Clusters", cluster_routes},
    {"Templates", catalogue_routes},
    {"Templates", template_routes},
    {"Clusters", export_routes},
    {"Memory", note_routes},
    {"Memory", memory_routes},
    {"Memory", source_routes},
    {"Files", file_routes},
    {"Neural Map", map_routes},
    {"Files", version_routes},
    {"Providers", provider_routes},
    {"Providers", checkup_routes},
    {"Models", fallback_routes},
    {"Models", store_routes},
    {"Vault", vault_routes},
    {"Vault", secret_routes},
    {"MCP servers", mcp_server_routes},
    {"Models", model_routes},
    {"Oversight", governance_routes},
    {"Oversight", oversight_routes},
    {"Oversight", quota_routes},
    {"Oversight", audit_routes},
    {"Skills", hook_routes},
    {"Engine", monitor_routes},
    {"Engine", metrics_routes},
    {"Engine", staffing_routes},
    {"Notifications", channel_routes},
    {"Sessions", session_routes},
    {"Sessions", password_routes},
    {"People", people_routes},
    {"People", token_routes},
    {"Agents", blueprint_routes},
    {"Skills", skill_routes},
    {"Skills", skill_import_routes},
    {"Skills", proposal_routes},
    /* Within these, the fixed paths come before /v1/benchmarks/{id}. */
    {"Benchmarks", benchmark_routes},
    {NULL},
};

const struct field outcome_fields[] = {STATUS_FIELD, WARNINGS_FIELD, {NULL}};

json_t *resource_found(struct request *req, const char *kind, json_t *row)
{
    if (!row)
        fail(&req->err, ERR_NOT_FOUND, "There is no %s \"%s\".", kind,
             text_clip(request_param(req, "id"), 200));
    return row;
}

bool resource_missing(struct request *req, const char *kind, const char *id)
{
    fail(&req->err, ERR_NOT_FOUND, "There is no %s \"%s\".", kind, text_clip(id, 200));
    return request_blame(req, strf("/%s_id", kind));
}

const char *resource_cluster(struct request *req)
{
    return json_str(resource_found(req, "cluster", cluster_get(req->db, request_param(req, "id"))),
                    "id");
}

bool resource_check_id(struct request *req)
{
    const char *id = json_str(req->body, "id");

    return !id || text_is(id, request_param(req, "id")) ||
           fail_field(&req->err, "/id", "\"id\" must be the one in the path, or be left out.");
}

const char *resource_path(const char *collection, const char *id)
{
    return strf("%s/%s", collection, text_url_encode(text_or(id, ""), ":"));
}

json_t *resource_links(const char *collection, const char *id)
{
    const char *self = resource_path(collection, id);

    return OBJECT(KV("self", reply_link("GET", self)), KV("update", reply_link("PUT", self)),
                  KV("delete", reply_link("DELETE", self)),
                  KV("collection", reply_link("GET", collection)));
}

json_t *members_copy(json_t *into, const json_t *from, const char *const *names)
{
    for (; *names; names++)
        if (json_object_get(from, *names))
            PUT(into, *names, json_object_get(from, *names));
    return into;
}

json_t *members_without(const json_t *from, const char *const *names)
{
    json_t *rest = json_merge(json_object(), from);

    for (; *names; names++)
        (void)json_object_del(rest, *names);
    return rest;
}

json_t *members_declared(const struct field *fields, const json_t *from)
{
    json_t *members = json_object();

    for (; fields->name; fields++)
        PUT(members, fields->name, json_get(from, fields->name));
    return members;
}
