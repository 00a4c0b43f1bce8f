/* routes.c - POST /v1/clusters/{id}/export: a cluster as a template, without its secrets. */
#include <unistd.h>

#include "fcgi/router.h"
#include "handlers/export/export.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/clusters.h"

/* The team is read in one transaction, which is over before any sample is. */
static bool gather(struct request *req, struct exporting *out)
{
    db_begin_read(req->db);
    out->cluster = resource_found(req, "cluster", cluster_get(req->db, request_param(req, "id")));
    bool ok = out->cluster && export_team(out, &req->err);
    db_rollback(req->db);
    return db_check(req->db, &req->err) && ok && export_samples(out, &req->err);
}

static json_t *listing(const struct exporting *out, bool with_contents)
{
    json_t *files = json_array();
    const char *path;
    json_t *file;

    json_object_foreach (out->files, path, file)
        PUSH(files, json_merge(OBJECT(KV("path", path), KV("size", json_get(file, "size"))),
                               with_contents ? file : NULL));
    return files;
}

static bool audit(struct request *req)
{
    db_begin(req->db);
    router_audit(req, req->body);
    return db_commit(req->db, &req->err);
}

static bool export_cluster(struct request *req)
{
    struct exporting out = {.db = req->db,
                            .options = req->body,
                            .files = json_object(),
                            .left_out = json_array(),
                            .skills = json_object(),
                            .workflows = json_object()};
    const char *id = request_param(req, "id");
    const char *format = json_str(req->body, "format");
    bool outline = text_is(format, "outline");
    int64_t size = 0;

    if (!gather(req, &out))
        return false;
    if (!text_is(format, "tar"))
        return (outline || audit(req)) &&
               reply_json(req, OBJECT(KV("folder", id), KV("files", listing(&out, !outline)),
                                      KV("left_out", out.left_out)));

    int fd = export_archive(&out, id, &size, &req->err);
    if (fd >= 0 && audit(req))
        return reply_file(req, fd, size, strf("%s.tar", id));
    if (fd >= 0)
        (void)close(fd);
    return false;
}

static const struct field export_fields[] = {
    {"format", FIELD_LINE, "Otherwise json. An outline lacks the contents; tar is a download.",
     .choices = CHOICES("json", "outline", "tar")},
    {"samples", FIELD_LINES, "Files or folders of the workspace to include. \".\" is all of it."},
    {"workflows", FIELD_LINES, "Procedures to include besides those that its agents follow."},
    {"knowledge", FIELD_BOOL, "Whether its notes go too. Otherwise they do, unless it is private."},
    {"version", FIELD_LINE, "For swarm.json, as are the rest."},
    {"author", FIELD_LINE},
    {"industry", FIELD_LINE},
    {"company_size", FIELD_INT, .min = 1, .max = 10000000},
    {"tags", FIELD_LINES},
    {NULL},
};

static const struct field reply_fields[] = {
    {"folder", FIELD_ID, "A name for the template's folder.", .required = true},
    {"files", FIELD_OBJECTS, "Each is {path, size}, with its text or else base64.",
     .required = true},
    {"left_out", FIELD_ANY, "Sentences on what the team has and the template lacks.",
     .required = true},
    {NULL},
};

const struct route export_routes[] = {
    {"POST", "/v1/clusters/{id}/export", "export_cluster",
     "Make a template of a cluster, without its secrets.", .role = ROLE_OPERATOR,
     .no_transaction = true, .only_reads = true, .body_optional = true, .body = export_fields,
     .reply = reply_fields, .media_type = "application/octet-stream", .handle = export_cluster},
    {NULL},
};
