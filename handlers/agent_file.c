#include "handlers/agent_file.h"

#include <string.h>

#include "fcgi/router.h"
#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/meta.h"
#include "sql/store/missions.h"

#define AGENT_FILE "agents.json"
#define MOST_FILE_BYTES (16 * MIB)
#define LOADED "loaded agent %s" /* a key in meta */

/* An array; or one under "agents", or under "data" as in a saved page of GET /v1/agents. */
static json_t *read_entries(struct error *err)
{
    const char *text = file_read_text(AGENT_FILE, MOST_FILE_BYTES, err);
    json_t *file = text ? json_parse(text, strlen(text), err) : NULL;
    json_t *entries =
        json_is_array(file) ? file : json_get(file, json_get(file, "data") ? "data" : "agents");

    if (file && !json_is_array(entries))
        fail(err, ERR_INVALID, "It must hold an array of agents.");
    return json_is_array(entries) ? entries : NULL;
}

static const struct route *route_named(const char *name)
{
    const struct route *route = agent_routes;

    while (!text_is(route->name, name))
        route++;
    return route;
}

static bool send_entry(struct request *req, const json_t *entry, bool exists)
{
    const char *id = json_str(entry, "id");

    req->route = route_named(exists ? "update_agent" : "create_agent");
    req->method = req->route->method;
    req->path = exists ? resource_path(AGENTS_PATH, id) : AGENTS_PATH;
    req->params = OBJECT(KV("id", id));
    req->body = fields_check(req->route->body, entry, FIELDS_IGNORE_UNKNOWN, &req->err);
    if (!req->body || !router_perform(req))
        return false;
    log_info(AGENT_FILE ": loaded agent %s", id);
    EACH (warning, req->warnings)
        log_warn(AGENT_FILE ": agent %s: %s", id, json_string_value(warning));
    return true;
}

static bool load(struct db *db, struct bus_link *bus, const json_t *entry, struct error *err)
{
    SCOPE;
    const char *id = text_or(json_str(entry, "id"), "");
    struct request req = {.db = db,
                          .bus = bus,
                          .caller = {ACTOR_OPERATOR, ROLE_ADMIN},
                          .headers = json_object(),
                          .query = json_object(),
                          .reply = {.headers = json_object(), .file = -1},
                          .warnings = json_array(),
                          .events = json_array()};

    if (meta_int(db, strf(LOADED, id)))
        return true;

    bool exists = agent_get(db, id) != NULL;
    if (exists && missions_count(db, json_object()) > 0) {
        log_warn(AGENT_FILE ": agent %s exists, and was left as it is. Change it with PUT.", id);
    } else if (!send_entry(&req, entry, exists)) {
        *err = req.err;
        return false;
    }
    db_begin(db);
    meta_set_int(db, strf(LOADED, id), 1);
    return db_commit(db, err);
}

void agent_file_load(struct db *db, struct bus_link *bus)
{
    SCOPE;
    struct error err;
    json_t *left = read_entries(&err);
    json_t *faults = NULL;

    if (!left && err.kind != ERR_NOT_FOUND)
        log_warn(AGENT_FILE " was not loaded. %s", err.detail);

    /* An agent may come before the one that it reports to. */
    for (size_t before = 0; json_array_size(left) != before;) {
        json_t *failed = json_array();

        before = json_array_size(left);
        faults = json_array();
        EACH (entry, left) {
            if (load(db, bus, entry, &err))
                continue;
            PUSH(failed, entry);
            PUSH(faults,
                 strf("%s was not loaded. %s",
                      text_clip(text_or(json_str(entry, "id"), "with no id"), 64), err.detail));
        }
        left = failed;
    }
    EACH (fault, faults)
        log_warn(AGENT_FILE ": agent %s", json_string_value(fault));
}
