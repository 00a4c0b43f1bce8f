#include "handlers/agent_view.h"

#include "handlers/resources.h"
#include "handlers/slots.h"
#include "lib/text.h"
#include "sql/store/reach.h"
#include "sql/store/routes.h"

#define FAILURES_TO_BE_UNHEALTHY 5

const struct field agent_view_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"role", FIELD_LINE, .required = true},
    {"department", FIELD_LINE, .required = true},
    {"status", FIELD_LINE, .choices = CHOICES("idle", "active", "thinking", "working", "suspended"),
     .required = true},
    {"model", FIELD_LINE, "The model that its next call would use.", .nullable = true},
    {"provider", FIELD_LINE, "The provider that its next call would use.", .nullable = true},
    {"degraded_reason", FIELD_TEXT, "Why it can call no model now.", .nullable = true},
    {"modelConfig", FIELD_OBJECT, "Slot 1, as stored.", .required = true},
    {"planningSlot", FIELD_OBJECT, "Slot 2.", .nullable = true},
    {"executionSlot", FIELD_OBJECT, "Slot 3.", .nullable = true},
    {"activeModelSlot", FIELD_LINE, .choices = CHOICES("default", "planning", "execution")},
    {"active_slot", FIELD_INT, .min = 1, .max = AGENT_SLOTS},
    {"budgetUsd", FIELD_USD, .nullable = true},
    {"costUsd", FIELD_USD},
    {"tokensUsed", FIELD_INT},
    {"isHealthy", FIELD_BOOL},
    {"isBankrupt", FIELD_BOOL},
    {"skills", FIELD_LINES},
    {"config_version", FIELD_INT, "The latest of its versions."},
    {"reports_to", FIELD_ID, .nullable = true},
    {"cluster_id", FIELD_ID, .nullable = true},
    LINKS_FIELD,
    {NULL},
};

/* What is shown just as it is stored, in the agent's row or else in its config. */
static const struct {
    const char *shown, *stored;
    const char *otherwise; /* JSON */
} plain[] = {
    {"id", "id"},
    {"name", "name"},
    {"role", "role"},
    {"department", "department"},
    {"status", "status"},
    {"description", "description", "\"\""},
    {"category", "category", "\"user\""},
    {"themeColor", "theme_color"},
    {"budgetUsd", "budget_usd"},
    {"costUsd", "cost_usd"},
    {"isBankrupt", "bankrupt"},
    {"failureCount", "failure_count"},
    {"lastFailureAt", "last_failure_at"},
    {"lastPulse", "last_pulse"},
    {"createdAt", "created_at"},
    {"version", "version", "1"},
    {"config_version", "config_version"},
    {"skills", "skills", "[]"},
    {"workflows", "workflows", "[]"},
    {"mcpTools", "mcp_tools", "[]"},
    {"connectorConfigs", "connector_configs", "[]"},
    {"skillManifest", "skill_manifest"},
    {"activeMission", "active_mission"},
    {"currentTask", "current_task"},
    {"workingMemory", "working_memory", "{}"},
    {"currentReasoningTurn", "current_reasoning_turn", "0"},
    {"metadata", "metadata", "{}"},
    {"requiresOversight", "requires_oversight", "false"},
    {"voiceId", "voice_id"},
    {"voiceEngine", "voice_engine"},
    {"budget_tokens", "budget_tokens"},
    {"reset_period", "reset_period"},
    {"reports_to", "reports_to"},
    {"cluster_id", "cluster_id"},
};

static json_t *plain_members(const json_t *agent)
{
    json_t *members = json_object();

    for (size_t i = 0; i < COUNT(plain); i++) {
        json_t *value = json_get(agent, plain[i].stored);
        if (!value)
            value = json_get(json_get(agent, "config"), plain[i].stored);
        PUT(members, plain[i].shown, value ? value : json_read(plain[i].otherwise));
    }
    return members;
}

int64_t agent_active_slot(const json_t *agent)
{
    return min64(max64(json_int(json_get(agent, "config"), "active_model_slot"), 1), AGENT_SLOTS);
}

static json_t *model_members(struct db *db, const json_t *agent)
{
    struct error why;
    const json_t *slots = json_get(json_get(agent, "config"), "slots");
    const json_t *slot = agent_slot(agent);
    const json_t *route = route_resolve_in(db, json_str(agent, "cluster_id"), slot, &why);
    const char *model = text_or(json_str(slot, "model_id"), json_str(route, "model"));
    int64_t active = agent_active_slot(agent);

    return OBJECT(KV("model", model), KV("modelId", model),
                  KV("provider", text_or(json_str(slot, "provider"), json_str(route, "provider"))),
                  KV("degraded_reason", route ? NULL : why.detail),
                  KV("model_notice", json_get(route, "notice")),
                  KV("modelConfig", slot_view(json_merge(json_object(), json_array_get(slots, 0)))),
                  KV("planningSlot", slot_view(json_array_get(slots, 1))),
                  KV("executionSlot", slot_view(json_array_get(slots, 2))),
                  KV("activeModelSlot", agent_slot_names[active - 1]), KV("active_slot", active));
}

bool agent_is_healthy(const json_t *agent)
{
    return json_int(agent, "failure_count") < FAILURES_TO_BE_UNHEALTHY;
}

json_t *agent_links(const char *id)
{
    const char *self = resource_path(AGENTS_PATH, id);

    return json_merge(
        resource_links(AGENTS_PATH, id),
        OBJECT(KV("tasks", reply_link("POST", strf("%s/tasks", self))),
               KV("pause", reply_link("POST", strf("%s/pause", self))),
               KV("resume", reply_link("POST", strf("%s/resume", self))),
               KV("missions", reply_link("GET", strf("/v1/missions?agent_id=%s", id)))));
}

/* Hides what may tell of clusters out of reach. */
static void keep_within_reach(struct db *db, const json_t *agent, json_t *view)
{
    json_merge(view, OBJECT(KV("workingMemory", json_object()), KV("activeMission", json_null()),
                            KV("connectorConfigs", json_array()),
                            KV("currentTask", json_get(agent, "current_task"))));
    if (!reach_has_agent(db, json_str(view, "reports_to")))
        PUT(view, "reports_to", json_null());
}

json_t *agent_view(struct db *db, const json_t *agent)
{
    int64_t input = json_int(agent, "input_tokens");
    int64_t output = json_int(agent, "output_tokens");
    json_t *view = json_merge(plain_members(agent), model_members(db, agent));

    if (reach_is_limited(db))
        keep_within_reach(db, agent, view);
    PUT(view, "isHealthy", agent_is_healthy(agent));
    PUT(view, "tokensUsed", input + output);
    PUT(view, "tokenUsage",
        OBJECT(KV("input_tokens", input), KV("output_tokens", output),
               KV("total_tokens", input + output)));
    PUT(view, "_links", agent_links(json_str(agent, "id")));
    return view;
}

void agent_announce(struct request *req, const char *event, const char *id)
{
    const json_t *agent = agent_get(req->db, id);

    if (agent)
        request_announce(req, event,
                         OBJECT(KV("agent_id", id), KV("data", agent_view(req->db, agent))));
}

bool agent_id_names_route(const char *id)
{
    return text_is(id, "graph") || text_is(id, "models");
}
