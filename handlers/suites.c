/* suites.c - /v1/suites: regression cases. evals.c runs them. */
#include "handlers/suites.h"

#include <inttypes.h>

#include "fcgi/router.h"
#include "handlers/expectations.h"
#include "handlers/resources.h"
#include "handlers/tasks.h"
#include "lib/secret.h"
#include "lib/snapshot.h"
#include "lib/text.h"
#include "lib/workspace.h"
#include "sql/store/agents.h"
#include "sql/store/cases.h"
#include "sql/store/clusters.h"
#include "sql/store/conversations.h"
#include "sql/store/erasures.h"
#include "sql/store/eval_reports.h"
#include "sql/store/evals.h"
#include "sql/store/missions.h"
#include "sql/store/scratch.h"

#define MOST_CASES 200
#define MOST_INPUT_FILES 2000
#define MOST_INPUT_MIB 64
#define MOST_NAMED 50

bool suite_abandon(const json_t *made)
{
    EACH (cluster, made)
        snapshot_discard(json_string_value(cluster));
    return false;
}

bool suite_commit(struct request *req, bool (*store)(struct request *req), json_t *order)
{
    PUT(order, "dropped", json_array());

    bool stored = router_transact(req, store, order);
    (void)suite_abandon(json_get(order, stored ? "dropped" : "made"));
    return stored;
}

static bool list(struct request *req)
{
    json_t *suites = suites_list(req->db);

    EACH (suite, suites)
        PUT(suite, "latest", eval_summary(req->db, json_str(suite, "latest")));
    return reply_json(req, suites);
}

static json_t *find(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *cases = cases_of(req->db, id), *evals = evals_of(req->db, id);

    return resource_found(req, "suite",
                          json_array_size(cases) + json_array_size(evals) > 0
                              ? OBJECT(KV("id", id), KV("cases", cases), KV("evals", evals))
                              : NULL);
}

static bool show(struct request *req)
{
    const json_t *suite = find(req);

    return suite && reply_json(req, suite);
}

/* On failure: NULL, as with the next two. */
static json_t *draft_from_mission(struct request *req, const char *id)
{
    const json_t *end = conversation_end(req->db, id);

    for (const char *const *name = NAMES("agent_id", "message", "cluster_id"); *name; name++)
        if (json_get(req->body, *name)) {
            fail_field(&req->err, strf("/%s", *name),
                       "Give either \"mission_id\" or \"%s\", not both.", *name);
            return NULL;
        }
    if (!end)
        fail(&req->err, ERR_NOT_FOUND, "There is no mission \"%s\".", text_clip(id, 200));
    else if (!json_bool(end, "ended"))
        fail(&req->err, ERR_CONFLICT, "Mission %s has not ended. Wait for it, or cancel it.", id);
    else if (json_bool(end, "cluster_gone"))
        fail(&req->err, ERR_CONFLICT, "Its cluster, %s, was deleted.", json_str(end, "cluster_id"));
    else if (erasure_check_kept(req->db, mission_number(req->db, id), &req->err))
        return json_merge(case_from_mission(req->db, mission_number(req->db, id)),
                          OBJECT(KV("mission_id", id)));
    (void)request_blame(req, "/mission_id");
    return NULL;
}

static json_t *draft_from_words(struct request *req)
{
    const char *message = json_str(req->body, "message"), *id = json_str(req->body, "agent_id");
    const json_t *agent = agent_get(req->db, id);
    const char *cluster = text_or(json_str(req->body, "cluster_id"),
                                  text_or(json_str(agent, "cluster_id"), DEFAULT_CLUSTER));

    if (!id || text_blank(message))
        fail_field(&req->err, "/mission_id",
                   "Give a \"mission_id\", or else an \"agent_id\" and a \"message\".");
    else if (!agent)
        fail_field(&req->err, "/agent_id", "There is no agent \"%s\".", id);
    else if (!cluster_get(req->db, cluster))
        fail_field(&req->err, "/cluster_id", "There is no cluster \"%s\".", cluster);
    else if (task_check_length(req, "/message", message))
        return OBJECT(KV("agent_id", id), KV("cluster_id", cluster),
                      KV("task", OBJECT(KV("message", message), KV("options", json_object()),
                                        KV("limits", json_object()))));
    return NULL;
}

