#include "handlers/templates/plan.h"

#include <string.h>
#include <sys/stat.h>

#include "handlers/resources.h"
#include "handlers/slug.h"
#include "handlers/templates/read.h"
#include "handlers/templates/source.h"
#include "lib/bundle.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/clusters.h"
#include "sql/store/jobs.h"
#include "sql/store/templates.h"

const char *planned_id(const struct planning *planning, const char *member, const char *name)
{
    return name ? json_str(json_get(json_get(planning->made, member), name), "id") : NULL;
}

/* Every kind of name may have letters, digits and '-'. */
static const char *plain(const char *name, size_t most)
{
    return text_or(slug_of(name, most), "x");
}

const char *planned_server_name(const char *name)
{
    return plain(name, part_kinds[PART_SERVER].most_name);
}

const char *planned_name(const struct planning *planning, const char *name, int tries, size_t most)
{
    if (tries == 0)
        return name;

    const char *suffix = tries > 1 ? strf("-%d", tries) : "";
    const char *whole = strf("%s-%s", plain(planning->cluster, most / 2), name);
    size_t len = text_boundary(whole, most - strlen(suffix));
    return strf("%s%s", text_copy(whole, len - (whole[len - 1] == '-')), suffix);
}

void planned_change(struct planning *planning, const char *verb, const char *what, const char *id)
{
    PUSH(json_get(planning->plan, "changes"), strf("%s the %s %s.", verb, what, id));
}

json_t *planned_difference(const json_t *now, const json_t *before)
{
    json_t *changed = json_object();
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)now, name, value)
        if (!json_equal(value, json_object_get(before, name)))
            PUT(changed, name, value);
    return changed;
}

json_t *planned_agent(struct db *db, const json_t *entry)
{
    json_t *agent = entry ? agent_get(db, json_str(entry, "id")) : NULL;

    return text_is(json_str(agent, "created_at"), json_str(entry, "created_at")) ? agent : NULL;
}

void planned_keep(struct planning *planning, const char *sentence)
{
    PUSH(json_get(planning->plan, "kept"), sentence);
}

/* One of the other agents that lists it, or NULL. */
static const char *user_of(const struct planning *planning, enum part_id part, const char *id)
{
    EACH (agent, part_kinds[part].is_used_by ? planning->others : NULL)
        if (part_kinds[part].is_used_by(agent, id))
            return json_str(agent, "id");
    return NULL;
}

static const char *mark_of(const struct planning *planning, enum part_id part, const char *id)
{
    return part_kinds[part].mark(planning->req->db, planning->cluster, id);
}

static bool is_planned(const struct planning *planning, const char *member, const char *id)
{
    const json_t *const records[] = {planning->made, planning->before};

    for (size_t i = 0; i < COUNT(records); i++)
        EACH (entry, json_values(json_get(records[i], member)))
            if (text_is(json_str(entry, "id"), id))
                return true;
    return false;
}

/* A name that another agent merely lists is taken too: filling it would change that agent. */
static const char *free_name(const struct planning *planning, enum part_id part, const char *name)
{
    const struct part_kind *kind = &part_kinds[part];
    const char *id = name = part == PART_SERVER ? planned_server_name(name) : name;

    for (int tries = 1;
         kind->most_name && (mark_of(planning, part, id) || user_of(planning, part, id) ||
                             is_planned(planning, kind->member, id));
         tries++)
        id = planned_name(planning, name, tries, kind->most_name);
    if (id != name)
        request_warn(planning->req, "The %s %s is installed as %s, since that name is in use.",
                     kind->word, name, id);
    return id;
}

static void add_step(struct planning *planning, enum part_id part, const char *name, const char *id,
                     const json_t *content, const char *was)
{
    PUSH(json_get(planning->plan, "parts"),
         OBJECT(KV("kind", (int)part), KV("name", name), KV("id", id), KV("content", content),
                KV("was", was)));
    planned_change(planning,
                   !content ? "Removes"
                   : was    ? "Changes"
                            : "Adds",
                   part_kinds[part].word, id);
}

static void plan_part(struct planning *planning, enum part_id part, const char *name,
                      const json_t *content)
{
    const struct part_kind *kind = &part_kinds[part];
    const json_t *old = json_get(json_get(planning->before, kind->member), name);
    json_t *entries = json_get(planning->made, kind->member);
    const char *given = part_mark_of(content);
    const char *id = old ? json_str(old, "id") : free_name(planning, part, name);

    if (old)
        PUT(entries, name, old);
    if (text_is(given, json_str(old, "given")))
        return;

    const char *now = mark_of(planning, part, id);
    if (now && !text_is(now, json_str(old, "stored"))) {
        planned_keep(
            planning,
            strf("The %s %s stays as you have it, though the template's differs.", kind->word, id));
        return;
    }
    PUT(entries, name, OBJECT(KV("id", id), KV("given", given), KV("stored", given)));
    add_step(planning, part, name, id, content, now);
}

