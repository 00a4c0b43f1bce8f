/* versions.c - /v1/clusters/{id}/versions: what overwritten and deleted files held. */
#include "lib/versions.h"

#include <string.h>
#include <unistd.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define VERSIONS_PATH "/v1/clusters/{id}/versions"
#define MOST_LISTED 50000

static bool is_deleted(const char *cluster, const char *path)
{
    struct error why;
    int fd = workspace_open(cluster, path, &why);

    if (fd >= 0)
        (void)close(fd);
    return fd < 0;
}

static json_t *view(const char *cluster, json_t *version)
{
    const char *self = strf("/v1/clusters/%s/versions/%s", cluster, json_str(version, "id"));

    PUT(version, "deleted", is_deleted(cluster, json_str(version, "path")));
    PUT(version, "_links",
        OBJECT(KV("self", reply_link("GET", self)),
               KV("restore", reply_link("POST", strf("%s/restore", self)))));
    return version;
}

static bool list(struct request *req)
{
    bool more = false;
    const char *cluster = resource_cluster(req);
    const json_t *ids = cluster ? workspace_versions(cluster, json_str(req->query, "path"),
                                                     MOST_LISTED, &more, &req->err)
                                : NULL;
    if (!ids)
        return false;

    json_t *page = json_array();
    int64_t total = (int64_t)json_array_size(ids);
    for (int64_t i = page_offset(req); i < min64(page_offset(req) + page_size(req), total); i++) {
        json_t *version = NULL;
        const char *id = json_string_value(json_array_get(ids, (size_t)i));
        int fd = version_open(cluster, id, &version, &req->err);

        if (fd >= 0) {
            (void)close(fd);
            PUSH(page, view(cluster, version));
        } else if (req->err.kind != ERR_NOT_FOUND) { /* else it was pruned just now */
            return false;
        }
    }
    if (more)
        reply_header(req, "X-Truncated", "true");
    return page_reply(req, page, total);
}

static bool download(struct request *req)
{
    json_t *version = NULL;
    const char *cluster = resource_cluster(req);
    int fd =
        cluster ? version_open(cluster, request_param(req, "version"), &version, &req->err) : -1;

    return fd >= 0 &&
           reply_file(req, fd, json_int(version, "size"), basename(json_str(version, "path")));
}

static bool restore(struct request *req)
{
    struct draft draft;
    const char *cluster = resource_cluster(req), *id = request_param(req, "version");
    const json_t *version =
        cluster ? workspace_draft_version(cluster, id, &draft, &req->err) : NULL;

    if (!version)
        return false;
    if (!router_audit_first(req, NULL)) {
        draft_discard(&draft);
        return false;
    }
    return draft_commit(&draft, &req->err) &&
           reply_json(req, members_copy(OBJECT(KV("status", "restored")), version,
                                        NAMES("id", "path", "size")));
}

static const struct field list_fields[] = {
    {"path", FIELD_LINE, "Only this file's."},
    {NULL},
};

static const struct field version_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"path", FIELD_LINE, .required = true},
    {"size", FIELD_INT, "In bytes.", .required = true},
    {"modified_at", FIELD_LINE, "When it was written.", .nullable = true},
    {"replaced_at", FIELD_LINE, "When it was overwritten or deleted.", .required = true},
    {"deleted", FIELD_BOOL, "Whether there is now no file at this path.", .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route version_routes[] = {
    {"GET", VERSIONS_PATH, "list_versions",
     "List the previous versions of overwritten and deleted files, newest first.",
     .role = ROLE_VIEWER, .about = ABOUT_CLUSTER, .no_transaction = true, .query = list_fields,
     .gives = GIVES_PAGE, .reply = version_fields, .handle = list},
    {"GET", VERSIONS_PATH "/{version}", "download_version", "Download a previous version.",
     .role = ROLE_VIEWER, .about = ABOUT_CLUSTER, .no_transaction = true, .gives = GIVES_BYTES,
     .handle = download},
    {"POST", VERSIONS_PATH "/{version}/restore", "restore_version",
     "Put a previous version back. What it displaces is kept too.", .role = ROLE_OPERATOR,
     .about = ABOUT_CLUSTER, .no_transaction = true, .reply = outcome_fields, .handle = restore},
    {NULL},
};
