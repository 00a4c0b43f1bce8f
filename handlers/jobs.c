/* jobs.c - /v1/continuity/jobs: missions on a schedule. */
#include "handlers/jobs.h"

#include <string.h>

#include "fcgi/access.h"
#include "handlers/expectations.h"
#include "handlers/tasks.h"
#include "lib/clock.h"
#include "lib/mail.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/clusters.h"
#include "sql/store/flows.h"
#include "sql/store/job_authors.h"
#include "sql/store/job_runs.h"
#include "sql/store/jobs.h"
#include "sql/store/reach.h"
#include "sql/store/ways.h"

#define MOST_JOBS 200
#define MOST_METADATA_BYTES (16 * KIB)
#define RUNS_SHOWN 50
#define NEXT_SHOWN 5

/* clang-format off */
#define SCHEDULE_FIELDS(needed)                                                                    \
    {"cron_expr", FIELD_LINE, "Five fields; six with seconds first; seven with the year last; "    \
     "or a form such as @daily.", .required = (needed)},                                           \
    {"timezone", FIELD_LINE, "An IANA name, such as Europe/Berlin. Otherwise UTC."}

#define CONFIG_FIELDS(needed)                                                                      \
    {"agent_id", FIELD_LINE, .required = (needed)},                                                \
    {"name", FIELD_LINE, .required = (needed)},                                                    \
    {"prompt", FIELD_TEXT, "Each run's task. With a workflow it may be empty.",                    \
     .required = (needed), .may_be_empty = true},                                                  \
    SCHEDULE_FIELDS(needed),                                                                       \
    {"workflow_id", FIELD_LINE, "Runs its steps, which are all told the prompt.",                  \
     .nullable = true},                                                                            \
    {"cluster_id", FIELD_LINE, "Otherwise the agent's.", .nullable = true},                        \
    {"budget_usd", FIELD_USD, "For each run, as are the next two. Otherwise 0.10."},               \
    {"budget_tokens", FIELD_INT, .nullable = true},                                                \
    TIME_LIMIT_FIELD,                                                                              \
    EXPECT_FIELD("What done means for each run."),                                                 \
    {"overlap", FIELD_LINE, "While an earlier run has not ended. Otherwise skip.",                 \
     .choices = CHOICES("skip", "queue", "allow")},                                                \
    {"missed", FIELD_LINE, "For runs due while the engine was off. Otherwise once, on return.",    \
     .choices = CHOICES("once", "skip")},                                                          \
    {"max_failures", FIELD_INT, "So many in a row switch it off. Otherwise 3; 0 for never.",       \
     .max = 1000000},                                                                              \
    {"standing_approvals", FIELD_LINES, "Tools that its runs may call without asking."},           \
    {"deliver_email", FIELD_LINE, "Addresses that each result is mailed to.", .nullable = true},   \
    {"deliver_discord", FIELD_BOOL, "Posts each result to DISCORD_WEBHOOK."},                      \
    {"deliver_folder", FIELD_LINE, "In the workspace; each result becomes a dated file there.",    \
     .nullable = true},                                                                            \
    {"metadata", FIELD_ANY, "Only kept and shown.", .nullable = true},                             \
    {"enabled", FIELD_BOOL}

#define OUTLOOK_FIELDS                                                                             \
    {"schedule", FIELD_TEXT, "The expression in words.", .nullable = true},                        \
    {"next_runs", FIELD_LINES, "The next five, with the zone's offset."}
/* clang-format on */

static const struct field create_fields[] = {CONFIG_FIELDS(true), {NULL}};
static const struct field update_fields[] = {CONFIG_FIELDS(false), {NULL}};
static const struct field outlook_fields[] = {OUTLOOK_FIELDS, {NULL}};

static const struct field preview_fields[] = {
    SCHEDULE_FIELDS(true),
    {"after", FIELD_INT, "In seconds since 1970. Otherwise now.", .max = 1e10},
    {NULL},
};

