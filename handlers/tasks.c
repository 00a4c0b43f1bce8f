/* tasks.c - POST /v1/agents/{id}/tasks. A 202 means that the mission is on disk. */
#include "handlers/tasks.h"

#include <inttypes.h>
#include <string.h>

#include "fcgi/access.h"
#include "fcgi/router.h"
#include "handlers/agent_view.h"
#include "handlers/batches.h"
#include "handlers/expectations.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "handlers/task_plan.h"
#include "lib/image.h"
#include "lib/plan.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "lib/workspace.h"
#include "sql/store/clusters.h"
#include "sql/store/conversations.h"
#include "sql/store/debriefs.h"
#include "sql/store/erasures.h"
#include "sql/store/governance.h"
#include "sql/store/missions.h"
#include "sql/store/reach.h"
#include "sql/store/toolbox.h"

#define MOST_FILES_CHECKED 100

static const struct field image_fields[] = {
    {"data", FIELD_TEXT, "PNG, JPEG, GIF or WebP, as base64 or a data: URL.", .alias = "url",
     .required = true},
    {NULL},
};

static const struct field task_fields[] = {
    {"message", FIELD_TEXT, "What the agent should do.", .required = true},
    {"name", FIELD_LINE, "What lists call the mission."},
    {"follows", FIELD_LINE, "An ended mission, whose conversation and cluster this one takes up."},
    {"cluster_id", FIELD_ID, "Whose workspace to use; made if unknown. Otherwise the agent's."},
    LIMIT_FIELDS,
    TIME_LIMIT_FIELD,
    {"slot", FIELD_INT, "The agent's slot to start with. Otherwise the active one.",
     .alias = "model_slot", .min = 1, .max = AGENT_SLOTS},
    {"skill", FIELD_LINE, "One of the agent's skills: it is given only that, and told to use it."},
    {"mode", FIELD_LINE,
     "For an agent with the skill plan. auto, the default, answers a simple question at once.",
     .choices = CHOICES("auto", "direct", "plan")},
    {"review_plan", FIELD_BOOL, "A plan that an agent makes waits for you to approve or edit it."},
    {"max_replans", FIELD_INT, "How often an agent may plan again; otherwise 2.", .max = 10},
    {"steps", FIELD_OBJECTS, "A plan of your own, to run in place of the agent's loop.",
     PLAN_STEPS_RULES},
    {"workflow_id", FIELD_LINE, "A saved workflow, to run likewise."},
    {"batch", FIELD_OBJECT, "Do the task once for each of these files.", .fields = batch_fields},
    {"workflow", FIELD_LINE, "A workflow file to follow in place of the agent's own, or \"none\"."},
    {"images", FIELD_OBJECTS,
     "For a vision model. Upload a photo too large for the body, and use context_files.",
     .fields = image_fields},
    {"provider", FIELD_LINE, "For the first run only, as are the next three and the rate limits."},
    {"model_id", FIELD_LINE},
    {"api_key", FIELD_LINE, "Never shown.", .is_key = true},
    {"base_url", FIELD_URL},
    {"cite", FIELD_BOOL, "Tell its agents to support their facts with quotes, which are checked."},
    {"safe_mode", FIELD_BOOL, "Offer no tool that writes."},
    {"primary_goal", FIELD_TEXT, "The larger aim that the task serves."},
    {"recent_findings", FIELD_TEXT},
    {"context_files", FIELD_LINES,
     "Attachments: paths in the workspace. Every agent of the mission is told of them."},
    {"department", FIELD_LINE},
    {"swarm_depth", FIELD_INT, "The depth to start at."},
    {"swarm_lineage", FIELD_LINES, "The agents above this one, which cannot be delegated to."},
    {"traceparent", FIELD_LINE, "Instead of the header."},
    {"external_id", FIELD_LINE},
    {"user_id", FIELD_LINE},
    {"analysis", FIELD_BOOL, "Agent 99 debriefs the mission, out of what is left of its budget."},
    EXPECT_FIELD("What done means. In a batch, for each file."),
    {"structured_output", FIELD_BOOL, "Asks for a JSON object or array, and warns if none comes."},
    RATE_FIELDS,
    {NULL},
};

const struct field task_headers[] = {
    {"Idempotency-Key", FIELD_LINE, "The same request with the same key gives the same mission."},
    {NULL},
};

