/* missions.c - /v1/missions: reading, following and cancelling. tasks.c starts them. */
#include "handlers/missions.h"

#include "handlers/resources.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/erasures.h"
#include "sql/store/flags.h"
#include "sql/store/journal.h"
#include "sql/store/missions.h"

int64_t mission_find_even_erased(struct request *req)
{
    int64_t number = mission_number(req->db, request_param(req, "id"));

    if (!number)
        (void)resource_found(req, "mission", NULL);
    return number;
}

int64_t mission_find(struct request *req)
{
    int64_t number = mission_find_even_erased(req);

    return number && erasure_check_kept(req->db, number, &req->err) ? number : 0;
}

json_t *mission_links(const char *id)
{
    const char *self = resource_path(MISSIONS_PATH, id);

    return OBJECT(KV("self", reply_link("GET", self)),
                  KV("journal", reply_link("GET", strf("%s/journal", self))),
                  KV("receipt", reply_link("GET", strf("%s/receipt", self))),
                  KV("events", reply_link("GET", strf("%s/events", self))),
                  KV("replay", reply_link("GET", strf("%s/replay", self))),
                  KV("cancel", reply_link("POST", strf("%s/cancel", self))),
                  KV("collection", reply_link("GET", MISSIONS_PATH)));
}

json_t *mission_view(const json_t *mission)
{
    json_t *links = mission_links(json_str(mission, "id"));
    const char *cluster = resource_path("/v1/clusters", json_str(mission, "cluster_id"));

    PUT(links, "agent",
        reply_link("GET", resource_path("/v1/agents", json_str(mission, "agent_id"))));
    PUT(links, "files", reply_link("GET", strf("%s/files", cluster)));
    return json_merge(json_merge(json_object(), mission), OBJECT(KV("_links", links)));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (mission, missions_list(req->db, req->query, page_offset(req), page_size(req)))
        PUSH(views, mission_view(mission));
    return page_reply(req, views, missions_count(req->db, req->query));
}

static bool get(struct request *req)
{
    int64_t number = mission_find_even_erased(req);

    return number &&
           reply_json(req, json_merge(mission_view(mission_get(req->db, number)),
                                      OBJECT(KV("flags", flags_of_result(req->db, number)))));
}

static bool journal(struct request *req)
{
    int64_t number = mission_find(req);
    int64_t after = json_int(req->query, "after");

    return number &&
           page_reply(req,
                      journal_entries(req->db, number, after, page_offset(req), page_size(req)),
                      journal_count(req->db, number, after));
}

/* The header wins: a browser that reconnects adds it to the address that it first used. */
static bool events(struct request *req)
{
    const json_t *last = json_get(req->headers, "Last-Event-ID");

    return mission_find(req) &&
           reply_events(req, strf(TOPIC_MISSION "%s", request_param(req, "id")),
                        last ? json_integer_value(last) : json_int(req->query, "after"));
}

static bool cancel(struct request *req)
{
    const char *id = request_param(req, "id");
    int64_t number = mission_find(req);

    if (!number)
        return false;
    if (!mission_cancel(req->db, number, "The operator cancelled the mission."))
        return fail(&req->err, ERR_CONFLICT, "Mission %s has already ended: its status is %s.", id,
                    text_or(json_str(mission_get(req->db, number), "status"), "unknown"));
    return reply_ok(req, OBJECT(KV("mission_id", id), KV("_links", mission_links(id))));
}

const char *const mission_statuses[] = {
    "queued", "running", "waiting", "completed", "failed", "cancelled", "budget_exceeded", NULL,
};

static const struct field filter_fields[] = {
    {"status", FIELD_LINE, .choices = mission_statuses},
    {"agent_id", FIELD_LINE, "The agent that was given the task."},
    {"cluster_id", FIELD_LINE},
    {"conversation_id", FIELD_LINE},
    {"q", FIELD_LINE, "An id, or text to find in the name, message or result."},
    {NULL},
};

static const struct field resume_headers[] = {
    {"Last-Event-ID", FIELD_INT, "As after, which it overrides."},
    {NULL},
};

static const struct field resume_fields[] = {
    {"after", FIELD_INT, "Start after the entry with this id."},
    {NULL},
};