static const struct field run_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"job_id", FIELD_LINE, .required = true},
    {"mission_id", FIELD_LINE, .nullable = true},
    {"cluster_id", FIELD_LINE, "Its mission's.", .nullable = true},
    {"trigger", FIELD_LINE,
     .choices = CHOICES(JOB_BY_SCHEDULE, JOB_BY_CATCH_UP, JOB_BY_HAND, JOB_BY_WEBHOOK)},
    {"status", FIELD_LINE, .required = true,
     .choices = CHOICES("queued", "running", "completed", "failed", "budget_exceeded", "cancelled",
                        "skipped")},
    {"skip_reason", FIELD_LINE,
     "overlap, missed, disabled, killed, agent_paused, agent_deleted, cluster_deleted or "
     "workflow_unusable.",
     .nullable = true},
    {"detail", FIELD_TEXT, "Why it was skipped or did not complete.", .nullable = true},
    {"due_at", FIELD_LINE},
    {"started_at", FIELD_LINE},
    {"completed_at", FIELD_LINE, .nullable = true},
    {"cost_usd", FIELD_USD},
    {"output_summary", FIELD_TEXT, .nullable = true},
    {"deliveries", FIELD_OBJECTS, "Each is {by, target, status, error, ended_at}."},
    {NULL},
};

