/* sources.c - /v1/sources: the folders whose documents are kept in memory, and their files. */
#include "sql/store/sources.h"

#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/sources.h"
#include "lib/text.h"
#include "sql/store/passages.h"
#include "sql/store/source_files.h"

#define SOURCES_PATH "/v1/sources"
#define SCOPES CHOICES(SCOPE_GLOBAL, SCOPE_CLUSTER, SCOPE_AGENT)
#define STATUSES CHOICES("idle", "syncing", "error")

static const char *agent_of(const json_t *source)
{
    return text_is(json_str(source, "scope"), SCOPE_AGENT) ? json_str(source, "owner") : NULL;
}

static json_t *view(struct db *db, const json_t *source)
{
    const json_t *census = source_files_census(db, json_int(source, "number"));
    bool syncing = json_bool(source, "syncing");
    const char *rest = json_str(source, "error") ? "error" : "idle";
    int64_t next = json_int(source, "checked_at") + setting_int(SET_SME_SYNC_INTERVAL) * MINUTE;
    json_t *shown = members_copy(
        json_object(), source,
        NAMES("id", "type", "uri", "scope", "owner", "error", "created_at", "last_sync_at"));

    return json_merge(
        shown, OBJECT(KV("status", syncing ? "syncing" : rest),
                      KV("next_sync_at", json_time(syncing ? 0 : next)),
                      KV("current_file", json_get(census, "current")),
                      KV("file_count", json_get(census, "files")),
                      KV("total_bytes", json_get(census, "bytes")),
                      KV("passages", json_get(census, "passages")),
                      KV("files", members_copy(json_object(), census, NAMES(FILE_STATUSES)))));
}

static json_t *find(struct request *req)
{
    return resource_found(req, "source", source_get(req->db, request_param(req, "id")));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (source,
          sources_list(req->db, json_str(req->query, "scope"), json_str(req->query, "owner")))
        PUSH(views, view(req->db, source));
    return reply_json(req, views);
}

static bool get(struct request *req)
{
    const json_t *source = find(req);

    return source && reply_json(req, view(req->db, source));
}

/* An agent's connectorConfigs change with its sources. */
static void announce(struct request *req, const json_t *source)
{
    agent_announce(req, "agent:update", agent_of(source));
}

static bool add(struct request *req)
{
    const char *id = source_add(req->db, text_or(json_str(req->body, "scope"), SCOPE_GLOBAL),
                                text_or(json_str(req->body, "owner"), NULL),
                                text_or(json_str(req->body, "type"), SOURCE_TYPE),
                                text_trim(json_str(req->body, "uri")), &req->err);
    if (!id)
        return false;

    const json_t *source = source_get(req->db, id);
    announce(req, source);
    reply_header(req, "Location", resource_path(SOURCES_PATH, id));
    return reply_json(req, view(req->db, source));
}

static bool sync_now(struct request *req)
{
    source_ask_sync(req->db, request_param(req, "id"));
    return get(req);
}

static bool destroy(struct request *req)
{
    const json_t *source = find(req);

    if (!source)
        return false;
    source_remove(req->db, source);
    announce(req, source);
    return reply_ok(req, NULL);
}

static bool list_files(struct request *req)
{
    const json_t *source = find(req);
    const char *status = json_str(req->query, "status");
    int64_t number = json_int(source, "number");

    return source &&
           page_reply(req,
                      source_files_list(req->db, number, status, page_offset(req), page_size(req)),
                      json_int(source_files_census(req->db, number), text_or(status, "files")));
}

static bool get_settings(struct request *req)
{
    return reply_json(req, OBJECT(KV("roots", source_roots()),
                                  KV("interval_mins", setting_int(SET_SME_SYNC_INTERVAL))));
}

static bool list_statuses(struct request *req)
{
    json_t *rows = json_array();

    EACH (source, sources_list(req->db, NULL, NULL)) {
        const json_t *shown = view(req->db, source);
        const json_t *more =
            members_copy(json_object(), shown, NAMES("scope", "owner", "error", "files"));

        PUSH(rows, members_copy(
                       OBJECT(KV("agent_id", text_or(agent_of(source), "")),
                              KV("source_type", json_get(source, "type")),
                              KV("source_uri", json_get(source, "uri")),
                              KV("checksum", json_null()), KV("metadata", json_text(more))),
                       shown, NAMES("id", "last_sync_at", "status", "file_count", "total_bytes")));
    }
    return reply_json(req, rows);
}

