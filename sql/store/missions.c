#include "sql/store/missions.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/accounts.h"
#include "sql/store/agents.h"
#include "sql/store/debriefs.h"
#include "sql/store/erasures.h"
#include "sql/store/expectations.h"
#include "sql/store/modes.h"
#include "sql/store/plans.h"
#include "sql/store/procedures.h"
#include "sql/store/routes.h"
#include "sql/store/runs.h"

#define CONVERSATION "coalesce(conversation, m.id)"
#define SPENDING                                                                                   \
    " cost AS \"cost_usd:usd\", input_tokens + output_tokens AS tokens, input_tokens,"             \
    " output_tokens,"
#define MISSION                                                                                    \
    "SELECT m.id, name, follows, " CONVERSATION " AS conversation_id,"                             \
    " status, mode, m.agent_id, cluster_id, task AS message, result, error,"                       \
    " coalesce(instr(error, '" DEGRADED_MARK "') = 1, 0) AS \"degraded:bool\"," SPENDING           \
    " cap AS \"budget_usd:usd\", token_cap AS budget_tokens, budget_secs, trace_id, started_by,"   \
    " options AS \"options:json\", m.created_at AS \"created_at:time\","                           \
    " (SELECT about FROM forks WHERE forks.mission = m.number) AS \"fork:json\","                  \
    " (SELECT count(*) FROM forks WHERE source = m.number) AS forks,"                              \
    " " ERASURE_OF_M " AS \"erased:json\","                                                        \
    " finished_at AS \"finished_at:time\" FROM missions m JOIN mission_status USING (number)"      \
    " JOIN runs r ON r.id = root JOIN accounts a ON a.id = m.account"
#define LAST_WORDS                                                                                 \
    "(SELECT json_extract(record, '$.text') FROM journal j WHERE j.run = r.id"                     \
    " AND json_extract(record, '$.kind') = 'model_reply' AND json_extract(record, '$.text') <> ''" \
    " ORDER BY seq DESC)"
#define MATCHING                                                                                   \
    " WHERE (?1 IS NULL OR status = ?1) AND (?2 IS NULL OR m.agent_id = ?2)"                       \
    " AND (?3 IS NULL OR cluster_id = ?3) AND (?4 IS NULL OR " CONVERSATION " = ?4)"               \
    " AND (?5 IS NULL OR m.id = ?5 OR instr(lower(name), lower(?5))"                               \
    "  OR (SELECT instr(lower(task), lower(?5)) OR instr(lower(result), lower(?5))"                \
    "   FROM runs WHERE id = root)) AND " IN_REACH("cluster_id")
#define FILTER(filter)                                                                             \
    json_str(filter, "status"), json_str(filter, "agent_id"), json_str(filter, "cluster_id"),      \
        json_str(filter, "conversation_id"), text_or(json_str(filter, "q"), NULL)

static json_t *default_limits(void)
{
    json_t *limits = json_object();

    if (setting_int(SET_MISSION_TOKENS))
        PUT(limits, "budget_tokens", setting_int(SET_MISSION_TOKENS));
    if (setting_int(SET_MISSION_SECS))
        PUT(limits, "budget_secs", setting_int(SET_MISSION_SECS));
    return limits;
}

static void apply_overrides(json_t *profile, const struct new_mission *mission)
{
    const json_t *own = OBJECT(KV("slots", json_get(profile, "slots")),
                               KV("first_slot", json_get(profile, "first_slot")));
    json_t *slots = json_deep_copy(json_get(profile, "slots"));

    if (mission->skill) {
        PUT(profile, "skills", json_array());
        PUSH(json_get(profile, "skills"), mission->skill);
    }
    if (mission->reply_cap)
        PUT(profile, "reply_cap", mission->reply_cap);
    if (mission->slot) {
        (void)json_array_set(slots, (size_t)(mission->slot_number - 1),
                             json_deep_copy(mission->slot));
        PUT(profile, "first_slot", mission->slot_number);
    }
    EACH (slot, slots)
        if (json_is_object(slot))
            json_merge(slot, mission->sampling);
    PUT(profile, "slots", slots);
    if (!json_equal(slots, json_get(own, "slots")) ||
        json_int(profile, "first_slot") != json_int(own, "first_slot"))
        PUT(profile, "own", own);
}