static json_t *take_inputs(struct request *req, const json_t *draft)
{
    json_t *patterns = json_get(req->body, "files") ? json_array() : NULL;

    EACH (file, json_get(req->body, "files")) {
        const char *pattern = workspace_clean_path(json_string_value(file), &req->err);

        if (!pattern) {
            (void)request_blame(req, strf("/files/%zu", file_index));
            return NULL;
        }
        PUSH(patterns, pattern);
    }
    json_t *inputs =
        snapshot_take(&(struct snapshot_order){json_str(draft, "cluster_id"), patterns,
                                               json_int(draft, "at"), json_get(draft, "written")},
                      &req->err);
    size_t count = json_array_size(json_get(inputs, "files"));
    int64_t mib = (json_int(inputs, "bytes") + (int64_t)MIB - 1) / (int64_t)MIB;
    if (count > MOST_INPUT_FILES || mib > MOST_INPUT_MIB) {
        fail(&req->err, ERR_TOO_LARGE,
             "A case's inputs may be %d files and %d MiB, and these are %zu files and %" PRId64
             " MiB. Name those that it needs, in \"files\".",
             MOST_INPUT_FILES, MOST_INPUT_MIB, count, mib);
        return NULL;
    }
    EACH (pattern, inputs ? patterns : NULL) {
        bool found = false;

        EACH (file, json_get(inputs, "files"))
            found = found || expect_covers(json_string_value(pattern), json_str(file, "path"));
        if (!found)
            request_warn(req, "No input matches \"%s\".", json_string_value(pattern));
    }
    return inputs;
}

/* Puts the request's expectation, if it has one, in place of the task's. */
static bool set_expectation(struct request *req, json_t *task)
{
    json_t *options = members_copy(json_get(task, "options"), req->body, NAMES("expect"));

    if (!expectation_vet(req, options, ""))
        return false;
    return case_expects_something(task) ||
           fail_field(&req->err, "/expect",
                      "A case needs an expectation to pass or fail by. Give it \"expect\".");
}

static bool store_case(struct request *req)
{
    json_t *draft = req->body;
    const char *suite = json_str(draft, "suite"), *id = json_str(draft, "id");
    const char *cluster = json_string_value(json_array_get(json_get(draft, "made"), 0));

    if (json_array_size(cases_of(req->db, suite)) >= MOST_CASES)
        return fail(&req->err, ERR_CONFLICT, "A suite may have %d cases. Start another.",
                    MOST_CASES);
    scratch_add(req->db, cluster, json_str(draft, "cluster_id"),
                strf("The inputs of a case in %s", suite));
    if (!cluster_get(req->db, cluster))
        return fail(&req->err, ERR_CONFLICT, "Its cluster has just been deleted.");
    PUT(draft, "cluster_id", cluster);
    case_add(req->db, draft);

    json_t *made = case_get(req->db, id);
    router_audit(req, made);
    return made && reply_json(req, json_merge(made, json_get(draft, "told")));
}

static bool create_case(struct request *req)
{
    const char *suite = request_param(req, "id"), *mission = json_str(req->body, "mission_id");
    const char *cluster = scratch_new_id();

    if (!field_is_id(suite))
        return fail(&req->err, ERR_INVALID, "A suite's name is " FIELD_ID_RULE ".");

    json_t *draft = mission ? draft_from_mission(req, mission) : draft_from_words(req);
    const json_t *inputs =
        draft && set_expectation(req, json_get(draft, "task")) ? take_inputs(req, draft) : NULL;
    if (!inputs)
        return false;

    json_t *made = json_array(), *left_out = json_get(inputs, "left_out");
    PUSH(made, cluster);
    if (!snapshot_copy(inputs, cluster, &req->err) || !snapshots_sync(&req->err))
        return suite_abandon(made);
    while (json_array_size(left_out) > MOST_NAMED)
        (void)json_array_remove(left_out, json_array_size(left_out) - 1);
    if (!text_blank(json_str(req->body, "name")))
        PUT(draft, "name", json_get(req->body, "name"));
    return suite_commit(
        req, store_case,
        json_merge(
            draft,
            OBJECT(KV("id", secret_uuid()), KV("suite", suite), KV("made", made),
                   KV("told", OBJECT(KV("inputs", json_array_size(json_get(inputs, "files"))),
                                     KV("left_out", left_out), KV("warnings", req->warnings))))));
}

static json_t *find_case(struct request *req)
{
    const char *id = request_param(req, "case");
    json_t *found = case_get(req->db, id);

    if (text_is(json_str(found, "suite"), request_param(req, "id")))
        return found;
    fail(&req->err, ERR_NOT_FOUND, "This suite has no case \"%s\".", text_clip(id, 200));
    return NULL;
}

static bool update_case(struct request *req)
{
    const char *id = request_param(req, "case"), *name = json_str(req->body, "name");
    json_t *task = case_task(req->db, id);

    if (!find_case(req) || !set_expectation(req, task))
        return false;
    case_change(req->db, id, text_blank(name) ? NULL : name, task);
    return reply_json(req, case_get(req->db, id));
}

