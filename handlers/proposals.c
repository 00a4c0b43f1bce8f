/* proposals.c - /v1/skills/proposals: a person decides what agents offer for later missions. */
#include "sql/store/proposals.h"

#include <inttypes.h>

#include "handlers/agent_view.h"
#include "handlers/resources.h"
#include "handlers/skills.h"
#include "lib/clock.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/audit.h"
#include "sql/store/governance.h"
#include "sql/store/skills.h"

#define PROPOSALS_PATH SKILLS_PATH "/proposals"
#define MOST_LISTED 100

/* A change is only of the code: the rest is as the operator now has it. */
static json_t *script_of(struct db *db, const json_t *proposal)
{
    const json_t *payload = json_get(proposal, "payload");
    json_t *stored = skill_get(db, SKILL_SCRIPT, json_str(proposal, "name"));

    return stored && json_get(payload, "previous_code")
               ? members_copy(stored, payload, NAMES("code"))
               : members_without(payload, NAMES("previous_code"));
}

static bool list(struct request *req)
{
    const char *status = text_or(json_str(req->query, "status"), PROPOSAL_PENDING);
    json_t *proposals =
        proposals_list(req->db, text_is(status, "all") ? NULL : status, MOST_LISTED);

    EACH (proposal, proposals)
        if (text_is(json_str(proposal, "type"), PROPOSAL_SKILL) &&
            text_is(json_str(proposal, "status"), PROPOSAL_PENDING)) {
            const json_t *skill =
                skill_combine(script_of(req->db, proposal),
                              skill_get(req->db, SKILL_MANIFEST, json_str(proposal, "name")));
            PUT(proposal, "tool",
                members_copy(json_object(), skill, NAMES("approval", "permissions")));
        }
    return reply_json(req, proposals);
}

static void give_skill(struct request *req, const char *agent_id, const char *name)
{
    json_t *agent = agent_get(req->db, agent_id);
    json_t *config = json_get(agent, "config");

    if (!agent) {
        request_warn(req, "Agent %s is gone, so nobody has %s yet.", agent_id, name);
        return;
    }
    if (json_holds(json_get(config, "skills"), name))
        return;
    if (!json_get(config, "skills"))
        PUT(config, "skills", json_array());
    PUSH(json_get(config, "skills"), name);
    (void)agent_save(req->db, agent);
    agent_announce(req, "agent:update", agent_id);
}

static bool adopt_skill(struct request *req, const json_t *proposal)
{
    const char *name = json_str(proposal, "name");
    const char *before = json_str(json_get(proposal, "payload"), "previous_code");
    const json_t *stored = skill_get(req->db, SKILL_SCRIPT, name);

    if (before ? !text_is(before, json_str(stored, "code"))
               : stored || skill_get(req->db, SKILL_MANIFEST, name))
        return fail(&req->err, ERR_CONFLICT,
                    "The skill %s was %s after this was proposed. Reject the proposal.", name,
                    before ? "changed or deleted" : "added");
    if (!skills_save_script(req, script_of(req->db, proposal)))
        return false;
    if (!before)
        give_skill(req, json_str(proposal, "agent_id"), name);
    return true;
}

static const char *free_id(struct db *db, const char *name)
{
    const char *stem = field_is_id(name) ? name : "specialist";
    const char *id = stem;

    for (int number = 2; agent_named(db, id) || agent_id_names_route(id); number++)
        id = strf("%s-%d", stem, number);
    return id;
}

/* As the helper did, it has its recruiter's models and oversight. The task that it was given stays
 * out of its prompt, since that may be private. */
static const char *adopt_specialist(struct request *req, const json_t *proposal)
{
    const json_t *payload = json_get(proposal, "payload");
    const char *role = json_str(payload, "role");
    const json_t *recruiter = agent_get(req->db, json_str(proposal, "agent_id"));
    json_t *config = members_copy(json_object(), json_get(recruiter, "config"),
                                  NAMES("slots", "active_model_slot", "requires_oversight"));
    const char *id = free_id(req->db, json_str(proposal, "name"));
    int64_t most = governed(req->db, SET_MAX_AGENTS);

    if (!recruiter || agents_count(req->db) >= most) {
        fail(&req->err, ERR_CONFLICT, "%s",
             recruiter
                 ? strf("The limit is %" PRId64 " agents. Delete one, or raise MAX_AGENTS.", most)
                 : "The agent that recruited it, whose models it would use, has been deleted.");
        return NULL;
    }
    EACH (slot, json_get(config, "slots"))
        (void)json_object_del(slot, "system_prompt");
    json_merge(config, OBJECT(KV("description", strf("Takes on tasks as %s.", role)),
                              KV("skills", json_get(payload, "skills")), KV("category", "ai"),
                              KV("reports_to", json_get(recruiter, "id"))));

    int64_t account = agent_save(
        req->db, OBJECT(KV("id", id), KV("name", role), KV("role", role),
                        KV("department", json_get(recruiter, "department")), KV("config", config)));
    account_set_limits(
        req->db, account,
        OBJECT(KV("budget_usd", money_to_usd(governed(req->db, SET_DEFAULT_AGENT_BUDGET)))));
    agent_announce(req, "agent:create", id);
    return id;
}