const char *mission_create(struct db *db, const struct new_mission *mission)
{
    const char *id = secret_uuid();
    const char *agent_id = json_str(mission->agent, "id");
    json_t *profile =
        mission->profile ? json_deep_copy(mission->profile) : agent_profile(mission->agent);
    json_t *notices = json_array();
    const json_t *plan =
        mission->plan || json_get(mission->enclosed, "only_call")
            ? mission->plan
            : procedures_for(mission->agent, mission->options, mission->message, notices);
    json_t *limits = json_merge(default_limits(), mission->limits);
    int64_t account = account_open(db);

    account_set_limits(db, account, limits);
    apply_overrides(profile, mission);
    int64_t number = db_insert(
        db,
        "INSERT INTO missions (id, agent_id, cluster_id, account, cluster_account, trace_id,"
        " idempotency_key, request_hash, created_at, options, budget_secs, name, follows,"
        " mode, conversation) VALUES (?1, ?2, ?3, ?4,"
        " (SELECT account FROM clusters WHERE id = ?3), ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13,"
        " (SELECT " CONVERSATION " FROM missions m WHERE id = ?12))",
        id, agent_id, mission->cluster_id, account, mission->trace_id, mission->idempotency_key,
        mission->request_hash, clock_now(), mission->options,
        db_int_if(json_get(limits, "budget_secs"), json_int(limits, "budget_secs")), mission->name,
        mission->follows, plan ? MODE_STEPS : mode_choose(mission, json_get(profile, "skills")));
    struct new_run root = {
        .mission = number,
        .depth = json_int(mission->options, "swarm_depth"),
        .agent_id = agent_id,
        .agent_name = json_str(mission->agent, "name"),
        .payer_id = agent_id,
        .task = mission->message,
        .profile = profile,
    };
    int64_t run = run_create(db, &root);
    db_exec(db,
            "UPDATE missions SET root = ?, started_by = ?, reach = coalesce(reach(), ?)"
            " WHERE number = ?",
            run, db_acting(db).actor, mission->reach, number);
    if (json_object_size(mission->enclosed) > 0)
        db_exec(db, "INSERT INTO enclosures VALUES (?, ?)", run, mission->enclosed);
    if (json_bool(mission->options, "analysis"))
        debrief_request(db, number);

    struct run owner;
    EACH (notice, notices)
        (void)run_add_notice(db, run, json_string_value(notice));
    if (plan && run_load(db, run, &owner))
        plan_start(db, &owner, -1,
                   expectation_close_plan(plan, mission->options, mission->message));
    return id;
}

json_t *mission_by_key(struct db *db, const char *idempotency_key)
{
    return db_row(db, "SELECT id, request_hash FROM missions WHERE idempotency_key = ?",
                  idempotency_key);
}

int64_t mission_number(struct db *db, const char *id)
{
    return db_int(db, "SELECT number FROM missions WHERE id = ?", id);
}

json_t *mission_row(struct db *db, int64_t number)
{
    return db_row(db, MISSION " WHERE m.number = ?", number);
}

json_t *mission_get(struct db *db, int64_t number)
{
    json_t *mission = mission_row(db, number);

    if (mission)
        PUT(mission, "runs",
            db_rows(db,
                    "SELECT r.id, r.parent AS parent_id, agent_id, agent_name,"
                    " ephemeral AS \"ephemeral:bool\", json_extract(profile, '$.role') AS role,"
                    " profile ->> 'version' AS agent_version, inherited AS \"inherited:bool\","
                    " depth, coalesce(outcome, state) AS status, waiting_for, why AS waiting_why,"
                    " slot, provider, model, notices AS \"notices:json\"," SPENDING
                    " iif(outcome <> 'completed', " LAST_WORDS ", NULL) AS partial,"
                    " step_label, iif(r.parent IS NULL, (SELECT kind FROM plans WHERE mission = ?1"
                    "  AND run = r.id AND call IS NULL), NULL) AS conducts,"
                    " task, result, error, started_at AS \"started_at:time\","
                    " finished_at AS \"finished_at:time\" FROM runs r"
                    " JOIN accounts a ON a.id = account LEFT JOIN live l ON l.run = r.id"
                    " LEFT JOIN rate_queue q ON q.run = r.id"
                    " WHERE r.mission = ?1 ORDER BY r.id",
                    number));
    return mission;
}

#define OF_FLOW                                                                                    \
    " FROM plans WHERE extra IS NOT NULL AND extra ->> 'workflow_id' = ? AND " IN_REACH(           \
        "(SELECT cluster_id FROM missions WHERE number = mission)")

json_t *missions_of_flow(struct db *db, const char *flow, int64_t offset, int64_t most)
{
    json_t *missions = json_array();

    EACH (number, db_column(db, "SELECT mission" OF_FLOW " ORDER BY id DESC LIMIT ? OFFSET ?", flow,
                            most, offset))
        PUSH(missions, mission_row(db, json_integer_value(number)));
    return missions;
}

