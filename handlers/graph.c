/* graph.c - /v1/agents/graph: who reports to whom, and who is working for whom just now. */
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/reach.h"
#include "sql/store/swarm.h"

#define GRAPH_PATH "/v1/agents/graph"

/* Both are keyed by id, since an agent may be in several runs at once. */
struct graph {
    json_t *nodes, *edges;
};

static void add_node(struct graph *graph, const char *id, const char *label, const char *type,
                     const char *status, const json_t *metadata)
{
    if (!json_get(graph->nodes, id))
        PUT(graph->nodes, id,
            OBJECT(KV("id", id), KV("label", label), KV("type", type), KV("status", status),
                   KV("metadata", metadata)));
}

static void add_edge(struct graph *graph, const char *source, const char *target, const char *label,
                     const json_t *metadata)
{
    const char *id = strf("%s:%s:%s", label, source, target);

    PUT(graph->edges, id,
        OBJECT(KV("id", id), KV("source", source), KV("target", target), KV("label", label),
               KV("metadata", metadata)));
}

static void add_agent(struct db *db, struct graph *graph, const json_t *agent)
{
    const char *id = json_str(agent, "id");

    add_node(graph, id, json_str(agent, "name"), "agent", json_str(agent, "status"),
             members_copy(json_object(), agent, NAMES("role", "battery", "failure_count")));
    if (json_get(agent, "reports_to") && reach_has_agent(db, json_str(agent, "reports_to")))
        add_edge(graph, id, json_str(agent, "reports_to"), "reports_to", json_object());
}

static void add_run(struct graph *graph, const json_t *run)
{
    const char *mission = json_str(run, "mission_id");
    const char *parent = json_str(run, "parent_node");
    const json_t *metadata = members_copy(json_object(), run, NAMES("mission_id", "run", "depth"));
    bool leads = text_is(parent, mission);

    if (leads)
        add_node(graph, mission, strf("Mission %.8s", mission), "mission", "active", metadata);
    add_node(graph, json_str(run, "node"), json_str(run, "name"), "ephemeral", "active", metadata);
    add_edge(graph, parent, json_str(run, "node"), leads ? "assigned" : "delegated", metadata);
}

static bool get(struct request *req)
{
    struct graph graph = {json_object(), json_object()};

    EACH (agent, swarm_agents(req->db))
        add_agent(req->db, &graph, agent);
    EACH (run, swarm_runs(req->db))
        add_run(&graph, run);
    return reply_json(req, OBJECT(KV("nodes", json_values(graph.nodes)),
                                  KV("edges", json_values(graph.edges)),
                                  KV("_links", OBJECT(KV("self", reply_link("GET", GRAPH_PATH))))));
}

static const struct field node_fields[] = {
    {"id", FIELD_LINE},
    {"label", FIELD_LINE},
    {"type", FIELD_LINE, .choices = CHOICES("agent", "ephemeral", "mission")},
    {"status", FIELD_LINE},
    {"metadata", FIELD_OBJECT},
    {NULL},
};

static const struct field edge_fields[] = {
    {"id", FIELD_LINE},
    {"source", FIELD_LINE},
    {"target", FIELD_LINE},
    {"label", FIELD_LINE, .choices = CHOICES("reports_to", "assigned", "delegated")},
    {"metadata", FIELD_OBJECT},
    {NULL},
};

static const struct field graph_fields[] = {
    {"nodes", FIELD_OBJECTS, .fields = node_fields, .required = true},
    {"edges", FIELD_OBJECTS, .fields = edge_fields, .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route graph_routes[] = {
    {"GET", GRAPH_PATH, "get_graph", "The hierarchy, with the delegations in progress.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .reply = graph_fields, .handle = get},
    {NULL},
};
