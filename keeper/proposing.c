#include "keeper/proposing.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/proposals.h"
#include "sql/store/skills.h"

#define MOST_ID_BYTES 48
#define MOST_TASK_BYTES 1000

/* `stored` is the script that it would change, if any. */
static const char *propose(struct db *db, const struct run *run, const json_t *script,
                           const json_t *stored, struct error *err)
{
    json_t *payload = skill_check(SKILL_SCRIPT, script, err);
    const char *name = json_str(payload, "name");

    if (!payload || !skill_may_save(db, SKILL_SCRIPT, name, err))
        return NULL;

    const json_t *earlier = proposal_pending(db, PROPOSAL_SKILL, name);
    if (earlier && !text_is(json_str(earlier, "agent_id"), run->payer_id)) {
        fail(err, ERR_CONFLICT, "Another agent's proposal for %s is waiting for a person.", name);
        return NULL;
    }
    if (!earlier && !proposals_have_room(db, PROPOSAL_SKILL)) {
        fail(err, ERR_CONFLICT, "Too many proposals are waiting for a person. Go on without it.");
        return NULL;
    }
    if (earlier)
        proposal_close(db, json_str(earlier, "id"), PROPOSAL_SUPERSEDED);
    if (stored)
        PUT(payload, "previous_code", json_get(stored, "code"));
    proposal_add(db, run, PROPOSAL_SKILL, name, json_str(payload, "description"), payload);
    return strf("Proposed %s. It has not been run or tested. If a person approves, it is there in "
                "later missions, so finish this task without it.",
                name);
}

const char *propose_script(struct db *db, const struct run *run, const json_t *arguments,
                           struct error *err)
{
    const char *name = json_str(arguments, "skill_name");

    /* A manifest of that name would lend the code its permissions. */
    if (skill_get(db, SKILL_SCRIPT, name) || skill_get(db, SKILL_MANIFEST, name)) {
        fail(err, ERR_INVALID, "There is already a skill called %s. Choose another name.", name);
        return NULL;
    }
    return propose(db, run,
                   json_merge(OBJECT(KV("name", name), KV("category", "ai"),
                                     KV("author_agent", run->payer_id)),
                              arguments),
                   NULL, err);
}

const char *propose_change(struct db *db, const struct run *run, const json_t *arguments,
                           struct error *err)
{
    const char *name = json_str(arguments, "skill_name");
    const json_t *stored = skill_get(db, SKILL_SCRIPT, name);
    const json_t *script =
        stored ? stored : json_get(proposal_pending(db, PROPOSAL_SKILL, name), "payload");
    const char *author = json_str(script, "author_agent");

    if (!author) {
        fail(err, ERR_NOT_FOUND, "No agent has written a skill called %s.", name);
        return NULL;
    }
    if (!text_is(author, run->payer_id) &&
        !json_holds(json_get(run_profile(db, run->id), "skills"), name)) {
        fail(err, ERR_FORBIDDEN, "%s is not one of your skills.", name);
        return NULL;
    }
    return propose(db, run,
                   json_merge(json_merge(json_object(), script),
                              OBJECT(KV("code", json_get(arguments, "new_code")))),
                   stored, err);
}

/* "Tax Auditor" and "tax_auditor_2" are both tax-auditor. Letters beyond ASCII are kept. */
static const char *name_of_role(const char *role)
{
    char *name = text_copy(role, text_boundary(role, MOST_ID_BYTES));
    size_t len = 0;

    for (const char *c = name; *c; c++) {
        if (isalnum((unsigned char)*c) || (unsigned char)*c >= 0x80)
            name[len++] = (char)tolower((unsigned char)*c);
        else if (len > 0 && name[len - 1] != '-')
            name[len++] = '-';
    }
    while (len > 0 && (name[len - 1] == '-' || isdigit((unsigned char)name[len - 1])))
        len--;
    if (len > 2 && name[len - 2] == '-')
        len -= 2;
    return text_copy(name, len);
}

void propose_specialist(struct db *db, const struct run *run)
{
    if (!proposals_have_room(db, PROPOSAL_SPECIALIST))
        return;

    /* One that was given no role is known by its name. */
    const json_t *profile = run_profile(db, run->id);
    const char *given = text_trim(text_or(json_str(profile, "role"), ""));
    const char *role = *given && !text_is(given, "Specialist") ? given : run->agent_id;
    const char *name = name_of_role(role);

    if (strlen(name) < 2 || text_is(name, "helper") || text_is(name, "specialist") ||
        proposal_was_made(db, PROPOSAL_SPECIALIST, name) || agent_named(db, name))
        return;
    EACH (agent, agents_available(db))
        if (text_is(name_of_role(json_str(agent, "role")), name))
            return;

    const char *task = text_or(json_str(run_details(db, run->id), "task"), "");
    proposal_add(db, run, PROPOSAL_SPECIALIST, name,
                 strf("A temporary helper completed a task as %s.", role),
                 OBJECT(KV("role", role), KV("skills", json_get(profile, "skills")),
                        KV("task", text_clip(task, MOST_TASK_BYTES))));
}
