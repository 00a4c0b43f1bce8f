/* clusters.c - /v1/clusters: groups of agents that share a workspace. files.c has its contents. */
#include "sql/store/clusters.h"

#include "handlers/resources.h"
#include "lib/text.h"

#define CLUSTERS_PATH "/v1/clusters"

static json_t *find(struct request *req)
{
    return resource_found(req, "cluster", cluster_get(req->db, request_param(req, "id")));
}

static json_t *view(const json_t *cluster)
{
    const char *id = text_or(json_str(cluster, "id"), "");
    json_t *links = resource_links(CLUSTERS_PATH, id);

    PUT(links, "files", reply_link("GET", strf(CLUSTERS_PATH "/%s/files", id)));
    PUT(links, "missions", reply_link("GET", strf("/v1/missions?cluster_id=%s", id)));
    return json_merge(json_merge(json_object(), cluster), OBJECT(KV("_links", links)));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (cluster, clusters_list(req->db, page_offset(req), page_size(req)))
        PUSH(views, view(cluster));
    return page_reply(req, views, clusters_count(req->db));
}

static bool get(struct request *req)
{
    const json_t *cluster = find(req);

    return cluster && reply_json(req, view(cluster));
}

static bool save(struct request *req, const char *id)
{
    return cluster_save(req->db, id, req->body, &req->err) &&
           reply_json(req, view(cluster_get(req->db, id)));
}

static bool create(struct request *req)
{
    const char *id = json_str(req->body, "id");

    if (cluster_get(req->db, id)) {
        fail(&req->err, ERR_CONFLICT, "Cluster \"%s\" already exists. Change it with PUT.", id);
        return request_blame(req, "/id");
    }
    reply_header(req, "Location", resource_path(CLUSTERS_PATH, id));
    return save(req, id);
}

static bool update(struct request *req)
{
    return find(req) && save(req, request_param(req, "id"));
}

static bool destroy(struct request *req)
{
    const char *id = request_param(req, "id");

    return find(req) && cluster_delete(req->db, id, &req->err) &&
           reply_json(req, OBJECT(KV("status", "deleted"), KV("id", id)));
}

static const struct field create_fields[] = {
    {"id", FIELD_ID, "Also the name of its workspace's folder.", .required = true},
    {"name", FIELD_LINE, "Otherwise its id."},
    {"department", FIELD_LINE},
    {"description", FIELD_TEXT},
    {"members", FIELD_LINES, "Agents' ids, replacing any before. The first leads."},
    {"private", FIELD_BOOL, "Privacy mode for its missions alone, running ones included."},
    LIMIT_FIELDS,
    PERIOD_FIELD,
    {NULL},
};

static const struct field cluster_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"department", FIELD_LINE, .nullable = true},
    {"description", FIELD_TEXT, .nullable = true},
    {"members", FIELD_LINES, .required = true},
    {"lead", FIELD_ID, .nullable = true},
    {"private", FIELD_BOOL, .required = true},
    LIMIT_FIELDS,
    PERIOD_FIELD,
    {"cost_usd", FIELD_USD},
    LINKS_FIELD,
    {NULL},
};

/* An update takes the fields of a creation, after the id. */
const struct route cluster_routes[] = {
    {"GET", CLUSTERS_PATH, "list_clusters", "List the clusters.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .gives = GIVES_PAGE, .reply = cluster_fields, .handle = list},
    {"POST", CLUSTERS_PATH, "create_cluster", "Create a cluster.", .body = create_fields,
     .status = HTTP_CREATED, .reply = cluster_fields, .handle = create},
    {"GET", CLUSTERS_PATH "/{id}", "get_cluster", "Read a cluster.", .role = ROLE_VIEWER,
     .about = ABOUT_CLUSTER, .reply = cluster_fields, .handle = get},
    {"PUT", CLUSTERS_PATH "/{id}", "update_cluster", "Change the fields that are given.",
     .body = &create_fields[1], .reply = cluster_fields, .handle = update},
    {"DELETE", CLUSTERS_PATH "/{id}", "delete_cluster", "Delete a cluster. Its files stay on disk.",
     .reply = outcome_fields, .handle = destroy},
    {NULL},
};
