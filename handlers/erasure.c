/* erasure.c - erasing a mission, the retention period, and the state of the engine's data. */
#include "fcgi/router.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/backup_history.h"
#include "sql/store/erasure_traces.h"
#include "sql/store/erasures.h"
#include "sql/store/governance.h"
#include "sql/store/missions.h"
#include "sql/upkeep.h"

#define STORAGE_PATH "/v1/engine/storage"

static void add_once(json_t *total, const char *list, const char *path)
{
    if (!json_holds(json_get(total, list), path))
        PUSH(json_get(total, list), path);
}

static void add_traces(struct db *db, json_t *total, int64_t mission)
{
    const json_t *own = traces_survey(db, mission), *row = mission_row(db, mission);

    for (const char *const *name = NAMES("notes", "lessons", "proposals"); *name; name++)
        PUT(total, *name, json_int(total, *name) + json_int(own, *name));
    EACH (path, json_get(own, "files"))
        add_once(total, "files",
                 strf("%s/%s", json_str(row, "cluster_id"), json_string_value(path)));
    EACH (path, json_get(own, "vault"))
        add_once(total, "elsewhere", strf("vault/%s", json_string_value(path)));
    EACH (saved, json_get(own, "cases"))
        PUSH(json_get(total, "cases"), saved);
}

/* What erasing a mission and these copies of it would take, and leave. */
static json_t *survey(struct request *req, int64_t number, const json_t *copies)
{
    json_t *total = OBJECT(KV("mission_id", request_param(req, "id")), KV("copies", json_array()),
                           KV("files", json_array()), KV("cases", json_array()),
                           KV("elsewhere", backups_that_may_hold(req->db, number)));

    add_traces(req->db, total, number);
    EACH (copy, copies) {
        PUSH(json_get(total, "copies"), members_copy(json_object(), copy, NAMES("id", "relation")));
        add_traces(req->db, total, json_int(copy, "number"));
    }
    return total;
}

static bool reply_with_state(struct request *req, int64_t number, json_t *answer)
{
    PUT(answer, "erased", json_get(mission_row(req->db, number), "erased"));
    PUT(answer, "_links",
        OBJECT(KV("mission",
                  reply_link("GET", resource_path(MISSIONS_PATH, request_param(req, "id"))))));
    return reply_ok(req, answer);
}

static bool preview(struct request *req)
{
    int64_t number = mission_find_even_erased(req);

    return number &&
           reply_with_state(req, number, survey(req, number, erasure_copies(req->db, number)));
}

/* Open dashboards drop what they hold of it. */
static void erase_and_announce(struct request *req, int64_t number, const struct erasure *erasure)
{
    const json_t *mission = mission_row(req->db, number);

    mission_erase(req->db, number, erasure);
    request_announce(req, "mission:erased",
                     OBJECT(KV("mission_id", json_get(mission, "id")),
                            KV("cluster_id", json_get(mission, "cluster_id"))));
}

static bool erase(struct request *req)
{
    const struct erasure erasure = {req->caller.name, json_str(req->query, "reason")};
    const char *choice = json_str(req->query, "copies");
    int64_t number = mission_find_even_erased(req);

    if (!number || !erasure_check_idle(req->db, number, &req->err))
        return false;

    const json_t *copies = text_is(choice, "keep") ? NULL : erasure_copies(req->db, number);
    if (!choice && json_array_size(copies) > 0) {
        const json_t *first = json_array_get(copies, 0);

        fail(&req->err, ERR_CONFLICT,
             "Later missions hold copies of its words: %zu, such as the %s %s. Set copies to "
             "\"erase\" or \"keep\".",
             json_array_size(copies), json_str(first, "relation"), json_str(first, "id"));
        return request_blame(req, "/copies");
    }
    EACH (copy, copies)
        if (!erasure_check_idle(req->db, json_int(copy, "number"), &req->err))
            return fail(&req->err, req->err.kind, "A %s of it is in the way. %s",
                        json_str(copy, "relation"), req->err.detail);

    json_t *answer = survey(req, number, copies);
    erase_and_announce(req, number, &erasure);
    EACH (copy, copies)
        erase_and_announce(req, json_int(copy, "number"), &erasure);
    return reply_with_state(req, number, answer);
}

