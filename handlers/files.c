/* files.c - /v1/clusters/{id}/files: what is in a cluster's workspace. Files are streamed, so a
 * large one costs no memory, and no transaction is open meanwhile. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/glob.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define FILES_PATH "/v1/clusters/{id}/files"
#define MOST_LISTED 20000
#define COPY_BYTES (64 * KIB)

static json_t *with_links(json_t *file, const char *cluster)
{
    const char *self =
        strf("/v1/clusters/%s/files/%s", cluster, text_url_encode(json_str(file, "path"), "/"));

    PUT(file, "_links",
        OBJECT(KV("self", reply_link("GET", self)), KV("update", reply_link("PUT", self)),
               KV("delete", reply_link("DELETE", self))));
    return file;
}

static bool list(struct request *req)
{
    bool more = false;
    const char *cluster = resource_cluster(req);
    const json_t *files = cluster ? workspace_list(cluster, json_str(req->query, "dir"),
                                                   MOST_LISTED, &more, &req->err)
                                  : NULL;
    if (!files)
        return false;
    if (text_or(json_str(req->query, "pattern"), NULL))
        files = glob_filter(json_str(req->query, "pattern"), files);

    json_t *page = json_array();
    int64_t total = (int64_t)json_array_size(files);
    for (int64_t i = page_offset(req); i < min64(page_offset(req) + page_size(req), total); i++)
        PUSH(page, with_links(json_array_get(files, (size_t)i), cluster));
    if (more)
        reply_header(req, "X-Truncated", "true");
    return page_reply(req, page, total);
}

static bool download(struct request *req)
{
    const char *path = request_param(req, "path");
    const char *cluster = resource_cluster(req);
    int fd = cluster ? workspace_open(cluster, path, &req->err) : -1;
    struct stat status;

    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0)
        return reply_file(req, fd, status.st_size, basename(path));
    fail_errno(&req->err, "Cannot read \"%s\"", path);
    (void)close(fd);
    return false;
}

static bool receive(struct request *req, struct draft *draft)
{
    char *bytes = scope_alloc(COPY_BYTES);

    for (int64_t left = request_length(req); left > 0;) {
        size_t got = request_read(req, bytes, (size_t)min64(left, COPY_BYTES));
        if (got == 0)
            return fail(&req->err, ERR_BAD_REQUEST,
                        "The body ended %" PRId64 " bytes early. Nothing was stored.", left);
        if (!draft_write(draft, bytes, got, &req->err))
            return false;
        left -= (int64_t)got;
    }
    return true;
}

static bool upload(struct request *req)
{
    const char *path = request_param(req, "path");
    const char *cluster = resource_cluster(req);
    struct draft draft;

    if (!cluster)
        return false;
    if (text_ends(path, "/"))
        return fail(&req->err, ERR_BAD_REQUEST, "The path ends in \"/\", so it names no file.");
    if (!workspace_draft(cluster, path, &draft, &req->err))
        return false;
    if (!receive(req, &draft) || !router_audit_first(req, NULL)) {
        draft_discard(&draft);
        return false;
    }
    return draft_commit(&draft, &req->err) &&
           reply_ok(req,
                    with_links(OBJECT(KV("path", path), KV("size", request_length(req))), cluster));
}

static bool destroy(struct request *req)
{
    const char *path = request_param(req, "path");
    const char *cluster = resource_cluster(req);

    return cluster && workspace_can_delete(cluster, path, &req->err) &&
           router_audit_first(req, NULL) && workspace_delete(cluster, path, &req->err) &&
           reply_json(req, OBJECT(KV("status", "deleted"), KV("path", path)));
}

static const struct field list_fields[] = {
    {"pattern", FIELD_LINE, "Only the files that a batch with this pattern would take."},
    {"dir", FIELD_LINE, "Only the files at or below this path."},
    {NULL},
};

static const struct field file_fields[] = {
    {"path", FIELD_LINE, .required = true},
    {"size", FIELD_INT, "In bytes.", .required = true},
    {"modified_at", FIELD_LINE, .nullable = true},
    LINKS_FIELD,
    {NULL},
};

const struct route file_routes[] = {
    {"GET", FILES_PATH, "list_files", "List the files in a workspace and its folders.",
     .role = ROLE_VIEWER, .about = ABOUT_CLUSTER, .no_transaction = true, .query = list_fields,
     .gives = GIVES_PAGE, .reply = file_fields, .handle = list},
    {"GET", FILES_PATH "/{path*}", "download_file", "Download a file.", .role = ROLE_VIEWER,
     .about = ABOUT_CLUSTER, .no_transaction = true, .gives = GIVES_BYTES, .handle = download},
    {"PUT", FILES_PATH "/{path*}", "upload_file", "Create or replace a file, atomically.",
     .role = ROLE_OPERATOR, .about = ABOUT_CLUSTER, .no_transaction = true, .takes = TAKES_BYTES,
     .reply = file_fields, .handle = upload},
    {"DELETE", FILES_PATH "/{path*}", "delete_file", "Delete a file.", .role = ROLE_OPERATOR,
     .about = ABOUT_CLUSTER, .no_transaction = true, .reply = outcome_fields, .handle = destroy},
    {NULL},
};