int64_t missions_of_flow_count(struct db *db, const char *flow)
{
    return db_int(db, "SELECT count(*)" OF_FLOW, flow);
}

bool mission_has_ended(struct db *db, int64_t number)
{
    return db_int(db, "SELECT outcome IS NOT NULL FROM missions WHERE number = ?", number);
}

/* MATCHING alone decides what matches, but can use no index. So each query repeats the one of its
 * conditions that narrows the search most. */
#define NUMBERS(index, narrowing)                                                                  \
    "SELECT m.number FROM missions m" index " JOIN mission_status USING (number)" MATCHING narrowing
#define IN_CONVERSATION NUMBERS("", " AND (m.id = ?4 OR conversation = ?4)")
#define UNFINISHED NUMBERS(" INDEXED BY missions_by_outcome", " AND m.outcome IS NULL")
#define PAGE " ORDER BY m.number DESC LIMIT ?6 OFFSET ?7"

static bool is_unfinished(const char *status)
{
    return text_is(status, "queued") || text_is(status, "running") || text_is(status, "waiting");
}

static const char *page_query(const json_t *filter)
{
    const char *status = json_str(filter, "status");

    return json_get(filter, "conversation_id") ? IN_CONVERSATION PAGE
           : is_unfinished(status)             ? UNFINISHED PAGE
           : status && !text_is(status, OUTCOME_COMPLETED)
               ? NUMBERS(" INDEXED BY missions_by_outcome", " AND m.outcome = ?1") PAGE
           : json_get(filter, "agent_id")
               ? NUMBERS(" INDEXED BY missions_by_agent", " AND m.agent_id = ?2") PAGE
           : json_get(filter, "cluster_id")
               ? NUMBERS(" INDEXED BY missions_by_cluster", " AND cluster_id = ?3") PAGE
               : NUMBERS("", "") PAGE;
}

json_t *missions_list(struct db *db, const json_t *filter, int64_t offset, int64_t most)
{
    json_t *missions = json_array();

    EACH (number, db_column(db, page_query(filter), FILTER(filter), most, offset))
        PUSH(missions, mission_row(db, json_integer_value(number)));
    return missions;
}

int64_t missions_count(struct db *db, const json_t *filter)
{
    if (json_get(filter, "conversation_id"))
        return db_int(db, "SELECT count(*) FROM (" IN_CONVERSATION ")", FILTER(filter));
    if (text_or(json_str(filter, "q"), NULL))
        return db_int(db, "SELECT count(*) FROM (" NUMBERS("", "") ")", FILTER(filter));
    return db_int(db,
                  "SELECT (SELECT count(*) FROM (" UNFINISHED ")) + coalesce(sum(missions), 0)"
                  " FROM mission_counts WHERE coalesce(outcome = ?1, 1)"
                  " AND coalesce(agent_id = ?2, 1) AND coalesce(cluster_id = ?3, 1)"
                  " AND " IN_REACH("cluster_id"),
                  FILTER(filter));
}

bool mission_cancel(struct db *db, int64_t number, const char *reason)
{
    return runs_end(db, db_column(db, "SELECT root FROM missions WHERE number = ?", number),
                    OUTCOME_CANCELLED, reason) > 0;
}

void missions_end_overdue(struct db *db)
{
    EACH (mission, db_rows(db,
                           "SELECT json_array(root) AS \"runs:json\", budget_secs FROM missions"
                           " INDEXED BY missions_by_deadline WHERE outcome IS NULL"
                           " AND budget_secs IS NOT NULL AND created_at + budget_secs * 1000 <= ?",
                           clock_now()))
        (void)runs_end(db, json_get(mission, "runs"), OUTCOME_BUDGET,
                       strf("The mission has used its budget of %" PRId64 " seconds.",
                            json_int(mission, "budget_secs")));
}

json_t *mission_size(struct db *db, int64_t number)
{
    return db_row(db,
                  "SELECT count(*) - (SELECT count(*) FROM runs JOIN missions ON number = ?1"
                  "  WHERE mission = ?1 AND mode = '" MODE_STEPS "' AND parent = root)"
                  " + (SELECT count(*) FROM plans p JOIN steps ON plan = p.id WHERE mission = ?1"
                  "  AND call IS NOT NULL AND status = 'pending') AS runs,"
                  " sum(ephemeral AND outcome IS NULL) AS ephemeral FROM runs WHERE mission = ?1",
                  number);
}