static const struct field source_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"type", FIELD_LINE, .required = true},
    {"uri", FIELD_LINE, .required = true},
    {"scope", FIELD_LINE, .choices = SCOPES, .required = true},
    {"owner", FIELD_LINE, .nullable = true},
    {"status", FIELD_LINE, .choices = STATUSES, .required = true},
    {"error", FIELD_TEXT, "Why its last sync could not list it all.", .nullable = true},
    {"created_at", FIELD_LINE, .required = true},
    {"last_sync_at", FIELD_LINE, "When a sync last got to its end.", .nullable = true},
    {"next_sync_at", FIELD_LINE, .nullable = true},
    {"current_file", FIELD_TEXT, "The one being read.", .nullable = true},
    {"file_count", FIELD_INT, .required = true},
    {"total_bytes", FIELD_INT, .required = true},
    {"passages", FIELD_INT, .required = true},
    {"files", FIELD_OBJECT, "How many have each status.", .required = true},
    {NULL},
};

static const struct field add_fields[] = {
    {"uri", FIELD_LINE, "A folder. A relative path starts from the workspaces.", .required = true},
    {"type", FIELD_LINE, .choices = CHOICES(SOURCE_TYPE)},
    {"scope", FIELD_LINE, "Whose memory it goes to. By default, everyone's.", .choices = SCOPES},
    {"owner", FIELD_LINE, "The id of the agent or the cluster."},
    {NULL},
};

static const struct field list_query[] = {
    {"scope", FIELD_LINE, .choices = SCOPES},
    {"owner", FIELD_LINE},
    {NULL},
};

static const struct field files_query[] = {
    {"status", FIELD_LINE, .choices = CHOICES(FILE_STATUSES)},
    {NULL},
};

static const struct field file_fields[] = {
    {"path", FIELD_TEXT, "Within the source.", .required = true},
    {"size", FIELD_INT, .required = true},
    {"status", FIELD_LINE, .choices = CHOICES(FILE_STATUSES), .required = true},
    {"passages", FIELD_INT, .required = true},
    {"read_at", FIELD_LINE, .nullable = true},
    {"detail", FIELD_TEXT, "Why it, or a part of it, was not read.", .nullable = true},
    {NULL},
};

static const struct field settings_fields[] = {
    {"roots", FIELD_LINES, "The folders that sources may be in.", .required = true},
    {"interval_mins", FIELD_INT, .required = true},
    {NULL},
};

static const struct field status_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"agent_id", FIELD_LINE, "Empty unless it is an agent's.", .required = true,
     .may_be_empty = true},
    {"source_type", FIELD_LINE, .required = true},
    {"source_uri", FIELD_LINE, .required = true},
    {"last_sync_at", FIELD_LINE, .nullable = true},
    {"checksum", FIELD_LINE, "Always null: each file has its own.", .nullable = true},
    {"status", FIELD_LINE, .choices = STATUSES, .required = true},
    {"metadata", FIELD_TEXT, "JSON: {scope, owner, error, files}.", .required = true},
    {"file_count", FIELD_INT, .required = true},
    {"total_bytes", FIELD_INT, .required = true},
    {NULL},
};

const struct route source_routes[] = {
    {"GET", SOURCES_PATH, "list_sources", "The folders that are kept in memory, and their state.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .query = list_query, .gives = GIVES_LIST,
     .reply = source_fields, .handle = list},
    {"POST", SOURCES_PATH, "add_source", "Add a folder, and start to sync it.", .body = add_fields,
     .status = HTTP_CREATED, .reply = source_fields, .handle = add},
    {"GET", SOURCES_PATH "/settings", "get_source_settings",
     "Where sources may be, and how often they are synced.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = settings_fields, .handle = get_settings},
    {"GET", SOURCES_PATH "/{id}", "get_source", "One source.", .role = ROLE_VIEWER,
     .about = ABOUT_SOURCE, .reply = source_fields, .handle = get},
    {"DELETE", SOURCES_PATH "/{id}", "delete_source", "Take it out of memory. Its files stay.",
     .reply = outcome_fields, .handle = destroy},
    {"POST", SOURCES_PATH "/{id}/sync", "sync_source", "Sync it now, and try failed files again.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOURCE, .status = HTTP_ACCEPTED, .reply = source_fields,
     .handle = sync_now},
    {"GET", SOURCES_PATH "/{id}/files", "list_source_files", "Its files, those in trouble first.",
     .role = ROLE_VIEWER, .about = ABOUT_SOURCE, .query = files_query, .gives = GIVES_PAGE,
     .reply = file_fields, .handle = list_files},
    {"GET", "/v1/system/workspaces/status", "list_source_statuses",
     "The sources, as 1.x lists them.", .role = ROLE_VIEWER, .about = ABOUT_SOME,
     .gives = GIVES_LIST, .reply = status_fields, .handle = list_statuses},
    {NULL},
};