static bool get_storage(struct request *req)
{
    const json_t *census = erasures_census(req->db);

    return reply_ok(req,
                    OBJECT(KV("retention_days", governed(req->db, SET_RETENTION_DAYS)),
                           KV("database_bytes", db_bytes(req->db)),
                           KV("free_bytes", db_free_bytes(req->db)),
                           KV("erased_missions", json_get(census, "erased")),
                           KV("unscrubbed_missions", json_get(census, "unscrubbed")),
                           KV("latest_backup", backup_latest(req->db)),
                           KV("_links", OBJECT(KV("self", reply_link("GET", STORAGE_PATH)),
                                               KV("update", reply_link("PUT", STORAGE_PATH))))));
}

static bool put_storage(struct request *req)
{
    return govern(req->db, SET_RETENTION_DAYS, json_int(req->body, "retention_days"), &req->err) &&
           get_storage(req);
}

static bool compact(struct request *req)
{
    return router_audit_first(req, NULL) && db_compact(req->db, &req->change_made, &req->err) &&
           get_storage(req);
}

static const struct field erase_fields[] = {
    {"copies", FIELD_LINE,
     "What becomes of its forks, retries and follow-ups. Needed if it has any.",
     .choices = CHOICES("erase", "keep")},
    {"reason", FIELD_LINE, "For the audit log, where it stays."},
    {NULL},
};

static const struct field erasure_fields[] = {
    STATUS_FIELD,
    {"mission_id", FIELD_LINE},
    {"erased", FIELD_OBJECT, "{at, by, cause, audit_entry, scrubbed}", .nullable = true},
    {"copies", FIELD_ANY, "Later missions that hold its words: [{id, relation}]."},
    {"notes", FIELD_INT, "In memory. These three go too, and count those of the copies."},
    {"lessons", FIELD_INT},
    {"proposals", FIELD_INT},
    {"files", FIELD_ANY, "What they wrote or had attached, as CLUSTER/PATH. These stay."},
    {"elsewhere", FIELD_ANY,
     "What else stays in the data folder: notes in the vault, and the engine's own backups."},
    {"cases", FIELD_ANY, "Those saved from them, which stay: [{id, suite}]."},
    LINKS_FIELD,
    {NULL},
};

static const struct field retention_fields[] = {
    {"retention_days", FIELD_INT, "Days after its end at which a mission is erased. 0 for never.",
     .max = 36500, .required = true},
    {NULL},
};

static const struct field storage_fields[] = {
    STATUS_FIELD,
    {"retention_days", FIELD_INT},
    {"database_bytes", FIELD_INT},
    {"free_bytes", FIELD_INT, "Of those, in pages that are waiting to be used again."},
    {"erased_missions", FIELD_INT},
    {"unscrubbed_missions", FIELD_INT,
     "Erased, but perhaps still in an index or the write-ahead log."},
    {"latest_backup", FIELD_OBJECT, "{created_at, files, bytes, flawed}", .nullable = true},
    LINKS_FIELD,
    {NULL},
};

const struct route erasure_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/erasure", "preview_erasure",
     "See what erasing a mission would take, and leave.", .role = ROLE_ADMIN,
     .reply = erasure_fields, .handle = preview},
    {"DELETE", MISSIONS_PATH "/{id}", "erase_mission",
     "Erase all that an ended mission was asked, read and said.", .role = ROLE_ADMIN,
     .audits_itself = true, .query = erase_fields, .reply = erasure_fields, .handle = erase},
    {"GET", STORAGE_PATH, "get_storage", "The database's size, retention and the latest backup.",
     .role = ROLE_ADMIN, .reply = storage_fields, .handle = get_storage},
    {"PUT", STORAGE_PATH, "set_retention", "Set how long missions are kept. Older ones go at once.",
     .role = ROLE_ADMIN, .body = retention_fields, .reply = storage_fields, .handle = put_storage},
    {"POST", STORAGE_PATH "/compact", "compact_storage",
     "Write the database afresh. The engine pauses meanwhile.", .role = ROLE_ADMIN,
     .no_transaction = true, .reply = storage_fields, .handle = compact},
    {NULL},
};