static const struct field job_fields[] = {
    {"id", FIELD_LINE, .required = true},
    CONFIG_FIELDS(true),
    OUTLOOK_FIELDS,
    {"next_run_at", FIELD_LINE, .nullable = true},
    {"last_run_at", FIELD_LINE, .nullable = true},
    {"last_run", FIELD_OBJECT, "The newest in its history.", .fields = run_fields,
     .nullable = true},
    {"consecutive_failures", FIELD_INT},
    {"disabled_reason", FIELD_TEXT, "If the engine switched it off.", .nullable = true},
    {"has_webhook", FIELD_BOOL},
    {"created_at", FIELD_LINE},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field list_fields[] = {
    {"jobs", FIELD_OBJECTS, .fields = job_fields, .required = true},
    {"count", FIELD_INT, .required = true},
    {NULL},
};

static const struct field history_fields[] = {
    {"runs", FIELD_OBJECTS, "Newest first.", .fields = run_fields, .required = true},
    {"count", FIELD_INT, .required = true},
    {NULL},
};

static const struct field history_query[] = {
    {"limit", FIELD_INT, "Otherwise 50.", .min = 1, .max = 500},
    {NULL},
};

json_t *job_in_path(struct request *req)
{
    return resource_found(req, "job", job_get(req->db, request_param(req, "id")));
}

static json_t *outlook(const struct cron *cron, int64_t at, size_t most)
{
    json_t *times = json_array();

    while (cron && json_array_size(times) < most && (at = cron_next(cron, at))) {
        const char *offset = zone_format(cron->zone, at / SECOND, "%z");

        PUSH(times, strf("%s%.3s:%s", zone_format(cron->zone, at / SECOND, "%Y-%m-%dT%H:%M:%S"),
                         offset, offset + 3));
    }
    return OBJECT(KV("schedule", cron ? cron_words(cron) : NULL), KV("next_runs", times));
}

static json_t *view(struct request *req, json_t *job)
{
    struct error ignored;

    json_merge(job, outlook(job_cron(job, &ignored), clock_now(),
                            json_bool(job, "enabled") ? NEXT_SHOWN : 0));
    PUT(job, "last_run", json_array_get(job_runs(req->db, json_str(job, "id"), 1), 0));
    PUT(job, "warnings", req->warnings);
    return members_declared(job_fields, job);
}

static bool show(struct request *req)
{
    json_t *job = job_in_path(req);

    return job && reply_json(req, view(req, job));
}

static bool list(struct request *req)
{
    json_t *views = json_array();

    EACH (job, jobs_list(req->db))
        if (!req->caller.clusters ||
            reach_has_cluster(req->db, cluster_of_job(req->db, json_str(job, "id"))))
            PUSH(views, view(req, job));
    return reply_json(req, OBJECT(KV("jobs", views), KV("count", json_array_size(views))));
}

/* The first firing after a time. If there is none: 0, and req->err says why. */
static int64_t first_run(struct request *req, const json_t *job, int64_t after)
{
    const struct cron *cron = job_cron(job, &req->err);
    int64_t at = cron ? cron_next(cron, after) : 0;

    if (cron && !at) {
        fail(&req->err, ERR_BAD_REQUEST, "\"%s\" would never run, since its times have all passed.",
             text_clip(json_str(job, "cron_expr"), 100));
        (void)request_blame(req, "/cron_expr");
    }
    return at;
}

static bool preview(struct request *req)
{
    int64_t after =
        json_get(req->query, "after") ? json_int(req->query, "after") * SECOND : clock_now();

    return first_run(req, req->query, after) &&
           reply_json(req, outlook(job_cron(req->query, &req->err), after, NEXT_SHOWN));
}

/* This and the next check only what has been given: what was stored may have gone stale, and
 * that must not stand in the way of another change. */
static bool check_work(struct request *req, const json_t *changes, const json_t *job)
{
    const char *agent = json_str(changes, "agent_id");
    const char *cluster = json_str(changes, "cluster_id");
    const char *workflow = json_str(changes, "workflow_id");

    if (agent && !agent_get(req->db, agent))
        return resource_missing(req, "agent", agent);
    if (cluster && !cluster_get(req->db, cluster))
        return resource_missing(req, "cluster", cluster);
    if (workflow && !flow_spec(req->db, workflow, json_str(job, "agent_id"), &req->err))
        return request_blame(req, "/workflow_id");
    if (text_blank(json_str(job, "name")))
        return fail_field(&req->err, "/name", "\"name\" must not be empty.");
    if (text_blank(json_str(job, "prompt")) && !json_get(job, "workflow_id"))
        return fail_field(&req->err, "/prompt", "\"prompt\" must say what the agent should do.");
    if (json_get(changes, "metadata") &&
        strlen(json_text(json_get(changes, "metadata"))) > MOST_METADATA_BYTES)
        return fail_field(&req->err, "/metadata", "\"metadata\" is over the limit of 16 KiB.");
    return expectation_vet(req, changes, "") &&
           task_check_length(req, "/prompt", json_str(changes, "prompt"));
}

static bool check_delivery(struct request *req, const json_t *changes)
{
    const char *email = json_str(changes, "deliver_email");
    const char *folder = json_str(changes, "deliver_folder");
    struct error err;

    if (email && !mail_addresses(email, &err))
        return fail_field(&req->err, "/deliver_email", "%s", err.detail);
    if (folder && (*folder == '/' || strstr(strf("/%s/", folder), "/../")))
        return fail_field(&req->err, "/deliver_folder",
                          "\"deliver_folder\" must be inside the workspace, such as \"reports\".");
    if (email && !way_by_email(req->db, email, &err))
        request_warn(req, "%s", err.detail);
    if (json_bool(changes, "deliver_discord") && !way_to_discord(req->db, &err))
        request_warn(req, "%s", err.detail);
    return true;
}

/* A form's empty control clears its field. */
static json_t *changes_in(const json_t *body)
{
    json_t *changes = members_without(body, NAMES("enabled"));

    for (const char *const *name =
             NAMES("workflow_id", "cluster_id", "deliver_email", "deliver_folder");
         *name; name++)
        if (json_get(changes, *name) && text_blank(json_str(changes, *name)))
            PUT(changes, *name, json_null());
    if (text_is(json_str(changes, "timezone"), ""))
        PUT(changes, "timezone", ZONE_UTC);
    return changes;
}

static bool differs(const json_t *job, const json_t *before, const char *name)
{
    return !text_is(json_str(job, name), json_str(before, name));
}

/* What a limited caller writes keeps to their clusters, as their own missions do. Its cluster is
 * fixed, so that it does not follow its agent elsewhere. */
static bool add_rights(struct request *req, const json_t *before, json_t *changes)
{
    const json_t *job = json_merge(json_merge(json_object(), before), changes);
    const char *agent = json_str(job, "agent_id");

    if (json_array_size(json_get(changes, "standing_approvals")) > 0)
        PUT(changes, "approved_by", req->caller.name);
    if (!req->caller.clusters || json_object_size(changes) == 0)
        return true;
    if (!reach_has_agent(req->db, agent))
        return resource_missing(req, "agent", agent);

    const char *cluster = text_or(json_str(job, "cluster_id"),
                                  text_or(agent_cluster(req->db, agent), DEFAULT_CLUSTER));
    json_merge(changes, OBJECT(KV("cluster_id", cluster), KV("reach", req->caller.clusters)));
    return access_check_cluster(req, cluster, "/cluster_id");
}

/* next_run_at is left alone unless it must change, so that an edit cannot lose a run that is due.
 */
static bool save(struct request *req, const char *id, const json_t *before, const json_t *body)
{
    json_t *changes = changes_in(body);

    /* Whoever switches an orphan on vouches for all of it. */
    if (json_bool(before, "orphaned") && json_bool(body, "enabled"))
        json_merge(changes,
                   OBJECT(KV("orphaned", json_false()), KV("approved_by", req->caller.name)));
    if (!add_rights(req, before, changes))
        return false;

    json_t *job = json_merge(json_merge(OBJECT(KV("id", id)), before), changes);
    bool enabled = json_bool(json_get(body, "enabled") ? body : before, "enabled");
    bool wakes = enabled && !json_bool(before, "enabled");
    bool moves = differs(job, before, "cron_expr") || differs(job, before, "timezone");
    int64_t next = wakes || moves ? first_run(req, job, clock_now()) : 0;

    if (((wakes || moves) && !next) || !check_work(req, changes, job) ||
        !task_check_approvals(req, json_get(changes, "standing_approvals")) ||
        !check_delivery(req, changes))
        return false;
    job_save(req->db, id, changes);
    if (json_object_size(changes) > 0)
        job_note_author(req->db, id, req->caller.person);
    if (!enabled)
        job_disable(req->db, job, NULL);
    else if (wakes)
        job_enable(req->db, id, next);
    else if (moves)
        job_set_next_run(req->db, id, next);
    return true;
}

static json_t *with_defaults(const json_t *body)
{
    return json_merge(OBJECT(KV("timezone", ZONE_UTC), KV("budget_usd", 0.10),
                             KV("overlap", "skip"), KV("missed", "once"), KV("max_failures", 3),
                             KV("standing_approvals", json_array()),
                             KV("deliver_discord", json_false()), KV("enabled", json_true())),
                      body);
}

bool job_put(struct request *req, const char *id, const json_t *body)
{
    const json_t *before = job_get(req->db, id);

    if (!before && jobs_count(req->db) >= MOST_JOBS)
        return fail(&req->err, ERR_CONFLICT, "There are already %d jobs. Delete one first.",
                    MOST_JOBS);
    return save(req, id, before, before ? body : with_defaults(body));
}

static bool create(struct request *req)
{
    const char *id = secret_uuid();
    const json_t *body = with_defaults(req->body);

    if (!job_put(req, id, body))
        return false;

    json_t *job = job_get(req->db, id);
    if (!job)
        return fail(&req->err, ERR_INTERNAL, "The job could not be stored.");
    job = view(req, job);
    audit_change(req->db, "POST " JOBS_PATH, json_merge(OBJECT(KV("job_id", id)), body));
    request_announce(req, "engine:continuity_job_created", OBJECT(KV("data", job)));
    reply_header(req, "Location", resource_path(JOBS_PATH, id));
    return reply_json(req, job);
}

static bool change(struct request *req, const json_t *body)
{
    const json_t *job = job_in_path(req);

    return job && save(req, json_str(job, "id"), job, body) && show(req);
}

static bool update(struct request *req)
{
    return change(req, req->body);
}

static bool enable(struct request *req)
{
    return change(req, OBJECT(KV("enabled", json_true())));
}

static bool disable(struct request *req)
{
    return change(req, OBJECT(KV("enabled", json_false())));
}

static bool destroy(struct request *req)
{
    return job_delete(req->db, request_param(req, "id")) || resource_found(req, "job", NULL);
}

static bool run_now(struct request *req)
{
    const json_t *job = job_in_path(req);

    if (!job)
        return false;
    if (json_bool(job, "orphaned"))
        return fail(&req->err, ERR_CONFLICT,
                    "Somebody who worked on this job no longer has the rights that it uses. Check "
                    "it, and switch it on first.");

    /* Its mission has the job's own reach, as it would by the clock. */
    struct acting before = db_act(req->db, (struct acting){.actor = req->caller.name});
    const json_t *run = job_fire(req->db, job, JOB_BY_HAND, NULL);
    (void)db_act(req->db, before);
    return reply_json(req, run);
}

static bool history(struct request *req)
{
    int64_t most = json_get(req->query, "limit") ? json_int(req->query, "limit") : RUNS_SHOWN;
    const json_t *runs = job_runs(req->db, request_param(req, "id"), most);

    return job_in_path(req) &&
           reply_json(req, OBJECT(KV("runs", runs), KV("count", json_array_size(runs))));
}

const struct route job_routes[] = {
    {"GET", "/v1/continuity/preview", "preview_schedule",
     "Say a cron expression in words, with its next runs.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .query = preview_fields, .reply = outlook_fields, .handle = preview},
    {"GET", JOBS_PATH, "list_jobs", "List the scheduled jobs.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .reply = list_fields, .handle = list},
    {"POST", JOBS_PATH, "create_job", "Schedule a job.", .role = ROLE_OPERATOR, .about = ABOUT_SOME,
     .audits_itself = true, .body = create_fields, .status = HTTP_CREATED, .reply = job_fields,
     .handle = create},
    {"GET", JOBS_PATH "/{id}", "get_job", "Read a job.", .role = ROLE_VIEWER, .about = ABOUT_JOB,
     .reply = job_fields, .handle = show},
    {"PUT", JOBS_PATH "/{id}", "update_job", "Change the given fields of a job.",
     .role = ROLE_OPERATOR, .about = ABOUT_JOB, .body = update_fields, .reply = job_fields,
     .handle = update},
    {"DELETE", JOBS_PATH "/{id}", "delete_job", "Delete a job and its history. Its missions stay.",
     .role = ROLE_OPERATOR, .about = ABOUT_JOB, .status = HTTP_NO_CONTENT, .handle = destroy},
    {"POST", JOBS_PATH "/{id}/enable", "enable_job", "Switch a job on, and forget its failures.",
     .role = ROLE_OPERATOR, .about = ABOUT_JOB, .reply = job_fields, .handle = enable},
    {"POST", JOBS_PATH "/{id}/disable", "disable_job", "Switch a job off.", .role = ROLE_OPERATOR,
     .about = ABOUT_JOB, .reply = job_fields, .handle = disable},
    {"POST", JOBS_PATH "/{id}/run", "run_job", "Run a job now, even one that is switched off.",
     .role = ROLE_OPERATOR, .about = ABOUT_JOB, .status = HTTP_ACCEPTED, .reply = run_fields,
     .handle = run_now},
    {"GET", JOBS_PATH "/{id}/runs", "list_job_runs", "List a job's latest runs.",
     .role = ROLE_VIEWER, .about = ABOUT_JOB, .query = history_query, .reply = history_fields,
     .handle = history},
    {NULL},
};
