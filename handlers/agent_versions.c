/* agent_versions.c - /v1/agents/{id}/versions: an agent's configurations, and rolling back. */
#include <inttypes.h>

#include "handlers/agent_edit.h"
#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/agent_versions.h"

static json_t *find_agent(struct request *req)
{
    return resource_found(req, "agent", agent_get(req->db, request_param(req, "id")));
}

static json_t *find_version(struct request *req, const json_t *agent)
{
    const char *given = request_param(req, "version");
    int64_t number = 0;
    json_t *version = text_to_int(given, &number)
                          ? agent_version_get(req->db, json_str(agent, "id"), number)
                          : NULL;

    if (!version)
        fail(&req->err, ERR_NOT_FOUND,
             "Agent %s has no version \"%s\". Its latest is %" PRId64 ", and the last %d are kept.",
             json_str(agent, "id"), text_clip(given, 40), json_int(agent, "config_version"),
             AGENT_VERSIONS_KEPT);
    return version;
}

/* Adds {field, from, to} for each member that differs, apart from the slots. */
static void add_changes(json_t *changes, const char *prefix, const json_t *from, const json_t *to)
{
    json_t *names = json_merge(json_merge(json_object(), from), to);
    const char *name;
    json_t *unused;

    json_object_foreach (names, name, unused)
        if (!text_is(name, "slots") && !json_equal(json_get(from, name), json_get(to, name)))
            PUSH(changes, OBJECT(KV("field", strf("%s%s", prefix, name)),
                                 KV("from", json_get(from, name)), KV("to", json_get(to, name))));
}

static json_t *changes_between(const json_t *from, const json_t *to)
{
    json_t *changes = json_array();

    add_changes(changes, "", from, to);
    EACH (slot, json_get(to, "slots"))
        add_changes(changes, strf("slot%zu.", slot_index + 1),
                    json_array_get(json_get(from, "slots"), slot_index), slot);
    return changes;
}

static json_t *view(struct request *req, json_t *version)
{
    const char *id = request_param(req, "id");
    int64_t number = json_int(version, "version");
    const json_t *before = json_get(agent_version_get(req->db, id, number - 1), "configuration");
    const char *self = strf("%s/versions/%" PRId64, resource_path(AGENTS_PATH, id), number);

    PUT(version, "changes",
        before ? changes_between(before, json_get(version, "configuration")) : NULL);
    PUT(version, "_links",
        OBJECT(KV("self", reply_link("GET", self)),
               KV("restore", reply_link("POST", strf("%s/restore", self)))));
    return version;
}

static bool list(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!find_agent(req))
        return false;

    json_t *versions = agent_versions_list(req->db, id, page_offset(req), page_size(req));
    EACH (version, versions)
        (void)view(req, version);
    return page_reply(req, versions, agent_versions_count(req->db, id));
}

static const json_t *current_configuration(struct request *req, const json_t *agent)
{
    return json_get(
        agent_version_get(req->db, json_str(agent, "id"), json_int(agent, "config_version")),
        "configuration");
}

static bool get(struct request *req)
{
    const json_t *agent = find_agent(req);
    json_t *version = agent ? find_version(req, agent) : NULL;

    if (!version)
        return false;
    PUT(version, "restoring",
        changes_between(current_configuration(req, agent), json_get(version, "configuration")));
    return reply_json(req, view(req, version));
}

/* The body of the PUT that would bring a configuration back. So a key stays only where an edit
 * would leave it: in a slot whose provider and address are the same. */
static json_t *edit_for(const json_t *configuration, const json_t *agent)
{
    static const char *const fields[AGENT_SLOTS] = {"model_config", "model_config2",
                                                    "model_config3"};
    const json_t *slots_now = json_get(json_get(agent, "config"), "slots");
    json_t *body = members_without(configuration, NAMES("slots"));

    for (size_t i = 0; i < AGENT_SLOTS; i++) {
        json_t *slot =
            json_merge(json_object(), json_array_get(json_get(configuration, "slots"), i));
        const json_t *now = json_array_get(slots_now, i);

        if (json_array_size(json_get(now, "connector_configs")) > 0)
            members_copy(slot, now, NAMES("connector_configs"));
        PUT(body, fields[i], i == 0 || json_object_size(slot) > 0 ? slot : NULL);
    }
    return body;
}

static bool restore(struct request *req)
{
    const char *id = request_param(req, "id");
    json_t *agent = find_agent(req);
    const json_t *version = agent ? find_version(req, agent) : NULL;

    if (!version)
        return false;

    const json_t *wanted = json_get(version, "configuration");
    int64_t before = json_int(agent, "config_version");
    const json_t *changes = changes_between(current_configuration(req, agent), wanted);

    if (agent_is_overseen(req->db, id) && !json_bool(wanted, "requires_oversight"))
        request_warn(req, "That version does not require oversight, so the agent no longer does.");
    req->body = edit_for(wanted, agent);
    if (!agent_edit(req, agent))
        return false;
    agent = agent_get(req->db, id);
    if (json_int(agent, "config_version") > before)
        agent_version_mark_restored(req->db, id, json_int(version, "version"));
    agent_announce(req, "agent:update", id);
    return reply_ok(req,
                    OBJECT(KV("agent_id", id), KV("version", json_get(agent, "config_version")),
                           KV("changes", changes), KV("warnings", req->warnings),
                           KV("_links", agent_links(id))));
}

static const struct field change_fields[] = {
    {"field", FIELD_LINE, "Such as skills, or slot1.model_id.", .required = true},
    {"from", FIELD_ANY, .nullable = true},
    {"to", FIELD_ANY, .nullable = true},
    {NULL},
};

static const struct field version_fields[] = {
    {"version", FIELD_INT, .required = true},
    {"created_at", FIELD_LINE, .required = true},
    {"current", FIELD_BOOL, .required = true},
    {"restored_from", FIELD_INT, "The version that it is a return to.", .nullable = true},
    {"configuration", FIELD_OBJECT, "It holds no key.", .required = true},
    {"changes", FIELD_OBJECTS, "Since the version before, if that is kept.",
     .fields = change_fields, .nullable = true},
    {"restoring", FIELD_OBJECTS, "What restoring it would change. Not in lists.",
     .fields = change_fields},
    LINKS_FIELD,
    {NULL},
};

static const struct field restored_fields[] = {
    STATUS_FIELD,
    {"version", FIELD_INT, "The agent's version now.", .required = true},
    {"changes", FIELD_OBJECTS, .fields = change_fields, .required = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

const struct route agent_version_routes[] = {
    {"GET", AGENTS_PATH "/{id}/versions", "list_agent_versions",
     "List its configurations, newest first.", .role = ROLE_VIEWER, .about = ABOUT_AGENT,
     .gives = GIVES_PAGE, .reply = version_fields, .handle = list},
    {"GET", AGENTS_PATH "/{id}/versions/{version}", "get_agent_version",
     "Read one of its configurations.", .role = ROLE_VIEWER, .about = ABOUT_AGENT,
     .reply = version_fields, .handle = get},
    {"POST", AGENTS_PATH "/{id}/versions/{version}/restore", "restore_agent_version",
     "Roll it back to a configuration, as a new version.", .reply = restored_fields,
     .handle = restore},
    {NULL},
};
