/* mission_again.c - mission_continue; see missions.h. */
#include <inttypes.h>

#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/conversations.h"
#include "sql/store/erasures.h"
#include "sql/store/exposure.h"
#include "sql/store/missions.h"
#include "sql/store/reach.h"
#include "sql/store/runs.h"

static bool can_go_on(struct db *db, const json_t *old, const json_t *agent, struct error *err)
{
    const json_t *end = conversation_end(db, json_str(old, "id"));

    if (!json_bool(end, "ended"))
        return fail(err, ERR_CONFLICT,
                    "The plan has ended, and its agent is deciding what to do next. Wait for the "
                    "mission to end, or cancel it.");
    if (json_bool(end, "cluster_gone"))
        return fail(err, ERR_CONFLICT, "Its cluster, %s, was deleted.",
                    json_str(old, "cluster_id"));
    return (agent && !text_is(json_str(agent, "status"), "suspended")) ||
           fail(err, ERR_CONFLICT, "Agent %s %s.", json_str(old, "payer_id"),
                agent ? "is paused" : "was deleted");
}

/* No header can have this value. */
static const char *key_for(int64_t plan)
{
    return strf("\nretry of plan %" PRId64, plan);
}

const char *mission_continuing(struct db *db, int64_t plan)
{
    return json_str(mission_by_key(db, key_for(plan)), "id");
}

const char *mission_continue(struct db *db, int64_t number, int64_t owner, json_t *spec,
                             const json_t *limits, struct error *err)
{
    const char *key = key_for(json_int(spec, "id"));
    const json_t *old =
        db_row(db,
               "SELECT m.id, name, follows, cluster_id, r.agent_id, payer_id, budget_secs, reach,"
               " parent, ephemeral AS \"ephemeral:bool\", cap AS \"budget_usd:usd\","
               " token_cap AS budget_tokens FROM missions m JOIN accounts a ON a.id = m.account"
               " JOIN runs r ON r.id = ? WHERE number = ?",
               owner, number);
    const json_t *agent = agent_for_work(db, json_str(old, "payer_id"));
    const json_t *details = run_details(db, owner);
    const json_t *profile = json_get(details, "profile");
    json_t *options = json_get(details, "options");

    if (mission_by_key(db, key))
        return json_str(mission_by_key(db, key), "id");
    if (!can_go_on(db, old, agent, err) || !erasure_check_carried(db, number, err))
        return NULL;
    if (!reach_has_agent(db, json_str(agent, "id"))) {
        fail(err, ERR_FORBIDDEN, "That plan is of an agent outside your clusters.");
        return NULL;
    }
    EACH (step, json_get(spec, "steps"))
        if (text_is(json_str(step, "agent"), json_str(old, "agent_id")))
            PUT(step, "agent", json_get(agent, "id"));
    PUT(options, "retry_of", json_get(old, "id"));

    /* What was expected of the whole mission is not a helper's to meet. */
    if (json_get(old, "parent")) {
        (void)json_object_del(options, "expect");
        (void)json_object_del(options, "structured_output");
    }

    /* The agent is taken as it is now, mended perhaps, unless the task had narrowed or moved it. */
    bool keeps_profile =
        json_get(profile, "own") || json_get(options, "skill") || json_bool(old, "ephemeral");
    const char *id = mission_create(
        db, &(struct new_mission){.agent = agent,
                                  .message = json_str(details, "task"),
                                  .cluster_id = json_str(old, "cluster_id"),
                                  .trace_id = secret_random_hex(16),
                                  .name = json_str(old, "name"),
                                  .follows = json_str(old, "follows"),
                                  .idempotency_key = key,
                                  .request_hash = "",
                                  .limits = json_merge(json_merge(json_object(), old), limits),
                                  .options = options,
                                  .plan = spec,
                                  .reach = json_str(old, "reach"),
                                  .profile = keeps_profile ? profile : NULL,
                                  .enclosed = json_get(details, "enclosed")});
    if (mission_is_exposed(db, number))
        mission_expose(db, mission_number(db, id));
    return id;
}
