/* oversight.c - /v1/oversight: the questions that wait for a person, and those already answered. */
#include "fcgi/access.h"
#include "handlers/resources.h"
#include "handlers/templates/install.h"
#include "lib/text.h"
#include "sql/store/approvals.h"
#include "sql/store/audit.h"
#include "sql/store/planning.h"

/* A plan is shown as it would run, so that nobody approves one and gets another. */
static json_t *entry_of(struct request *req, const json_t *approval)
{
    json_t *entry = approval_entry(approval);
    json_t *edited = planning_edited(req->db, json_str(approval, "id"));

    if (edited) {
        PUT(json_get(json_get(entry, "tool_call"), "params"), "steps", edited);
        PUT(entry, "edited", json_true());
    }
    return entry;
}

static json_t *view(struct request *req, const json_t *approval)
{
    const char *self = resource_path(OVERSIGHT_PATH, json_str(approval, "id"));
    const char *mission = resource_path("/v1/missions", json_str(approval, "mission_id"));
    json_t *links = OBJECT(KV("self", reply_link("GET", self)));

    if (json_get(approval, "mission_id"))
        PUT(links, "mission", reply_link("GET", mission));
    if (!json_get(approval, "decision"))
        PUT(links, "decide", reply_link("POST", strf("%s/decide", self)));
    return json_merge(entry_of(req, approval), OBJECT(KV("_links", links)));
}

static bool list(struct request *req, bool pending)
{
    json_t *views = json_array();

    EACH (approval, approvals_list(req->db, pending, page_offset(req), page_size(req)))
        PUSH(views, view(req, approval));
    return page_reply(req, views, approvals_count(req->db, pending));
}

static bool list_pending(struct request *req)
{
    return list(req, true);
}

static bool list_decided(struct request *req)
{
    return list(req, false);
}

static bool get(struct request *req)
{
    const json_t *approval =
        resource_found(req, "approval", approval_get(req->db, request_param(req, "id")));

    return approval && reply_json(req, view(req, approval));
}

/* Returns the ids of all that the request decided. On failure: NULL. */
static const json_t *take_decision(struct request *req, const char *id)
{
    const char *decision = json_str(req->body, "decision");
    const char *reason = json_str(req->body, "reason");
    const char *answer = json_str(req->body, "answer");
    const char *type = json_str(approval_get(req->db, id), "type");
    json_t *ids = json_array();

    if (text_is(type, APPROVAL_INSTALL) && !access_need(req, ROLE_ADMIN, "decide an install"))
        return NULL;
    if (answer && type && !(text_is(type, APPROVAL_QUESTION) && text_is(decision, "answered"))) {
        fail_field(&req->err, "/answer",
                   "An answer goes with the decision answered, to a question.");
        return NULL;
    }
    if (text_is(json_str(req->body, "scope"), "mission")) {
        if (text_is(decision, "approved"))
            return approval_extend(req->db, id, req->caller.name, reason, &req->err);
        fail_field(&req->err, "/scope", "Only the decision approved can cover a whole mission.");
        return NULL;
    }
    PUSH(ids, id);
    if (text_is(type, APPROVAL_INSTALL) && text_is(decision, "approved"))
        return install_approve(req, id, reason) ? ids : NULL;
    return approval_decide(req->db, id, decision, req->caller.name, text_or(answer, reason),
                           &req->err)
               ? ids
               : NULL;
}

static bool decide(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *ids = take_decision(req, id);

    if (!ids)
        return false;

    const json_t *decided = view(req, approval_get(req->db, id));
    EACH (each, ids) {
        json_t *outcome = OBJECT(KV("id", each), KV("decision", json_get(decided, "decision")));
        request_announce(req, "oversight:decision", OBJECT(KV("data", outcome)));
    }
    return reply_ok(req, members_copy(json_object(), decided, NAMES("id", "decision", "_links")));
}

static const struct field call_fields[] = {
    {"id", FIELD_LINE},
    {"agent_id", FIELD_LINE, .nullable = true},
    {"skill", FIELD_LINE, "The tool.", .required = true},
    {"params", FIELD_OBJECT, "Exactly what it would be called with.", .required = true},
    {"description", FIELD_TEXT, "Why a person is asked."},
    {NULL},
};

static const struct field entry_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"type", FIELD_LINE,
     .choices =
         CHOICES(APPROVAL_TOOL_CALL, APPROVAL_UNKNOWN_OUTCOME, APPROVAL_QUESTION, APPROVAL_INSTALL),
     .required = true},
    {"status", FIELD_LINE, .required = true,
     .choices = CHOICES("pending", "approved", "rejected", "retry", "skip", "fail", "answered",
                        "expired", "cancelled")},
    {"mission_id", FIELD_LINE, "Null for an install, as are the next four.", .nullable = true},
    {"cluster_id", FIELD_ID, .nullable = true},
    {"run_id", FIELD_INT, .nullable = true},
    {"agent_id", FIELD_LINE, .nullable = true},
    {"agent_name", FIELD_LINE, .nullable = true},
    {"tool_call", FIELD_OBJECT, .fields = call_fields, .required = true},
    {"decision", FIELD_LINE, "As status; null while pending.", .nullable = true},
    {"edited", FIELD_BOOL, "It is a plan, and has the operator's steps in place of the agent's."},
    {"decided_by", FIELD_LINE, .nullable = true},
    {"decided_at", FIELD_LINE, .nullable = true},
    {"reason", FIELD_TEXT, "For a question that was answered, the answer.", .nullable = true},
    {"created_at", FIELD_LINE},
    {"expires_at", FIELD_LINE, .nullable = true},
    LINKS_FIELD,
    {NULL},
};

static const struct field decide_fields[] = {
    {"decision", FIELD_LINE,
     "For a tool call or an install: approved; anything else rejects. For an unknown outcome: "
     "retry (or "
     "approved), skip (or rejected) or fail. For a question: answered or rejected.",
     .required = true},
    {"reason", FIELD_TEXT, "Kept in the ledger. With a refusal, the model reads it."},
    {"answer", FIELD_TEXT, "To a question: one of its options, or any other words."},
    {"scope", FIELD_LINE, "With mission, approves the tool for the rest of the call's mission.",
     .choices = CHOICES("call", "mission")},
    {NULL},
};

static const struct field decided_fields[] = {
    STATUS_FIELD,
    {"id", FIELD_LINE, .required = true},
    {"decision", FIELD_LINE, "As it was stored.", .required = true},
    LINKS_FIELD,
    {NULL},
};

const struct route oversight_routes[] = {
    {"GET", OVERSIGHT_PATH "/pending", "list_pending",
     "List what waits for a person, oldest first.", .role = ROLE_VIEWER, .about = ABOUT_SOME,
     .gives = GIVES_PAGE, .reply = entry_fields, .handle = list_pending},
    {"GET", OVERSIGHT_PATH "/ledger", "list_decisions", "List what was decided, latest first.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .gives = GIVES_PAGE, .reply = entry_fields,
     .handle = list_decided},
    {"GET", OVERSIGHT_PATH "/{id}", "get_approval", "Read one question, pending or decided.",
     .role = ROLE_VIEWER, .about = ABOUT_APPROVAL, .reply = entry_fields, .handle = get},
    {"POST", OVERSIGHT_PATH "/{id}/decide", "decide", "Answer a pending question, once.",
     .role = ROLE_APPROVER, .about = ABOUT_APPROVAL, .audits_itself = true, .body = decide_fields,
     .reply = decided_fields, .handle = decide},
    {NULL},
};
