/* lessons.c - /v1/lessons, a mission's debrief, and /v1/drift. */
#include "sql/store/lessons.h"

#include <string.h>

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "lib/lesson_text.h"
#include "lib/text.h"
#include "sql/store/agent_drift.h"
#include "sql/store/audit.h"
#include "sql/store/debriefs.h"

#define LESSONS_PATH "/v1/lessons"

static json_t *find(struct request *req)
{
    return resource_found(req, "lesson", lesson_get(req->db, request_param(req, "id")));
}

static bool list(struct request *req)
{
    return page_reply(req, lessons_list(req->db, req->query, page_offset(req), page_size(req)),
                      lessons_count(req->db, req->query));
}

static bool get(struct request *req)
{
    const json_t *lesson = find(req);

    return lesson && reply_json(req, lesson);
}

static bool reword(struct request *req)
{
    const char *text = lesson_tidy(json_str(req->body, "text"));

    if (!find(req))
        return false;
    if (!*text || strlen(text) > MOST_LESSON_BYTES)
        return fail_field(&req->err, "/text", "\"text\" must be 1 to %d bytes long, and is %zu.",
                          MOST_LESSON_BYTES, strlen(text));
    lesson_reword(req->db, request_param(req, "id"), text);
    return get(req);
}

static bool move(struct request *req, const char *const *from, const char *to, const char *deed)
{
    const json_t *lesson = find(req);
    const char *status = json_str(lesson, "status");

    if (!lesson)
        return false;
    while (*from && !text_is(*from, status))
        from++;
    if (!*from)
        return fail(&req->err, ERR_CONFLICT, "This lesson is %s, so it cannot be %s.", status,
                    deed);

    /* Another mission may have changed the words since they were read. */
    if (json_get(req->body, "text") &&
        !text_is(json_str(req->body, "text"), json_str(lesson, "text")))
        return fail(&req->err, ERR_CONFLICT, "This lesson's words have changed. Read it again.");
    lesson_move(req->db, json_str(lesson, "id"), to, req->caller.name, deed);
    return get(req);
}

static bool approve(struct request *req)
{
    return move(req, CHOICES(LESSON_PENDING), LESSON_ACTIVE, "approved");
}

static bool reject(struct request *req)
{
    return move(req, CHOICES(LESSON_PENDING), LESSON_REJECTED, LESSON_REJECTED);
}

static bool revert(struct request *req)
{
    return move(req, CHOICES(LESSON_ACTIVE), LESSON_REVERTED, LESSON_REVERTED);
}

static bool restore(struct request *req)
{
    return move(req, CHOICES(LESSON_REJECTED, LESSON_REVERTED, LESSON_REMOVED, LESSON_RETIRED),
                LESSON_ACTIVE, "restored");
}

static bool debrief(struct request *req)
{
    const char *id = request_param(req, "id");
    int64_t number = mission_find(req);
    json_t *found = number ? debrief_get(req->db, number) : NULL;

    if (!found)
        return number && fail(&req->err, ERR_NOT_FOUND,
                              "Mission %s has no debrief. Give a task \"analysis\": true.", id);
    PUT(found, "lessons",
        lessons_list(req->db, OBJECT(KV("mission_id", id)), 0, MOST_DEBRIEF_LESSONS));
    return reply_json(req, found);
}

static bool drift(struct request *req)
{
    return reply_json(req, agents_drift(req->db, json_str(req->query, "agent_id")));
}

static const char *const statuses[] = {
    LESSON_ACTIVE,  LESSON_PENDING, LESSON_REJECTED, LESSON_REVERTED,
    LESSON_REMOVED, LESSON_RETIRED, LESSON_KNOWN,    NULL,
};

static const struct field filter_fields[] = {
    {"status", FIELD_LINE, .choices = statuses},
    {"cluster_id", FIELD_LINE, "Those that stay in this cluster."},
    {"mission_id", FIELD_LINE, "Those that this mission taught."},
    {NULL},
};

static const struct field lesson_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"text", FIELD_TEXT, .required = true},
    {"status", FIELD_LINE, "Only active ones are in prompts.", .choices = statuses,
     .required = true},
    {"cluster_id", FIELD_LINE, "The private cluster that it stays in.", .nullable = true},
    {"untrusted", FIELD_BOOL, "Its words come from a mission that read untrusted content."},
    {"original", FIELD_TEXT, "Agent 99's words, if a person has changed them.", .nullable = true},
    {"mission_id", FIELD_LINE, "The mission that its words come from."},
    {"times_learned", FIELD_INT},
    {"missions", FIELD_LINES, "The latest 20 that taught it, newest first."},
    {"in_file", FIELD_BOOL, "It has a line in LONG_TERM_MEMORY.md."},
    {"file_error", FIELD_TEXT, "Why that file is behind.", .nullable = true},
    {"created_at", FIELD_LINE},
    {"last_learned_at", FIELD_LINE},
    {NULL},
};

