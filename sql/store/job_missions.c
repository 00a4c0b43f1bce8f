#include "sql/store/job_missions.h"

#include "lib/secret.h"
#include "lib/text.h"
#include "lib/untrusted.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/clusters.h"
#include "sql/store/exposure.h"
#include "sql/store/flows.h"
#include "sql/store/governance.h"
#include "sql/store/job_runs.h"
#include "sql/store/missions.h"
#include "sql/store/standing.h"
#include "sql/store/toolbox.h"

#define MOST_PREVIOUS_BYTES (8 * KIB)

/* Only from the same cluster, so nothing leaves a private one when the job or its agent moves. */
static const char *previous_result(struct db *db, const char *job_id, const char *cluster)
{
    const json_t *last =
        db_row(db,
               "SELECT result, cause, cluster_id, m.number, finished_at AS \"at:time\""
               " FROM job_runs j"
               " CROSS JOIN missions m ON m.number = j.mission CROSS JOIN runs r ON r.id = root"
               " WHERE job = ? AND m.outcome = 'completed' ORDER BY j.number DESC LIMIT 1",
               job_id);

    if (!text_is(json_str(last, "cluster_id"), cluster) || text_blank(json_str(last, "result")))
        return NULL;

    const char *result = text_clip(json_str(last, "result"), MOST_PREVIOUS_BYTES);
    bool untrusted = text_is(json_str(last, "cause"), JOB_BY_WEBHOOK) ||
                     mission_is_exposed(db, json_int(last, "number"));
    return strf("The previous run of this job ended at %s with this result:\n%s",
                json_str(last, "at"), untrusted ? untrusted_wrap(result) : result);
}

static const char *paragraphs(const char *first, const char *second)
{
    return text_blank(first)    ? text_or(second, "")
           : text_blank(second) ? first
                                : strf("%s\n\n%s", first, second);
}

static const char *message_of(const json_t *job, const json_t *run)
{
    const char *payload = json_str(run, "payload");
    const char *message = json_str(job, "prompt");

    return text_blank(payload)
               ? message
               : paragraphs(message, strf("A webhook started this run, and sent the following. %s",
                                          untrusted_wrap(payload)));
}

static json_t *limits_of(const json_t *job)
{
    static const char *const names[] = {"budget_usd", "budget_tokens", "budget_secs"};
    json_t *limits = json_object();

    for (size_t i = 0; i < COUNT(names); i++)
        if (json_get(job, names[i]))
            PUT(limits, names[i], json_get(job, names[i]));
    return limits;
}

static void grant_approvals(struct db *db, const json_t *job, int64_t mission)
{
    EACH (name, json_get(job, "standing_approvals")) {
        const struct tool *tool = toolbox_find(db, json_string_value(name));

        if (tool && policy_of(db, tool) != POLICY_DENY)
            (void)standing_grant(db, mission, tool->name,
                                 text_or(json_str(job, "approved_by"), ACTOR_OPERATOR),
                                 OBJECT(KV("job_id", json_get(job, "id"))));
    }
}

static int64_t hinder(struct job_obstacle *obstacle, const char *reason, bool lasts,
                      const char *detail)
{
    *obstacle = (struct job_obstacle){reason, detail, lasts};
    return 0;
}

int64_t job_start_mission(struct db *db, const json_t *job, const json_t *run,
                          struct job_obstacle *obstacle)
{
    const char *agent_id = json_str(job, "agent_id");
    const char *workflow = json_str(job, "workflow_id");
    const json_t *agent = agent_for_work(db, agent_id);
    const char *cluster = text_or(json_str(job, "cluster_id"),
                                  text_or(json_str(agent, "cluster_id"), DEFAULT_CLUSTER));
    struct error err;

    if (!agent)
        return hinder(obstacle, "agent_deleted", true, strf("Agent %s was deleted.", agent_id));
    if (text_is(json_str(agent, "status"), "suspended"))
        return hinder(obstacle, "agent_paused", false,
                      strf("%s was paused.", json_str(agent, "name")));
    if (!cluster_get(db, cluster))
        return hinder(obstacle, "cluster_deleted", true, strf("Cluster %s was deleted.", cluster));

    json_t *plan = workflow ? flow_spec(db, workflow, agent_id, &err) : NULL;
    if (workflow && !plan)
        return hinder(obstacle, "workflow_unusable", true, strf("%s", err.detail));

    const char *message = message_of(job, run);
    json_t *options =
        OBJECT(KV("job_id", json_get(job, "id")),
               KV("recent_findings", previous_result(db, json_str(job, "id"), cluster)));
    if (json_get(job, "expect"))
        PUT(options, "expect", json_get(job, "expect"));
    if (plan && !text_blank(message))
        PUT(plan, "context", paragraphs(json_str(plan, "context"), message));

    const char *id = mission_create(
        db, &(struct new_mission){
                .agent = agent,
                .message = text_or(message, json_str(job, "name")),
                .cluster_id = cluster,
                .trace_id = secret_random_hex(16),
                .name = json_str(job, "name"),
                .limits = limits_of(job),
                .options = options,
                .plan = plan,
                .reach = json_get(job, "reach") ? json_text(json_get(job, "reach")) : NULL,
            });
    audit_add(db, AUDIT_CHANGE,
              text_is(json_str(run, "cause"), JOB_BY_HAND) ? audit_actor(db) : ACTOR_ENGINE,
              "job fired",
              OBJECT(KV("job_id", json_get(job, "id")), KV("run", json_get(run, "id")),
                     KV("trigger", json_get(run, "cause")), KV("mission_id", id)));

    int64_t number = mission_number(db, id);
    grant_approvals(db, job, number);
    return number;
}