static const struct field run_fields[] = {
    {"id", FIELD_INT},
    {"parent_id", FIELD_INT, .nullable = true},
    {"agent_id", FIELD_LINE},
    {"ephemeral", FIELD_BOOL},
    {"depth", FIELD_INT},
    {"status", FIELD_LINE, .choices = mission_statuses},
    {"cost_usd", FIELD_USD},
    {"tokens", FIELD_INT},
    {"waiting_for", FIELD_LINE, "children, approval, budget, retry, rate or memory.",
     .nullable = true},
    {"waiting_why", FIELD_TEXT, "The limit that it waits its turn for.", .nullable = true},
    {"slot", FIELD_INT, "Of its latest call: 1 to 3, or from 4 a fallback.", .nullable = true},
    {"notices", FIELD_ANY, "Sentences on substitutions, failovers and the like."},
    {"step_label", FIELD_TEXT, "The title or id of the step that it is for.", .nullable = true},
    {"conducts", FIELD_LINE, "The kind of plan that it stands for, if it asks no model.",
     .nullable = true},
    {"inherited", FIELD_BOOL, "A fork took all its work from an earlier mission."},
    {"agent_version", FIELD_INT, "Of its agent's configuration, if known.", .nullable = true},
    {"partial", FIELD_TEXT, "The last thing that a stopped run wrote.", .nullable = true},
    {NULL},
};

const struct field mission_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"status", FIELD_LINE, .choices = mission_statuses, .required = true},
    {"mode", FIELD_LINE, "How it went about its task.",
     .choices = CHOICES("direct", "fast", "auto", "plan", "steps")},
    {"name", FIELD_LINE, .nullable = true},
    {"follows", FIELD_LINE, "The mission before it in its conversation.", .nullable = true},
    {"conversation_id", FIELD_LINE, "The id of its conversation's first mission."},
    {"agent_id", FIELD_ID},
    {"cluster_id", FIELD_ID},
    {"message", FIELD_TEXT},
    {"result", FIELD_TEXT, .nullable = true},
    {"error", FIELD_TEXT, .nullable = true},
    {"flags", FIELD_ANY, "What its result says that the journal does not. Not in lists."},
    {"degraded", FIELD_BOOL, "It failed because the engine is set to call no model."},
    {"cost_usd", FIELD_USD},
    {"tokens", FIELD_INT},
    LIMIT_FIELDS,
    TIME_LIMIT_FIELD,
    {"trace_id", FIELD_LINE},
    {"started_by", FIELD_LINE, "As the audit log names them. Null for the engine.",
     .nullable = true},
    {"fork", FIELD_OBJECT, "Where it was forked from, and what it inherited.", .nullable = true},
    {"forks", FIELD_INT, "How many were made of it."},
    {"erased", FIELD_OBJECT, "When and by whom, if its words have been erased.", .nullable = true},
    {"options", FIELD_OBJECT, "The task's other fields."},
    {"runs", FIELD_OBJECTS, "Parents before children. Not in lists.", .fields = run_fields},
    LINKS_FIELD,
    {NULL},
};

static const struct field entry_fields[] = {
    {"id", FIELD_INT, "Also its id in the event stream.", .required = true},
    {"kind", FIELD_LINE, "Decides which other members it has.", .required = true},
    {"run_id", FIELD_INT},
    {"agent_id", FIELD_LINE},
    {"at", FIELD_LINE},
    {NULL},
};

const struct route mission_routes[] = {
    {"GET", MISSIONS_PATH, "list_missions", "List missions, newest first.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .query = filter_fields, .gives = GIVES_PAGE, .reply = mission_fields,
     .handle = list},
    {"GET", MISSIONS_PATH "/{id}", "get_mission", "Read a mission and its tree of runs.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .reply = mission_fields, .handle = get},
    {"GET", MISSIONS_PATH "/{id}/journal", "get_journal", "Read its records, oldest first.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .query = resume_fields, .gives = GIVES_PAGE,
     .reply = entry_fields, .handle = journal},
    {"GET", MISSIONS_PATH "/{id}/events", "follow_mission", "Follow it as server-sent events.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .headers = resume_headers, .query = resume_fields,
     .gives = GIVES_EVENTS, .handle = events},
    {"POST", MISSIONS_PATH "/{id}/cancel", "cancel_mission", "Cancel all its runs.",
     .role = ROLE_OPERATOR, .about = ABOUT_MISSION, .reply = outcome_fields, .handle = cancel},
    {NULL},
};
