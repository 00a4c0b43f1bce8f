/* code_map.c - /v1/clusters/{id}/map: the Neural Map. A worker answers (lib/code_map.h). */
#include "lib/code_map.h"
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "lib/workspace.h"
#include "sql/store/clusters.h"

#define MAP_PATH "/v1/clusters/{id}/map"

static bool ask(struct request *req, const char *what)
{
    const char *cluster = request_param(req, "id");

    return resource_found(req, "cluster", cluster_get(req->db, cluster)) &&
           workspace_clean_path(text_or(json_str(req->query, "path"), "."), &req->err) &&
           errand_await(req, ERRAND_MAP,
                        OBJECT(KV("cluster", cluster),
                               KV("question", json_merge(OBJECT(KV("ask", what)), req->query))),
                        NULL);
}

static bool graph(struct request *req)
{
    return ask(req, "graph");
}

static bool search(struct request *req)
{
    return ask(req, "search");
}

static bool blast(struct request *req)
{
    return ask(req, "blast");
}

/* clang-format off */
#define SINCE_FIELD                                                                                \
    {"since", FIELD_LINE, "A version. If it is still the map's, the reply only says so."}
#define LIMIT_FIELD {"limit", FIELD_INT, "The most to list.", .min = 1, .max = MAP_MOST_LISTED}
#define MAP_FIELDS                                                                                 \
    {"version", FIELD_LINE, "Differs once any mapped file does.", .required = true},               \
    {"unchanged", FIELD_BOOL, "The version is that of since, and nothing else is given."},         \
    {"map", FIELD_OBJECT, "Totals for the whole workspace, and the files that are left out."}
/* clang-format on */

static const struct field graph_query[] = {
    {"path", FIELD_LINE, "A folder or a file. Otherwise the whole workspace."},
    SINCE_FIELD,
    {NULL},
};

static const struct field graph_reply[] = {
    MAP_FIELDS,
    {"path", FIELD_LINE},
    {"nodes", FIELD_OBJECTS, "Folders and files, or a file's symbols. The most used come first."},
    {"links", FIELD_OBJECTS, "Each is {source, target, count, by_name}.", .most_items = 3000},
    {"total_nodes", FIELD_INT},
    {"total_links", FIELD_INT},
    {NULL},
};

static const struct field search_query[] = {
    {"q", FIELD_LINE, "Parts of a name or a path, in any case."},
    {"path", FIELD_LINE, "Only in this folder or file."},
    LIMIT_FIELD,
    SINCE_FIELD,
    {NULL},
};

static const struct field search_reply[] = {
    MAP_FIELDS,
    {"results", FIELD_OBJECTS, "Symbols and files, the best first.", .most_items = MAP_MOST_LISTED},
    {"total", FIELD_INT},
    {NULL},
};

static const struct field blast_query[] = {
    {"symbol", FIELD_LINE, "A name, or Type.name. Otherwise all that the path defines.",
     .alias = "name"},
    {"path", FIELD_LINE, "The folder or file that defines it."},
    {"line", FIELD_INT, "The line that defines it.", .min = 1, .max = INT32_MAX},
    {"depth", FIELD_INT, "The steps to follow; otherwise 3.", .min = 1, .max = MAP_MOST_DEPTH},
    {"certain", FIELD_BOOL, "Follow no edge that is matched by name only."},
    LIMIT_FIELD,
    SINCE_FIELD,
    {NULL},
};

static const struct field blast_reply[] = {
    MAP_FIELDS,
    {"targets", FIELD_OBJECTS, "The symbols that were asked about.", .most_items = MAP_MOST_LISTED},
    {"total_targets", FIELD_INT},
    {"dependents", FIELD_OBJECTS, "The nearest first.", .most_items = MAP_MOST_LISTED},
    {"total", FIELD_INT, "All dependents within the depth, listed or not."},
    {"direct", FIELD_INT, "Those of them that use a target themselves."},
    {"by_name", FIELD_INT, "Those reached through an edge that is matched by name only."},
    {"files", FIELD_INT, "The files that hold them."},
    {"unmatched", FIELD_INT, "References with a target's name that too many symbols could mean."},
    {"depth", FIELD_INT},
    {"goes_deeper", FIELD_BOOL, "More dependents lie beyond the depth."},
    {"uses", FIELD_OBJECTS, "What the target uses, if there is one target."},
    {NULL},
};

/* A question changes nothing, so the audit log has no entry for it. */
#define ASKS .role = ROLE_VIEWER, .about = ABOUT_CLUSTER, .get_writes = true, .audits_itself = true

const struct route map_routes[] = {
    {"GET", MAP_PATH, "get_code_map", "The graph of a workspace's code.", ASKS,
     .query = graph_query, .reply = graph_reply, .handle = graph},
    {"GET", MAP_PATH "/search", "search_code_map", "Find symbols and files by name.", ASKS,
     .query = search_query, .reply = search_reply, .handle = search},
    {"GET", MAP_PATH "/blast-radius", "get_blast_radius", "What depends on a symbol or a file.",
     ASKS, .query = blast_query, .reply = blast_reply, .handle = blast},
    {NULL},
};
