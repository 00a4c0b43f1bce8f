/* evals.c - runs a suite again, and reports on it. */
#include "sql/store/evals.h"

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "handlers/suites.h"
#include "handlers/tasks.h"
#include "lib/secret.h"
#include "lib/snapshot.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/cases.h"
#include "sql/store/eval_reports.h"
#include "sql/store/routes.h"
#include "sql/store/scratch.h"

#define USUAL_WIDTH 4
#define MOST_ATTEMPTS 1000
#define MOST_COPIED_FILES 100000
#define MOST_COPIED_MIB 1024

static bool names_a_model(const json_t *settings)
{
    return !text_blank(json_str(settings, "provider")) ||
           !text_blank(json_str(settings, "model_id"));
}

/* A model under test stands alone, or the agent's other slots would cover for it. */
static json_t *profile_for(struct request *req, const json_t *agent)
{
    json_t *profile = json_deep_copy(agent_profile(agent));

    if (names_a_model(req->body)) {
        json_t *slots = json_array();

        PUSH(slots, json_deep_copy(
                        slot_overridden(req, agent_slot_numbered(agent, agent_first_slot(agent)))));
        while (json_array_size(slots) < AGENT_SLOTS)
            PUSH(slots, json_null());
        json_merge(profile, OBJECT(KV("slots", slots), KV("first_slot", 1)));
    }
    EACH (slot, json_get(profile, "slots"))
        if (json_is_object(slot))
            members_copy(slot, req->body, NAMES("system_prompt"));
    return profile;
}

/* The figures would otherwise be those of some other model, or of none. */
static bool check_model(struct request *req, const json_t *one, const json_t *profile)
{
    const json_t *slot =
        json_array_get(json_get(profile, "slots"), (size_t)json_int(profile, "first_slot") - 1);
    struct error why;
    const json_t *route = route_resolve_in(req->db, json_str(one, "cluster_id"), slot, &why);
    const char *unpriced = strf("The price of %s is not known, so its calls will show no cost.",
                                text_or(json_str(route, "model"), ""));

    if (route && !json_get(route, "price") && !json_holds(req->warnings, unpriced))
        request_warn(req, "%s", unpriced);
    if (route && !(json_get(route, "notice") && names_a_model(req->body)))
        return true;
    return fail(&req->err, ERR_INVALID, "\"%s\" cannot be run on that model. %s",
                json_str(one, "name"), route ? json_str(route, "notice") : why.detail);
}

static bool add_profile(struct request *req, const json_t *one, json_t *profiles)
{
    const char *id = text_or(json_str(req->body, "agent_id"), json_str(one, "agent_id"));
    const json_t *agent = agent_get(req->db, id);

    if (!agent || text_is(json_str(agent, "status"), "suspended"))
        return fail(&req->err, agent ? ERR_CONFLICT : ERR_NOT_FOUND,
                    "\"%s\" is for agent \"%s\", %s.", json_str(one, "name"), id,
                    agent ? "who is paused" : "but there is no such agent");
    if (!json_get(profiles, id))
        PUT(profiles, id, profile_for(req, agent));
    return check_model(req, one, json_get(profiles, id));
}

/* Gives each case its `inputs`, and the order its `profiles`. */
static bool prepare(struct request *req, json_t *cases, json_t *order)
{
    int64_t repeat = json_int(json_get(order, "settings"), "repeat"), files = 0, bytes = 0;

    if ((int64_t)json_array_size(cases) * repeat > MOST_ATTEMPTS)
        return fail_field(&req->err, "/repeat", "An eval may make %d attempts. Lower \"repeat\".",
                          MOST_ATTEMPTS);
    EACH (one, cases) {
        if (!json_get(one, "origin_id"))
            return fail(&req->err, ERR_CONFLICT,
                        "The inputs of \"%s\" were deleted. Delete it too.", json_str(one, "name"));

        const json_t *inputs =
            snapshot_take(&(struct snapshot_order){json_str(one, "cluster_id")}, &req->err);
        if (!inputs || !add_profile(req, one, json_get(order, "profiles")))
            return false;
        PUT(one, "inputs", inputs);
        files += repeat * (int64_t)json_array_size(json_get(inputs, "files"));
        bytes += repeat * json_int(inputs, "bytes");
    }
    return (files <= MOST_COPIED_FILES && bytes <= MOST_COPIED_MIB * (int64_t)MIB) ||
           fail(&req->err, ERR_TOO_LARGE,
                "Each attempt gets a copy of its inputs, and these would be over %d files or %d "
                "MiB in all. Lower \"repeat\", or give the cases fewer files.",
                MOST_COPIED_FILES, MOST_COPIED_MIB);
}

static bool lay_out(struct request *req, const json_t *cases, json_t *order)
{
    for (int64_t round = 1; round <= json_int(json_get(order, "settings"), "repeat"); round++) {
        EACH (one, cases) {
            const char *cluster = scratch_new_id();

            PUSH(json_get(order, "made"), cluster);
            PUSH(json_get(order, "attempts"),
                 OBJECT(KV("case", one), KV("round", round), KV("cluster_id", cluster)));
            if (!snapshot_copy(json_get(one, "inputs"), cluster, &req->err))
                return false;
        }
    }
    return snapshots_sync(&req->err);
}

static bool store(struct request *req)
{
    const json_t *order = req->body;
    const char *id = json_str(order, "id");

    router_audit(req, json_merge(OBJECT(KV(EVAL_OPTION, id)), json_get(order, "settings")));
    eval_start(req->db, order);
    evals_prune(req->db, json_str(order, "suite"), EVALS_KEPT, json_get(order, "dropped"));
    reply_header(req, "Location", resource_path(EVALS_PATH, id));

    json_t *report = eval_report(req->db, id);
    return report && reply_json(req, json_merge(report, OBJECT(KV("warnings", req->warnings))));
}