static const struct field text_fields[] = {
    {"text", FIELD_TEXT, "Up to 300 bytes. It is made one line.", .required = true},
    {NULL},
};

static const struct field approval_fields[] = {
    {"text", FIELD_TEXT, "The words that you read. If they have changed, nothing is approved."},
    {NULL},
};

static const struct field debrief_fields[] = {
    {"mission_id", FIELD_LINE, .required = true},
    {"status", FIELD_LINE,
     .choices = CHOICES("waiting", "writing", "completed", "skipped", "failed"), .required = true},
    {"reason", FIELD_TEXT, "Why it was skipped, or failed.", .nullable = true},
    {"text", FIELD_TEXT, .nullable = true},
    {"writer_id", FIELD_LINE, "Agent 99's mission, which writes it.", .nullable = true},
    {"cost_usd", FIELD_USD, "The writer's, as is the next."},
    {"tokens", FIELD_INT},
    {"untrusted", FIELD_BOOL, "The mission read untrusted content."},
    {"private", FIELD_BOOL, "Its lessons stay in its cluster."},
    {"lessons", FIELD_OBJECTS, .fields = lesson_fields},
    {NULL},
};

static const struct field agent_filter_fields[] = {{"agent_id", FIELD_LINE}, {NULL}};

static const struct field flag_fields[] = {
    {"measure", FIELD_LINE, .choices = CHOICES("failures", "cost", "tokens", "tool_calls", "tool")},
    {"tool", FIELD_LINE, .nullable = true},
    {"before", FIELD_NUMBER, "A share of missions, or a median. Cost is in dollars."},
    {"recent", FIELD_NUMBER},
    {"text", FIELD_TEXT, "The same in words."},
    {NULL},
};

static const struct field drift_fields[] = {
    {"agent_id", FIELD_ID, .required = true},
    {"name", FIELD_LINE},
    {"status", FIELD_LINE, .choices = CHOICES("too_few", "steady", "drifting"), .required = true},
    {"missions", FIELD_INT, "How many were looked at."},
    {"flags", FIELD_OBJECTS, .fields = flag_fields},
    {NULL},
};

const struct route lesson_routes[] = {
    {"GET", LESSONS_PATH, "list_lessons", "List lessons, those that wait for approval first.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .query = filter_fields, .gives = GIVES_PAGE,
     .reply = lesson_fields, .handle = list},
    {"GET", LESSONS_PATH "/{id}", "get_lesson", "Read a lesson.", .role = ROLE_VIEWER,
     .about = ABOUT_LESSON, .reply = lesson_fields, .handle = get},
    {"PUT", LESSONS_PATH "/{id}", "reword_lesson", "Put it in your own words.",
     .role = ROLE_OPERATOR, .about = ABOUT_LESSON, .audits_itself = true, .body = text_fields,
     .reply = lesson_fields, .handle = reword},
    {"POST", LESSONS_PATH "/{id}/approve", "approve_lesson", "Let a pending one into prompts.",
     .role = ROLE_APPROVER, .about = ABOUT_LESSON, .audits_itself = true, .body = approval_fields,
     .body_optional = true, .reply = lesson_fields, .handle = approve},
    {"POST", LESSONS_PATH "/{id}/reject", "reject_lesson", "Refuse a pending one.",
     .role = ROLE_APPROVER, .about = ABOUT_LESSON, .audits_itself = true, .reply = lesson_fields,
     .handle = reject},
    {"POST", LESSONS_PATH "/{id}/revert", "revert_lesson", "Take it out of prompts and the file.",
     .role = ROLE_OPERATOR, .about = ABOUT_LESSON, .audits_itself = true, .reply = lesson_fields,
     .handle = revert},
    {"POST", LESSONS_PATH "/{id}/restore", "restore_lesson", "Make it active again.",
     .role = ROLE_OPERATOR, .about = ABOUT_LESSON, .audits_itself = true, .reply = lesson_fields,
     .handle = restore},
    {"GET", MISSIONS_PATH "/{id}/debrief", "get_debrief", "Read agent 99's debrief of a mission.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .reply = debrief_fields, .handle = debrief},
    {"GET", "/v1/drift", "list_drift", "Whose latest missions differ from those before.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .query = agent_filter_fields, .gives = GIVES_LIST,
     .reply = drift_fields, .handle = drift},
    {NULL},
};
