/* quotas.c - /v1/oversight/security: the caps of agents and clusters, and how each agent fares. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "handlers/agent_view.h"
#include "handlers/audit.h"
#include "handlers/resources.h"
#include "lib/machine.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/audit_check.h"
#include "sql/store/clusters.h"
#include "sql/store/rates.h"

#define QUOTAS_PATH SECURITY_PATH "/quotas"
#define CLUSTER_QUOTAS_PATH SECURITY_PATH "/missions"

/* These two are NULL if the machine does not say. */
static json_t *memory_pressure(void)
{
    struct memory memory = machine_memory("");

    return memory.total > 0 ? JSON((double)memory.used / (double)memory.total) : NULL;
}

static json_t *cpu_load(void)
{
    double load = 0;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);

    return cores > 0 && getloadavg(&load, 1) == 1 ? JSON(load / (double)cores) : NULL;
}

static micro_usd amount(const json_t *quota, const char *name)
{
    return money_from_usd(json_number_value(json_get(quota, name)));
}

static json_t *totals(const json_t *quotas)
{
    micro_usd budget = 0;
    micro_usd spent = 0;
    micro_usd remaining = 0;

    EACH (quota, quotas) {
        budget += amount(quota, "budget_usd");
        spent += amount(quota, "used_usd");
        remaining += max64(amount(quota, "budget_usd") - amount(quota, "used_usd"), 0);
    }
    return OBJECT(
        KV("total_budget", money_to_usd(budget)), KV("total_spent", money_to_usd(spent)),
        KV("remaining", money_to_usd(remaining)),
        KV("efficiency", budget ? 100 * (double)(budget - remaining) / (double)budget : 0.0));
}

/* A quota is changed at collection/ID, followed by the suffix. */
static json_t *linked(json_t *quotas, const char *collection, const char *suffix)
{
    EACH (quota, quotas) {
        const char *path = resource_path(collection, json_str(quota, "entity_id"));
        PUT(quota, "_links", OBJECT(KV("update", reply_link("PUT", strf("%s%s", path, suffix)))));
    }
    return quotas;
}

static json_t *self_link(const char *path)
{
    return OBJECT(KV("self", reply_link("GET", path)));
}

static bool of_agents(struct request *req)
{
    const json_t *head = audit_current_head();
    bool holds = audit_head_holds(req->db, head, audit_trusted_key());
    const json_t *quotas = linked(accounts_of_agents(req->db), QUOTAS_PATH, "");
    const json_t *defense =
        OBJECT(KV("memory_pressure", memory_pressure()), KV("cpu_load", cpu_load()),
               KV("sandbox_status", "required"), KV("sandbox_type", "bubblewrap"),
               KV("merkle_integrity", holds ? 1.0 : 0.0));

    return reply_json(
        req,
        json_merge(totals(quotas), OBJECT(KV("agent_quotas", quotas), KV("system_defense", defense),
                                          KV("_links", self_link(QUOTAS_PATH)))));
}

static bool of_clusters(struct request *req)
{
    return reply_json(req, OBJECT(KV("quotas", linked(accounts_of_clusters(req->db),
                                                      CLUSTER_QUOTAS_PATH, "/quota")),
                                  KV("_links", self_link(CLUSTER_QUOTAS_PATH "/quotas"))));
}

/* A misspelt field is ignored, and must not look like a cap that was set. */
static bool check_change(struct request *req)
{
    return json_object_size(req->body) > 0 ||
           fail_field(&req->err, "/budget_usd",
                      "Send at least one of budget_usd, budget_tokens and reset_period.");
}

static bool cap_cluster(struct request *req, const char *kind)
{
    const char *id = request_param(req, "id");

    return resource_found(req, kind, cluster_get(req->db, id)) && check_change(req) &&
           cluster_save(req->db, id, req->body, &req->err) && reply_ok(req, NULL);
}

static bool set_for_cluster(struct request *req)
{
    return cap_cluster(req, "cluster");
}

static bool set_for_either(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *agent = agent_get(req->db, id);

    if (!agent)
        return cap_cluster(req, "agent or cluster");
    if (!check_change(req))
        return false;
    account_set_limits(req->db, json_int(agent, "account"), req->body);
    agent_announce(req, "agent:update", id);
    return reply_ok(req, NULL);
}