static void plan_removal(struct planning *planning, enum part_id part, const char *name,
                         const json_t *old)
{
    const char *id = json_str(old, "id"), *word = part_kinds[part].word;
    const char *now = mark_of(planning, part, id), *user = user_of(planning, part, id);

    if (now && !text_is(now, json_str(old, "stored")))
        planned_keep(planning, strf("The %s %s stays, since it has been changed.", word, id));
    else if (now && user)
        planned_keep(planning, strf("The %s %s stays, since agent %s has it.", word, id, user));
    else if (now)
        add_step(planning, part, name, id, NULL, now);
}

static void plan_parts(struct planning *planning, enum part_id part)
{
    const char *member = part_kinds[part].member;
    json_t *wanted = json_get(planning->template, member);
    const char *name;
    json_t *value;

    PUT(planning->made, member, json_object());
    json_object_foreach (json_get(planning->before, member), name, value)
        if (!json_object_get(wanted, name))
            plan_removal(planning, part, name, value);
    json_object_foreach (wanted, name, value)
        plan_part(planning, part, name, value);
}

static void plan_notes(struct planning *planning)
{
    const json_t *before = json_get(planning->before, "notes");
    json_t *marks = json_object();

    EACH (note, json_get(planning->template, "knowledge")) {
        const char *mark = part_mark_of(json_get(note, "text"));

        PUT(marks, mark, json_true());
        if (json_get(before, mark))
            continue;
        PUSH(json_get(planning->plan, "notes"), json_get(note, "text"));
        planned_change(planning, "Adds", "note", strf("\"%s\"", json_str(note, "title")));
    }
    PUT(planning->made, "notes", marks);
    PUT(planning->plan, "gone_notes", planned_difference(before, marks));
    if (json_object_size(json_get(planning->plan, "gone_notes")) > 0)
        planned_change(planning, "Removes", "notes", "that the template no longer has");
}

/* A job that changes is switched off again, since nobody has yet agreed to what it would do. */
static void plan_jobs(struct planning *planning)
{
    json_t *before = json_get(planning->before, "jobs"), *jobs = json_object();
    const char *name;
    json_t *old;

    EACH (schedule, json_get(planning->template, "schedules")) {
        const char *agent =
            text_or(json_str(schedule, "agent_id"), json_str(planning->template, "lead"));
        json_t *body = json_merge(json_merge(OBJECT(KV("expect", json_null())), schedule),
                                  OBJECT(KV("agent_id", planned_id(planning, "agents", agent)),
                                         KV("cluster_id", planning->cluster)));

        name = json_str(schedule, "name");
        old = json_get(before, name);
        PUT(jobs, name, members_copy(OBJECT(KV("body", body)), old, NAMES("id", "stored")));
        if (json_equal(body, json_get(old, "body")))
            continue;

        const json_t *stands = old ? job_get(planning->req->db, json_str(old, "id")) : NULL;
        const json_t *changes =
            stands ? edits_spare(planning, strf("schedule \"%s\"", name),
                                 planned_difference(body, json_get(old, "body")), stands, old)
                   : body;
        if (!stands)
            PUT(jobs, name, OBJECT(KV("body", body)));
        if (json_object_size(changes) == 0)
            continue;
        PUSH(json_get(planning->plan, "jobs"),
             OBJECT(KV("name", name), KV("id", stands ? json_get(old, "id") : NULL),
                    KV("body", changes)));
        planned_change(planning, stands ? "Changes and switches off" : "Adds", "schedule",
                       strf("\"%s\"", name));
    }
    json_object_foreach (before, name, old) {
        if (json_get(jobs, name))
            continue;
        PUSH(json_get(planning->plan, "gone_jobs"), json_get(old, "id"));
        planned_change(planning, "Removes", "schedule", strf("\"%s\"", name));
    }
    PUT(planning->made, "jobs", jobs);
}

/* A template may make its cluster private, but never the reverse. */
static void plan_cluster(struct planning *planning)
{
    const json_t *about = json_get(planning->template, "about");
    const json_t *old = json_get(planning->before, "cluster");
    const json_t *now = cluster_get(planning->req->db, planning->cluster);
    json_t *body = json_merge(members_copy(json_object(), about, NAMES("name", "description")),
                              json_get(planning->template, "cluster"));

    if (!json_get(body, "department") && json_get(about, "industry"))
        PUT(body, "department", json_get(about, "industry"));
    if (!json_bool(body, "private"))
        (void)json_object_del(body, "private");
    PUT(planning->made, "cluster",
        members_copy(OBJECT(KV("body", body)), now ? old : NULL, NAMES("stored", "created_at")));

    json_t *changes = now ? edits_spare(planning, strf("cluster %s", planning->cluster),
                                        planned_difference(body, json_get(old, "body")), now, old)
                          : body;
    PUT(planning->plan, "cluster", changes);
    if (json_object_size(changes) > 0)
        planned_change(planning, now ? "Changes" : "Adds", "cluster", planning->cluster);
}