static bool create(struct request *req)
{
    const char *suite = request_param(req, "id");
    json_t *cases = cases_of(req->db, suite);
    json_t *order = OBJECT(
        KV("id", secret_uuid()), KV("suite", suite),
        KV("settings", json_merge(OBJECT(KV("repeat", 1), KV("width", USUAL_WIDTH)), req->body)),
        KV("profiles", json_object()), KV("attempts", json_array()), KV("made", json_array()));

    if (json_array_size(cases) == 0)
        return fail(&req->err, ERR_NOT_FOUND, "There is no suite \"%s\" with a case in it.",
                    text_clip(suite, 200));
    if (json_get(req->body, "system_prompt") && text_blank(json_str(req->body, "system_prompt")))
        return fail_field(&req->err, "/system_prompt", "\"system_prompt\" must not be empty.");
    if (!task_check_approvals(req, json_get(req->body, "standing_approvals")) ||
        !prepare(req, cases, order))
        return false;
    return lay_out(req, cases, order) ? suite_commit(req, store, order)
                                      : suite_abandon(json_get(order, "made"));
}

static bool show(struct request *req)
{
    const json_t *report =
        resource_found(req, "eval", eval_report(req->db, request_param(req, "id")));

    return report && reply_json(req, report);
}

static bool cancel(struct request *req)
{
    const char *id = request_param(req, "id");

    if (!evals_cancel(req->db, id) && eval_summary(req->db, id))
        return fail(&req->err, ERR_CONFLICT, "Eval %s has already ended.", id);
    return show(req);
}

static const struct field create_fields[] = {
    {"model_id", FIELD_LINE, "In place of all the models of each case's agent."},
    {"provider", FIELD_LINE, "Of that model, if it is not the agent's."},
    {"system_prompt", FIELD_TEXT, "In place of that agent's own."},
    {"agent_id", FIELD_LINE, "In place of that agent."},
    {"repeat", FIELD_INT, "Attempts at each case; otherwise 1.", .min = 1, .max = 100},
    {"width", FIELD_INT, "Attempts at once; otherwise 4.", .min = 1, .max = 64},
    {"budget_usd", FIELD_USD, "For each attempt, in place of its case's."},
    {"standing_approvals", FIELD_LINES, "Tools that its attempts may call without asking."},
    {NULL},
};

/* clang-format off */
#define SPENT_FIELDS                                                                               \
    {"cost_usd", FIELD_USD},                                                                       \
    {"tokens", FIELD_INT},                                                                         \
    {"seconds", FIELD_NUMBER, "That ended attempts took, waiting included.", .nullable = true},    \
    {"models", FIELD_LINES, "Those that ended attempts really called.", .nullable = true}

#define SUMMARY_FIELDS                                                                             \
    {"id", FIELD_LINE, .required = true},                                                          \
    {"suite", FIELD_ID, .required = true},                                                         \
    {"status", FIELD_LINE, .choices = CHOICES("running", "completed", "cancelled"),                \
     .required = true},                                                                            \
    {"settings", FIELD_OBJECT, .fields = create_fields},                                           \
    {"total", FIELD_INT, "Attempts.", .required = true},                                           \
    {"passed", FIELD_INT, .required = true},                                                       \
    {"failed", FIELD_INT, .required = true},                                                       \
    {"passed_at_once", FIELD_INT, "With nothing handed back."},                                    \
    {"pass_rate", FIELD_NUMBER, "Of those that passed or failed.", .max = 1, .nullable = true},    \
    SPENT_FIELDS,                                                                                  \
    {"created_at", FIELD_LINE},                                                                    \
    {"ended_at", FIELD_LINE, .nullable = true}
/* clang-format on */

const struct field eval_summary_fields[] = {SUMMARY_FIELDS, {NULL}};

static const struct field attempt_fields[] = {
    {"case_id", FIELD_LINE, .required = true},
    {"name", FIELD_LINE, .required = true},
    {"round", FIELD_INT, "From 1 to `repeat`."},
    {"status", FIELD_LINE, "It is waiting while a person must decide something.", .required = true,
     .choices = CHOICES("pending", "running", "waiting", "passed", "failed", "cancelled")},
    {"mission_id", FIELD_LINE, .nullable = true},
    {"cluster_id", FIELD_ID, "Holds what it wrote."},
    {"error", FIELD_TEXT, .nullable = true},
    {"hand_backs", FIELD_INT, .nullable = true},
    {"pass_rate_before", FIELD_NUMBER, "Of its case, in the previous eval.", .max = 1,
     .nullable = true},
    SPENT_FIELDS,
    {NULL},
};

static const struct field report_fields[] = {
    SUMMARY_FIELDS,
    {"attempts", FIELD_OBJECTS, .fields = attempt_fields, .required = true},
    {"previous", FIELD_OBJECT, "The suite's latest completed eval before it.",
     .fields = eval_summary_fields, .nullable = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route eval_routes[] = {
    {"POST", SUITES_PATH "/{id}/evals", "create_eval", "Run a suite's cases again.",
     .role = ROLE_OPERATOR, .no_transaction = true, .body = create_fields, .body_optional = true,
     .status = HTTP_ACCEPTED, .reply = report_fields, .handle = create},
    {"GET", EVALS_PATH "/{id}", "get_eval", "Read an eval's pass rate, cost, time and attempts.",
     .role = ROLE_VIEWER, .reply = report_fields, .handle = show},
    {"POST", EVALS_PATH "/{id}/cancel", "cancel_eval", "Cancel an eval and its missions.",
     .role = ROLE_OPERATOR, .reply = report_fields, .handle = cancel},
    {NULL},
};
