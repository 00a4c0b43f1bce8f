/* apply.c - carries out the part of a plan that is in the store. */
#include <inttypes.h>

#include "handlers/agent_edit.h"
#include "handlers/agent_view.h"
#include "handlers/jobs.h"
#include "handlers/templates/plan.h"
#include "handlers/templates/read.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/clusters.h"
#include "sql/store/governance.h"
#include "sql/store/jobs.h"
#include "sql/store/remembering.h"
#include "sql/store/runs.h"
#include "sql/store/templates.h"

#define ALL_NOTES 1000000

static json_t *entry_of(const json_t *plan, const char *member, const json_t *step)
{
    return json_get(json_get(json_get(plan, "made"), member), json_str(step, "name"));
}

static bool overtaken(struct request *req, const char *word, const char *id)
{
    return fail(&req->err, ERR_CONFLICT, "The %s %s was changed meanwhile. Try again.", word, id);
}

static bool apply_parts(struct request *req, json_t *plan)
{
    EACH (step, json_get(plan, "parts")) {
        const struct part_kind *kind = &part_kinds[json_int(step, "kind")];
        const char *cluster = json_str(plan, "id"), *id = json_str(step, "id");

        if (kind->on_disk)
            continue;
        if (!text_is(text_or(kind->mark(req->db, cluster, id), ""),
                     text_or(json_str(step, "was"), "")))
            return overtaken(req, kind->word, id);
        if (!kind->put(req->db, cluster, id, json_get(step, "content"), &req->err))
            return template_blame(req, strf("The %s %s", kind->word, id));
        if (json_get(step, "content"))
            PUT(entry_of(plan, kind->member, step), "stored", kind->mark(req->db, cluster, id));
    }
    return true;
}

static bool remove_agents(struct request *req, const json_t *plan)
{
    EACH (each, json_get(plan, "gone_agents")) {
        const char *id = json_string_value(each);

        if (json_array_size(runs_of_payer(req->db, id)) > 0)
            return fail(&req->err, ERR_CONFLICT,
                        "Agent %s is at work. Wait for its mission, or cancel it.", id);
        agent_delete(req->db, id);
        request_announce(req, "agent:delete", OBJECT(KV("agent_id", id)));
    }
    return true;
}

static bool check_room(struct request *req, const json_t *plan)
{
    int64_t most = governed(req->db, SET_MAX_AGENTS), now = agents_count(req->db), added = 0;

    EACH (step, json_get(plan, "agents"))
        added += json_bool(step, "is_new");
    return added == 0 || now + added <= most ||
           fail(&req->err, ERR_CONFLICT,
                "It would make %" PRId64 " agents, and the limit is %" PRId64
                ". Delete some, or raise MAX_AGENTS.",
                now + added, most);
}

/* Editing has warnings of its own, which the preview already gives in its own words. */
static bool save_agent(struct request *req, json_t *plan, const json_t *step)
{
    const char *id = json_str(step, "id");
    json_t *agent = agent_get(req->db, id);
    bool is_new = json_bool(step, "is_new");
    struct request edit = {.db = req->db, .warnings = json_array(), .body = json_get(step, "body")};

    if (is_new != !agent)
        return overtaken(req, "agent", id);
    if (!agent_edit(&edit, is_new ? OBJECT(KV("id", id)) : agent)) {
        req->err = edit.err;
        return template_blame(req, strf("The agent %s", json_str(step, "name")));
    }
    agent = agent_get(req->db, id);
    PUT(entry_of(plan, "agents", step), "created_at", json_get(agent, "created_at"));
    edits_note(entry_of(plan, "agents", step), edits_agent_view(agent), json_get(step, "body"));
    return true;
}

/* The first member leads. Those that a person added or took out stay so. */
static json_t *members_of(const json_t *plan, const json_t *cluster)
{
    json_t *members = json_array();

    if (!cluster)
        PUSH(members, json_get(json_get(plan, "preview"), "lead"));
    EACH (member, json_get(cluster, "members"))
        PUSH(members, member);
    EACH (agent, cluster ? NULL : json_get(json_get(plan, "preview"), "agents"))
        PUSH(members, json_get(agent, "id"));
    EACH (step, json_get(plan, "agents"))
        if (json_bool(step, "is_new"))
            PUSH(members, json_get(step, "id"));
    return members;
}

static bool save_team(struct request *req, json_t *plan)
{
    const char *id = json_str(plan, "id");
    const json_t *cluster = cluster_get(req->db, id);
    json_t *changes = json_get(plan, "cluster");

    if (cluster && json_bool(plan, "is_new"))
        return overtaken(req, "cluster", id);
    EACH (step, json_get(plan, "agents"))
        if (!save_agent(req, plan, step))
            return false;
    PUT(changes, "members", members_of(plan, cluster));
    if (!cluster_save(req->db, id, changes, &req->err))
        return false;

    json_t *entry = json_get(json_get(plan, "made"), "cluster");
    cluster = cluster_get(req->db, id);
    PUT(entry, "created_at", json_get(cluster, "created_at"));
    edits_note(entry, cluster, changes);
    EACH (step, json_get(plan, "agents"))
        agent_announce(req, json_bool(step, "is_new") ? "agent:create" : "agent:update",
                       json_str(step, "id"));
    return true;
}

static void save_notes(struct db *db, const json_t *plan)
{
    struct memory_scope scope = {SCOPE_CLUSTER, json_str(plan, "id")};
    const json_t *gone = json_get(plan, "gone_notes");

    EACH (note, json_object_size(gone) ? remembered(db, &scope, 0, ALL_NOTES) : NULL)
        if (json_get(gone, part_mark_of(json_get(note, "text"))) &&
            !forget(db, &scope, json_int(note, "id")))
            break; /* only a failed statement does that, and it fails the commit */
    EACH (text, json_get(plan, "notes"))
        (void)remember(db, &(struct passage){scope, json_string_value(text)});
}

static bool save_jobs(struct request *req, json_t *plan)
{
    EACH (step, json_get(plan, "jobs")) {
        const char *id = json_get(step, "id") ? json_str(step, "id") : secret_uuid();
        const char *name = json_str(step, "name");

        if (!job_put(req, id,
                     json_merge(OBJECT(KV("enabled", json_false())), json_get(step, "body"))))
            return template_blame(req, strf("The schedule \"%s\"", name));
        PUT(entry_of(plan, "jobs", step), "id", id);
        edits_note(entry_of(plan, "jobs", step), job_get(req->db, id), json_get(step, "body"));
        EACH (shown, json_get(json_get(plan, "preview"), "schedules"))
            if (text_is(json_str(shown, "name"), name))
                PUT(shown, "id", id);
    }
    return true;
}

bool plan_apply(struct request *req, json_t *plan)
{
    const char *id = json_str(plan, "id");
    bool removes = json_bool(plan, "removes");

    if (removes && json_get(plan, "cluster") && cluster_get(req->db, id) &&
        !cluster_delete(req->db, id, &req->err))
        return false;
    EACH (job, json_get(plan, "gone_jobs"))
        (void)job_delete(req->db, json_string_value(job));
    if (!remove_agents(req, plan) || !check_room(req, plan) || !apply_parts(req, plan))
        return false;
    if (removes) {
        template_delete(req->db, id);
        return true;
    }
    if (!save_team(req, plan) || !save_jobs(req, plan))
        return false;
    save_notes(req->db, plan);
    template_save(req->db, id, members_without(json_get(plan, "preview"), NAMES("changes")),
                  json_get(plan, "made"));
    return true;
}