static bool health(struct request *req)
{
    const json_t *throttled = rates_throttled_agents(req->db);
    json_t *agents = json_array();

    EACH (agent, agents_list(req->db, 0, agents_count(req->db))) {
        json_t *shown =
            OBJECT(KV("agent_id", json_get(agent, "id")), KV("is_healthy", agent_is_healthy(agent)),
                   KV("is_throttled", json_holds(throttled, json_str(agent, "id"))),
                   KV("is_bankrupt", json_bool(agent, "bankrupt")));
        PUSH(agents, members_copy(shown, agent,
                                  NAMES("name", "status", "failure_count", "last_failure_at")));
    }
    return reply_json(
        req, OBJECT(KV("agents", agents), KV("_links", self_link(SECURITY_PATH "/health"))));
}

static const struct field change_fields[] = {LIMIT_FIELDS, PERIOD_FIELD, {NULL}};

static const struct field quota_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"entity_id", FIELD_ID, "The agent or cluster.", .required = true},
    LIMIT_FIELDS,
    PERIOD_FIELD,
    {"used_usd", FIELD_USD, "In this period.", .required = true},
    {"held_usd", FIELD_USD, "Set aside for calls in flight."},
    {"used_tokens", FIELD_INT},
    {"last_reset_at", FIELD_LINE, .nullable = true},
    {"next_reset_at", FIELD_LINE, .nullable = true},
    LINKS_FIELD,
    {NULL},
};

static const struct field defense_fields[] = {
    {"memory_pressure", FIELD_NUMBER, "The share of the machine's memory in use.", .max = 1,
     .nullable = true},
    {"cpu_load", FIELD_NUMBER, "The last minute's load average for each core.", .nullable = true},
    {"sandbox_status", FIELD_LINE, "\"required\": agents' code runs in it, or not at all."},
    {"sandbox_type", FIELD_LINE, .nullable = true},
    {"merkle_integrity", FIELD_NUMBER,
     "1 if the audit log's stored tree leads to its signed head, else 0. Not the full check.",
     .max = 1},
    {NULL},
};

static const struct field agents_fields[] = {
    {"total_budget", FIELD_NUMBER, "The sum of the agents' caps.", .required = true},
    {"total_spent", FIELD_NUMBER, "By all agents, capped or not, in their current periods."},
    {"remaining", FIELD_NUMBER, "What is left of the caps."},
    {"efficiency", FIELD_NUMBER, "The percentage of the caps that is spent.", .max = 100},
    {"agent_quotas", FIELD_OBJECTS, .fields = quota_fields, .required = true},
    {"system_defense", FIELD_OBJECT, .fields = defense_fields},
    LINKS_FIELD,
    {NULL},
};

static const struct field clusters_fields[] = {
    {"quotas", FIELD_OBJECTS, .fields = quota_fields, .required = true},
    LINKS_FIELD,
    {NULL},
};

static const struct field agent_health_fields[] = {
    {"agent_id", FIELD_ID, .required = true},
    {"name", FIELD_LINE},
    {"status", FIELD_LINE},
    {"failure_count", FIELD_INT},
    {"last_failure_at", FIELD_LINE, .nullable = true},
    {"is_healthy", FIELD_BOOL},
    {"is_throttled", FIELD_BOOL, "Whether a model call of its waits under a rate limit."},
    {"is_bankrupt", FIELD_BOOL},
    {NULL},
};

static const struct field health_fields[] = {
    {"agents", FIELD_OBJECTS, .fields = agent_health_fields, .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route quota_routes[] = {
    {"GET", QUOTAS_PATH, "list_agent_quotas", "Read the agents' caps and spending.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .reply = agents_fields, .handle = of_agents},
    {"PUT", QUOTAS_PATH "/{id}", "set_quota", "Cap the agent with this id, or else the cluster.",
     .body = change_fields, .reply = outcome_fields, .handle = set_for_either},
    {"GET", CLUSTER_QUOTAS_PATH "/quotas", "list_cluster_quotas",
     "Read the clusters' caps and spending.", .role = ROLE_VIEWER, .about = ABOUT_SOME,
     .reply = clusters_fields, .handle = of_clusters},
    {"PUT", CLUSTER_QUOTAS_PATH "/{id}/quota", "set_cluster_quota", "Cap a cluster.",
     .body = change_fields, .reply = outcome_fields, .handle = set_for_cluster},
    {"GET", SECURITY_PATH "/health", "list_agent_health", "Read each agent's failures and funds.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .reply = health_fields, .handle = health},
    {NULL},
};