static json_t *other_agents(struct db *db, const json_t *before)
{
    json_t *own = json_array(), *others = json_array();

    EACH (entry, json_values(json_get(before, "agents")))
        if (planned_agent(db, entry))
            PUSH(own, json_get(entry, "id"));
    EACH (agent, agents_list(db, 0, agents_count(db)))
        if (!json_holds(own, json_str(agent, "id")))
            PUSH(others, agent);
    return others;
}

static bool plan_all(struct planning *planning)
{
    json_t *plan = OBJECT(KV("id", planning->cluster), KV("made", json_object()),
                          KV("is_new", json_boolean(!planning->before)),
                          KV("removes", json_boolean(!planning->template)));

    for (const char *const *name = NAMES("changes", "kept", "parts", "agents", "gone_agents",
                                         "jobs", "gone_jobs", "notes");
         *name; name++)
        PUT(plan, *name, json_array());
    planning->plan = plan;
    planning->made = json_get(plan, "made");
    planning->others = other_agents(planning->req->db, planning->before);
    plan_cluster(planning);
    for (enum part_id part = 0; part < PART_COUNT; part++)
        plan_parts(planning, part);
    if (!plan_agents(planning))
        return false;
    plan_notes(planning);
    plan_jobs(planning);
    return true;
}

/* Files that an earlier cluster left are not for a new team to inherit, or a failure to discard. */
static bool cluster_is_taken(struct db *db, const char *id)
{
    struct stat status;

    return cluster_get(db, id) || template_get(db, id) ||
           lstat(strf(LAYOUT_WORKSPACES "/%s", id), &status) == 0 ||
           lstat(strf(LAYOUT_VERSIONS "/%s", id), &status) == 0;
}

/* On failure: NULL. */
static const char *new_cluster(struct request *req, const json_t *order, const char *stem)
{
    const char *id = json_str(order, "cluster_id");

    if (id && cluster_is_taken(req->db, id)) {
        fail(&req->err, ERR_CONFLICT,
             "There is already a cluster \"%s\", or the files of one. Choose another id.", id);
        (void)request_blame(req, "/cluster_id");
        return NULL;
    }
    EACH (installed, id ? NULL : templates_list(req->db)) {
        if (source_is_same(json_get(installed, "preview"), order)) {
            fail(&req->err, ERR_CONFLICT,
                 "This template is already installed, as \"%s\". Upgrade that, or give a "
                 "\"cluster_id\" for a second team.",
                 json_str(installed, "id"));
            return NULL;
        }
    }
    id = text_or(id, stem);
    for (int number = 2; cluster_is_taken(req->db, id); number++)
        id = strf("%s-%d", stem, number);
    return id;
}

/* Whether the cluster's id now belongs to another, which a person made. */
static bool is_displaced(struct db *db, const json_t *installed)
{
    const json_t *now = cluster_get(db, json_str(installed, "id"));
    const json_t *made = json_get(json_get(installed, "made"), "cluster");

    return now && !text_is(json_str(now, "created_at"), json_str(made, "created_at"));
}

json_t *plan_install(struct request *req, const json_t *order)
{
    const char *upgrades = json_str(order, "upgrades");
    const json_t *installed = upgrades ? template_get(req->db, upgrades) : NULL;
    struct planning planning = {req, .before = json_get(installed, "made")};

    if (upgrades && (!installed || is_displaced(req->db, installed))) {
        fail(&req->err, ERR_CONFLICT, "The cluster \"%s\" is no longer this template's.", upgrades);
        return NULL;
    }
    planning.template =
        template_read(req, json_get(order, "files"), json_str(order, "path"), planning.before);
    if (!planning.template)
        return NULL;
    planning.cluster =
        upgrades ? upgrades : new_cluster(req, order, json_str(planning.template, "id"));
    if (!planning.cluster || !plan_all(&planning))
        return NULL;
    PUT(planning.plan, "preview", plan_preview(&planning, order));
    return json_get(planning.plan, "preview") ? planning.plan : NULL;
}

json_t *plan_uninstall(struct request *req, const json_t *installed)
{
    bool displaced = is_displaced(req->db, installed);
    const json_t *made = json_get(installed, "made");
    struct planning planning = {req, .cluster = json_str(installed, "id"),
                                .before =
                                    displaced ? members_without(made, NAMES("samples")) : made};

    if (!plan_all(&planning))
        return NULL;
    PUT(planning.plan, "cluster", displaced ? NULL : json_object());
    EACH (job, jobs_list(req->db))
        if (!json_holds(json_get(planning.plan, "gone_jobs"), json_str(job, "id")) &&
            (json_holds(json_get(planning.plan, "gone_agents"), json_str(job, "agent_id")) ||
             (!displaced && text_is(json_str(job, "cluster_id"), planning.cluster))))
            planned_keep(&planning,
                         strf("Your schedule \"%s\" stays, and needs another agent or cluster.",
                              json_str(job, "name")));
    return planning.plan;
}