static void announce_evolution(struct request *req, const json_t *proposal)
{
    bool changes = json_get(json_get(proposal, "payload"), "previous_code") != NULL;

    request_announce(req, "evolution:event",
                     OBJECT(KV("agentId", json_get(proposal, "agent_id")),
                            KV("missionId", json_get(proposal, "mission_id")),
                            KV("evolutionType", changes ? "refactor" : "synthesis"),
                            KV("skillName", json_get(proposal, "name")),
                            KV("details", json_get(proposal, "description")),
                            KV("timestamp", json_time(clock_now()))));
}

static bool resolve(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *proposal = resource_found(req, "proposal", proposal_get(req->db, id));
    bool approves = text_starts(json_str(req->body, "decision"), "approve");
    const char *decision = approves ? PROPOSAL_APPROVED : PROPOSAL_REJECTED;
    const char *agent_id = NULL;

    if (!proposal)
        return false;
    if (!text_is(json_str(proposal, "status"), PROPOSAL_PENDING))
        return fail(&req->err, ERR_CONFLICT, "This proposal is already %s.",
                    json_str(proposal, "status"));
    if (approves && text_is(json_str(proposal, "type"), PROPOSAL_SKILL)) {
        if (!adopt_skill(req, proposal))
            return false;
        announce_evolution(req, proposal);
    } else if (approves && !(agent_id = adopt_specialist(req, proposal))) {
        return false;
    }
    proposal_close(req->db, id, decision);
    audit_add(req->db, AUDIT_CHANGE, req->caller.name, strf("%s %s", req->method, req->path),
              OBJECT(KV("decision", decision), KV("agent_id", agent_id),
                     KV("proposal", members_without(proposal, NAMES("status", "decided_at")))));
    return reply_ok(req, OBJECT(KV("decision", decision), KV("agent_id", agent_id),
                                KV("warnings", req->warnings)));
}

static const struct field list_query[] = {
    {"status", FIELD_LINE, "Pending if left out.",
     .choices = CHOICES(PROPOSAL_PENDING, PROPOSAL_APPROVED, PROPOSAL_REJECTED, PROPOSAL_SUPERSEDED,
                        "all")},
    {NULL},
};

static const struct field proposal_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"type", FIELD_LINE, .choices = CHOICES(PROPOSAL_SKILL, PROPOSAL_SPECIALIST), .required = true},
    {"name", FIELD_LINE, .required = true},
    {"description", FIELD_TEXT},
    {"payload", FIELD_OBJECT,
     "A script, with previous_code if it changes one; or a specialist's role, skills and task."},
    {"tool", FIELD_OBJECT, "For a pending skill: the {approval, permissions} that it would have."},
    {"mission_id", FIELD_LINE},
    {"agent_id", FIELD_LINE, "The agent that wrote or recruited it."},
    {"status", FIELD_LINE},
    {"created_at", FIELD_LINE},
    {"decided_at", FIELD_LINE, .nullable = true},
    {NULL},
};

static const struct field resolve_fields[] = {
    {"decision", FIELD_LINE, .choices = CHOICES("approved", "rejected", "approve", "reject"),
     .required = true},
    {NULL},
};

static const struct field resolved_fields[] = {
    STATUS_FIELD,
    {"decision", FIELD_LINE, .required = true},
    {"agent_id", FIELD_LINE, "The agent that a specialist became.", .nullable = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route proposal_routes[] = {
    {"GET", PROPOSALS_PATH, "list_proposals", "List the latest 100 proposals.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .query = list_query, .gives = GIVES_LIST, .reply = proposal_fields,
     .handle = list},
    {"POST", PROPOSALS_PATH "/{id}/resolve", "resolve_proposal",
     "Approve or reject a proposal, once.", .audits_itself = true, .body = resolve_fields,
     .reply = resolved_fields, .handle = resolve},
    {NULL},
};