static const struct field accepted_fields[] = {
    STATUS_FIELD,
    {"agent_id", FIELD_ID, .required = true},
    {"mission_id", FIELD_LINE, .required = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

bool task_check_length(struct request *req, const char *pointer, const char *text)
{
    size_t most = (size_t)governed(req->db, SET_MAX_TASK_LENGTH);
    size_t len = strlen(text_or(text, ""));

    if (len <= most)
        return true;
    fail(&req->err, ERR_TOO_LARGE,
         "\"%s\" has a text of %zu bytes, and MAX_TASK_LENGTH is %zu. Put long material in a file "
         "in "
         "the workspace.",
         pointer + 1, len, most);
    return request_blame(req, pointer);
}

bool task_check_approvals(struct request *req, const json_t *names)
{
    EACH (given, names) {
        const char *name = json_string_value(given);
        const struct tool *tool = toolbox_find(req->db, name);

        if (!tool)
            return fail_field(&req->err, "/standing_approvals", "This engine has no tool \"%s\".",
                              text_clip(name, 200));
        if (policy_of(req->db, tool) == POLICY_DENY)
            return fail_field(&req->err, "/standing_approvals",
                              "The policy for %s is deny, so it cannot be approved.", name);
    }
    return true;
}

static bool check_lengths(struct request *req)
{
    for (const char *const *name = NAMES("message", "primary_goal", "recent_findings"); *name;
         name++)
        if (!task_check_length(req, strf("/%s", *name), json_str(req->body, *name)))
            return false;
    return true;
}

static bool check_place(struct request *req, const json_t *agent)
{
    const char *id = json_str(agent, "id");
    int64_t deepest = governed(req->db, SET_MAX_SWARM_DEPTH);

    if (text_is(json_str(agent, "status"), "suspended"))
        return fail(&req->err, ERR_BAD_REQUEST,
                    "Agent %s is suspended. Resume it with POST /v1/agents/%s/resume.", id, id);
    if (json_int(req->body, "swarm_depth") > deepest)
        return fail_field(&req->err, "/swarm_depth",
                          "\"swarm_depth\" is over MAX_SWARM_DEPTH, which is %" PRId64 ".",
                          deepest);
    if (json_holds(json_get(req->body, "swarm_lineage"), id))
        return fail_field(&req->err, "/swarm_lineage",
                          "Agent %s is in its own \"swarm_lineage\": that is a delegation cycle.",
                          id);
    return true;
}

static const char *followed_id(const struct request *req)
{
    return text_or(json_str(req->body, "follows"), NULL);
}

static bool check_follows(struct request *req)
{
    const char *id = followed_id(req);
    if (!id)
        return true;

    const json_t *last = reach_has_mission(req->db, id) ? conversation_end(req->db, id) : NULL;
    const char *cluster = json_str(last, "cluster_id");
    if (!last)
        return fail_field(&req->err, "/follows", "There is no mission \"%s\" to follow.",
                          text_clip(id, 200));
    if (!json_bool(last, "ended")) {
        fail(&req->err, ERR_CONFLICT, "Mission %s has not ended. Wait for it, or cancel it.", id);
        return request_blame(req, "/follows");
    }
    if (json_bool(last, "cluster_gone")) {
        fail(&req->err, ERR_CONFLICT,
             "This conversation's cluster, %s, was deleted. Start a new conversation.", cluster);
        return request_blame(req, "/follows");
    }
    if (json_bool(last, "private") &&
        !text_is(text_or(json_str(req->body, "cluster_id"), cluster), cluster)) {
        fail(&req->err, ERR_CONFLICT,
             "Cluster %s is private, so its conversations stay there. Leave out \"cluster_id\".",
             cluster);
        return request_blame(req, "/cluster_id");
    }
    return true;
}

static const char *usual_cluster(struct request *req, const json_t *agent)
{
    if (followed_id(req))
        return json_str(conversation_end(req->db, followed_id(req)), "cluster_id");
    return text_or(json_str(agent, "cluster_id"), DEFAULT_CLUSTER);
}

/* The slot asked for; else, for a skill, the first that lists it; else the active one. */
static int64_t slot_number(const struct request *req, const json_t *agent)
{
    const char *skill = json_str(req->body, "skill");

    if (json_get(req->body, "slot"))
        return json_int(req->body, "slot");
    for (int64_t number = 1; skill && number <= AGENT_SLOTS; number++)
        if (json_holds(json_get(agent_slot_numbered(agent, number), "skills"), skill))
            return number;
    return agent_first_slot(agent);
}

static bool check_routing(struct request *req, const json_t *agent)
{
    const char *skill = text_or(json_str(req->body, "skill"), NULL);
    const struct tool *tool = toolbox_find(req->db, skill);
    const json_t *skills = agent_skills(agent);
    int64_t number = slot_number(req, agent);

    if (!agent_slot_numbered(agent, number))
        return fail_field(
            &req->err, "/slot",
            "Slot %" PRId64
            " of agent %s is empty, or is for speech. Give it a model with \"model_config%" PRId64
            "\".",
            number, json_str(agent, "id"), number);
    if (skill && !json_holds(skills, skill) && !(tool && tool_is_granted(tool, skills)))
        return fail_field(&req->err, "/skill", "Agent %s has no skill \"%s\". Its skills: %s.",
                          json_str(agent, "id"), skill, text_or(json_join(skills, ", "), "none"));
    if (skill && (!tool || tool->place == TOOL_IN_RUN))
        return fail_field(&req->err, "/skill", "This engine has no tool \"%s\".", skill);
    if (tool && !tool->in_safe_mode && json_bool(req->body, "safe_mode"))
        return fail_field(&req->err, "/skill", "\"safe_mode\" hides %s. Leave out one of them.",
                          skill);
    return true;
}

/* What goes with the task but not into its mission's row. On failure: NULL. */
static json_t *enclosures(struct request *req)
{
    json_t *images = json_array();

    if (json_array_size(json_get(req->body, "images")) > MOST_TASK_IMAGES) {
        fail_field(&req->err, "/images", "A task may have at most %d images.", MOST_TASK_IMAGES);
        return NULL;
    }
    EACH (given, json_get(req->body, "images")) {
        const json_t *image = image_from_base64(json_str(given, "data"), &req->err);
        if (!image) {
            (void)request_blame(req, strf("/images/%zu/data", given_index));
            return NULL;
        }
        PUSH(images, image);
    }
    return json_array_size(images) > 0 ? OBJECT(KV("images", images)) : json_object();
}

static void warn_of_no_debrief(struct request *req)
{
    const char *obstacle = json_bool(req->body, "analysis") ? debrief_obstacle(req->db) : NULL;

    if (obstacle)
        request_warn(req, "\"analysis\" may give no debrief. %s", obstacle);
}

/* Not an error, since another step or mission may be about to write the file. */
static void warn_of_missing_files(struct request *req, const char *cluster)
{
    EACH (path, json_get(req->body, "context_files")) {
        struct error why;
        bool more;

        if (path_index == MOST_FILES_CHECKED)
            break;
        if (!workspace_list(cluster, json_string_value(path), 1, &more, &why))
            request_warn(req, "In \"context_files\", for cluster %s: %s", cluster, why.detail);
    }
}

/* The checked body has one order and one spelling, so equal requests have equal hashes. */
const char *task_hash(const struct request *req, const char *subject)
{
    if (!json_str(req->headers, "Idempotency-Key"))
        return NULL;

    const char *text = strf("%s\n%s", subject, json_text(req->body));
    return secret_hash(text, strlen(text));
}

bool task_find_repeat(struct request *req, const char *hash, const char **id)
{
    const char *key = json_str(req->headers, "Idempotency-Key");
    const json_t *earlier = key ? mission_by_key(req->db, key) : NULL;

    *id = json_str(earlier, "id");
    if (!earlier)
        return true;
    if (!reach_has_mission(req->db, *id))
        return fail(&req->err, ERR_CONFLICT, "This Idempotency-Key is taken. Use a new key.");
    if (!erasure_check_kept(req->db, mission_number(req->db, *id), &req->err))
        return false;
    if (!text_is(json_str(earlier, "request_hash"), hash))
        return fail(&req->err, ERR_CONFLICT,
                    "This Idempotency-Key was used for a different request, which made mission %s. "
                    "Use a new key.",
                    *id);
    reply_header(req, "Idempotent-Replayed", "true");
    return true;
}

/* A mistyped id must not take a private agent's work out into the open. */
static bool make_cluster(struct request *req, const char *id, const json_t *agent)
{
    bool private = json_bool(cluster_get(req->db, json_str(agent, "cluster_id")), "private");

    return cluster_save(req->db, id, private ? OBJECT(KV("private", private)) : NULL, &req->err);
}

static const char *start(struct request *req, const json_t *agent, const struct task_extras *extras,
                         const json_t *plan)
{
    const json_t *task = req->body;
    int64_t number = slot_number(req, agent);
    const struct new_mission mission = {
        .agent = agent,
        .message = json_str(task, "message"),
        .cluster_id = text_or(json_str(task, "cluster_id"), usual_cluster(req, agent)),
        .name = text_blank(json_str(task, "name")) ? NULL : json_str(task, "name"),
        .follows = followed_id(req),
        .trace_id = text_or(request_trace_id(json_str(task, "traceparent")), req->trace_id),
        .idempotency_key = json_str(req->headers, "Idempotency-Key"),
        .request_hash = extras->request_hash,
        .limits = task,
        .options = members_without(task, NAMES("message", "name", "follows", "cluster_id",
                                               "budget_usd", "budget_tokens", "budget_secs",
                                               "api_key", "images", "steps")),
        .plan = plan,
        .slot = slot_overridden(req, agent_slot_numbered(agent, number)),
        .slot_number = number,
        .skill = text_or(json_str(task, "skill"), extras->lent_skill),
        .sampling = extras->sampling,
        .reply_cap = extras->reply_cap,
        .enclosed = extras->enclosed ? extras->enclosed : enclosures(req),
    };

    if (!mission.enclosed)
        return NULL;

    if (!cluster_get(req->db, mission.cluster_id) &&
        !make_cluster(req, mission.cluster_id, agent)) {
        (void)request_blame(req, "/cluster_id");
        return NULL;
    }
    slot_warn(req, mission.cluster_id, mission.slot);
    warn_of_no_debrief(req);
    warn_of_missing_files(req, mission.cluster_id);

    /* The task itself is audited as the first record of the mission's journal. */
    const char *id = mission_create(req->db, &mission);
    router_audit(req, OBJECT(KV("mission_id", id)));
    return id;
}

/* An address of its own would let a task send the engine's requests anywhere. */
static bool check_rights(struct request *req, const char *cluster)
{
    if (!text_blank(json_str(req->body, "base_url")) &&
        !access_need(req, ROLE_ADMIN, "give a task a \"base_url\""))
        return request_blame(req, "/base_url");
    return access_check_cluster(req, cluster, "/cluster_id") &&
           (cluster_get(req->db, cluster) ||
            access_need(req, ROLE_ADMIN, strf("make the cluster \"%s\"", cluster)) ||
            request_blame(req, "/cluster_id"));
}

const char *task_start(struct request *req, const json_t *agent, const struct task_extras *extras)
{
    bool ok = check_lengths(req) && check_place(req, agent) && check_follows(req) &&
              check_routing(req, agent) && expectation_vet(req, req->body, "");
    const char *cluster = text_or(json_str(req->body, "cluster_id"), usual_cluster(req, agent));
    const json_t *plan = NULL;

    return ok && check_rights(req, cluster) && task_plan(req, agent, cluster, &plan)
               ? start(req, agent, extras, plan)
               : NULL;
}

static bool accepted(struct request *req, const char *mission_id)
{
    reply_header(req, "Location", resource_path(MISSIONS_PATH, mission_id));
    return reply_json(req,
                      OBJECT(KV("status", "accepted"), KV("agent_id", request_param(req, "id")),
                             KV("mission_id", mission_id), KV("warnings", req->warnings),
                             KV("_links", mission_links(mission_id))));
}

static bool create(struct request *req)
{
    const char *agent_id = request_param(req, "id");
    const struct task_extras extras = {.request_hash = task_hash(req, agent_id)};
    const char *id;

    if (!task_find_repeat(req, extras.request_hash, &id))
        return false;
    if (id)
        return accepted(req, id);

    const json_t *agent = resource_found(
        req, "agent",
        reach_has_agent(req->db, agent_id) ? agent_for_work(req->db, agent_id) : NULL);
    id = agent ? task_start(req, agent, &extras) : NULL;
    return id && accepted(req, id);
}

const struct route task_routes[] = {
    {"POST", AGENTS_PATH "/{id}/tasks", "create_task", "Give an agent a task: start a mission.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOME, .audits_itself = true, .shares_commit = true,
     .headers = task_headers, .body = task_fields, .status = HTTP_ACCEPTED,
     .reply = accepted_fields, .handle = create},
    {NULL},
};