static void drop_case(struct request *req, const json_t *one)
{
    json_t *clusters = json_array();

    PUSH(clusters, json_get(one, "cluster_id"));
    case_delete(req->db, json_str(one, "id"));
    scratch_drop(req->db, clusters, json_get(req->body, "dropped"));
}

static bool store_deletion(struct request *req)
{
    bool whole = json_bool(req->body, "whole");
    const json_t *found = whole ? find(req) : find_case(req);

    if (!found)
        return false;
    EACH (eval, json_get(found, "evals"))
        (void)evals_cancel(req->db, json_str(eval, "id"));
    EACH (one, json_get(found, "cases"))
        drop_case(req, one);
    if (whole)
        evals_prune(req->db, json_str(found, "id"), 0, json_get(req->body, "dropped"));
    else
        drop_case(req, found);
    router_audit(req, NULL);
    return true;
}

static bool delete_case(struct request *req)
{
    return suite_commit(req, store_deletion, json_object());
}

static bool delete_suite(struct request *req)
{
    return suite_commit(req, store_deletion, OBJECT(KV("whole", json_true())));
}

static const struct field create_fields[] = {
    {"mission_id", FIELD_LINE, "An ended mission, to take the task and its inputs from."},
    {"agent_id", FIELD_LINE, "With the next two, in place of a mission."},
    {"message", FIELD_TEXT},
    {"cluster_id", FIELD_LINE, "Whose files to copy. Otherwise the agent's."},
    {"files", FIELD_LINES, "Paths or patterns of its inputs. Otherwise the whole workspace."},
    {"name", FIELD_LINE},
    EXPECT_FIELD("In place of the mission's own."),
    {NULL},
};

static const struct field update_fields[] = {
    {"name", FIELD_LINE},
    EXPECT_FIELD("What it passes or fails by."),
    {NULL},
};

static const struct field case_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"suite", FIELD_ID, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"agent_id", FIELD_LINE},
    {"message", FIELD_TEXT},
    {"expect", FIELD_OBJECT, .nullable = true},
    {"steps", FIELD_INT, "How many its plan or batch has."},
    {"mission_id", FIELD_LINE, "That it was saved from.", .nullable = true},
    {"cluster_id", FIELD_ID, "Holds its inputs, which the file routes can change."},
    {"origin_id", FIELD_ID, "The cluster whose budget, privacy and memory it has.",
     .nullable = true},
    {"inputs", FIELD_INT, "When it is made, as are the next two: how many files were copied."},
    {"left_out", FIELD_LINES, "The first files that were not, being newer than the mission."},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field suite_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"cases", FIELD_OBJECTS, .fields = case_fields, .required = true},
    {"evals", FIELD_OBJECTS, "Newest first.", .fields = eval_summary_fields, .required = true},
    {NULL},
};

static const struct field list_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"cases", FIELD_INT, .required = true},
    {"latest", FIELD_OBJECT, "Its newest eval.", .fields = eval_summary_fields, .nullable = true},
    {NULL},
};

const struct route suite_routes[] = {
    {"GET", SUITES_PATH, "list_suites", "List the suites of regression cases.", .role = ROLE_VIEWER,
     .gives = GIVES_LIST, .reply = list_fields, .handle = list},
    {"GET", SUITES_PATH "/{id}", "get_suite", "Read a suite's cases and evals.",
     .role = ROLE_VIEWER, .reply = suite_fields, .handle = show},
    {"DELETE", SUITES_PATH "/{id}", "delete_suite", "Delete a suite, its evals and their files.",
     .role = ROLE_OPERATOR, .no_transaction = true, .status = HTTP_NO_CONTENT,
     .handle = delete_suite},
    {"POST", SUITES_PATH "/{id}/cases", "create_case", "Save a case. A new name makes a suite.",
     .role = ROLE_OPERATOR, .no_transaction = true, .body = create_fields, .status = HTTP_CREATED,
     .reply = case_fields, .handle = create_case},
    {"PUT", SUITES_PATH "/{id}/cases/{case}", "update_case", "Change a case's name or expectation.",
     .role = ROLE_OPERATOR, .body = update_fields, .reply = case_fields, .handle = update_case},
    {"DELETE", SUITES_PATH "/{id}/cases/{case}", "delete_case", "Delete a case and its inputs.",
     .role = ROLE_OPERATOR, .no_transaction = true, .status = HTTP_NO_CONTENT,
     .handle = delete_case},
    {NULL},
};
