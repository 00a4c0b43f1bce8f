#include "sql/store/agents.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/store/accounts.h"
#include "sql/store/agent_versions.h"
#include "sql/store/runs.h"
#include "sql/store/sources.h"

#define USUAL_CLUSTER                                                                              \
    "(SELECT c.id FROM members JOIN clusters c ON c.id = cluster_id WHERE agent_id = a.id"         \
    " AND " IN_REACH("c.id") " ORDER BY private DESC, c.rowid)"

#define COLUMNS                                                                                    \
    "a.id, name, role, department, config AS \"config:json\", account,"                            \
    " config_version, failure_count, last_failure_at AS \"last_failure_at:time\","                 \
    " last_pulse AS \"last_pulse:time\", created_at AS \"created_at:time\","                       \
    " cap AS \"budget_usd:usd\", token_cap AS budget_tokens, period AS reset_period,"              \
    " cost AS \"cost_usd:usd\", input_tokens, output_tokens,"                                      \
    " coalesce(spent >= max(cap, 1), 0) OR coalesce(tokens_spent >= token_cap, 0)"                 \
    "  AS \"bankrupt:bool\", " USUAL_CLUSTER " AS cluster_id"
#define TABLES " FROM agents a JOIN accounts ON accounts.id = account"

#define RUN_IN_REACH IN_REACH("(SELECT cluster_id FROM missions WHERE number = l.mission)")
#define CURRENT_TASK                                                                               \
    "(SELECT substr(task, 1, 200) FROM live l JOIN runs r ON r.id = l.run"                         \
    " WHERE l.payer_id = a.id AND NOT ephemeral AND " RUN_IN_REACH " ORDER BY l.run DESC)"

#define AGENT                                                                                      \
    "SELECT " COLUMNS ", status, " CURRENT_TASK " AS current_task" TABLES                          \
    " JOIN agent_status ON agent_status.id = a.id"

const char *const agent_slot_names[AGENT_SLOTS] = {"default", "planning", "execution"};

json_t *agent_get(struct db *db, const char *id)
{
    return db_row(db, AGENT " WHERE a.id = ?", id);
}

json_t *agent_for_work(struct db *db, const char *id)
{
    return db_row(db,
                  "SELECT " COLUMNS ", iif(suspended, 'suspended', NULL) AS status" TABLES
                  " WHERE a.id = ?",
                  id);
}

const char *agent_named(struct db *db, const char *id_or_name)
{
    return db_text(db,
                   "SELECT id FROM agents a WHERE (id = ?1 OR name = ?1 COLLATE NOCASE)"
                   " AND " AGENT_IN_REACH("a.id") " ORDER BY id = ?1 DESC, rowid",
                   id_or_name);
}

json_t *agents_list(struct db *db, int64_t offset, int64_t most)
{
    return db_rows(db, AGENT " WHERE " AGENT_IN_REACH("a.id") " ORDER BY a.rowid LIMIT ? OFFSET ?",
                   most, offset);
}

int64_t agents_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM agents a WHERE " AGENT_IN_REACH("a.id"));
}

json_t *agents_available(struct db *db)
{
    return db_rows(db,
                   "SELECT id, name, role FROM agents a WHERE NOT suspended AND " AGENT_IN_REACH(
                       "a.id") " ORDER BY rowid");
}

json_t *agent_record(struct db *db, const char *id)
{
    return db_row(
        db,
        "SELECT spent AS \"spent_usd_this_period:usd\","
        " (SELECT json_group_object(outcome, n) FROM (SELECT outcome, count(*) AS n FROM"
        "  (SELECT coalesce(outcome, 'unfinished') AS outcome FROM missions"
        "   WHERE agent_id = ?1 AND " IN_REACH(
            "cluster_id") "   ORDER BY number DESC LIMIT 100) GROUP BY outcome))"
                          "  AS \"latest_missions:json\""
                          " FROM agents a JOIN accounts ON accounts.id = account WHERE a.id = ?1",
        id);
}

bool agent_is_overseen(struct db *db, const char *id)
{
    return db_int(
        db, "SELECT json_extract(config, '$.requires_oversight') FROM agents WHERE id = ?", id);
}

int64_t agent_save(struct db *db, const json_t *agent)
{
    const char *id = json_str(agent, "id");
    int64_t account = db_int(db, "SELECT account FROM agents WHERE id = ?", id);

    if (!account)
        account = account_open(db);
    db_exec(db,
            "INSERT INTO agents (id, name, role, department, config, account, created_at)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id)"
            " DO UPDATE SET name = ?2, role = ?3, department = ?4, config = ?5",
            id, json_str(agent, "name"), json_str(agent, "role"), json_str(agent, "department"),
            json_get(agent, "config"), account, clock_now());
    agent_version_note(db, id);
    sources_follow_agent(db, id, json_get(agent, "config"));
    return account;
}

void agent_suspend(struct db *db, const char *id)
{
    db_exec(db, "UPDATE agents SET suspended = 1 WHERE id = ?", id);
    (void)runs_end(db, runs_of_payer(db, id), OUTCOME_CANCELLED, strf("Agent %s was paused.", id));
}

void agent_delete(struct db *db, const char *id)
{
    /* In this order, or a plan could answer the end of one step by giving the agent another. */
    db_exec(db, "DELETE FROM agents WHERE id = ?", id);
    (void)runs_end(db, runs_of_payer(db, id), OUTCOME_CANCELLED, strf("Agent %s was deleted.", id));
    db_exec(db,
            "UPDATE agents SET config = json_remove(config, '$.reports_to')"
            " WHERE json_extract(config, '$.reports_to') = ?",
            id);
}

void agent_set_history(struct db *db, const char *id, const json_t *history)
{
    db_exec(db,
            "UPDATE agents SET"
            " failure_count = coalesce(json_extract(?1, '$.failure_count'), failure_count),"
            " created_at = coalesce(json_extract(?1, '$.created_at'), created_at),"
            " last_pulse = coalesce(json_extract(?1, '$.last_pulse'), last_pulse),"
            " last_failure_at = coalesce(json_extract(?1, '$.last_failure_at'), last_failure_at)"
            " WHERE id = ?2",
            history, id);
}

void agent_resume(struct db *db, const char *id)
{
    db_exec(db, "UPDATE agents SET suspended = 0 WHERE id = ?", id);
}

void agent_clear_failures(struct db *db, const char *id)
{
    db_exec(db, "UPDATE agents SET failure_count = 0, last_failure_at = NULL WHERE id = ?", id);
}

void agent_note_outcome(struct db *db, const char *id, bool succeeded)
{
    db_exec(db,
            "UPDATE agents SET failure_count = iif(?1, 0, failure_count + 1),"
            " last_failure_at = iif(?1, last_failure_at, ?2), last_pulse = ?2 WHERE id = ?3",
            (int)succeeded, clock_now(), id);
}

json_t *agent_slot_numbered(const json_t *agent, int64_t number)
{
    const json_t *slot =
        json_array_get(json_get(json_get(agent, "config"), "slots"), (size_t)(number - 1));
    const char *modality = json_str(slot, "modality");

    if (number > 1 &&
        (json_object_size(slot) == 0 || text_is(modality, "voice") || text_is(modality, "audio")))
        return NULL;
    return json_merge(json_object(), slot);
}

int64_t agent_first_slot(const json_t *agent)
{
    int64_t active = json_int(json_get(agent, "config"), "active_model_slot");

    return active > 1 && agent_slot_numbered(agent, active) ? active : 1;
}

json_t *agent_slot(const json_t *agent)
{
    return agent_slot_numbered(agent, agent_first_slot(agent));
}

json_t *agent_skills(const json_t *agent)
{
    const json_t *config = json_get(agent, "config");
    json_t *skills = json_array();

    EACH (skill, json_get(config, "skills"))
        PUSH(skills, skill);
    EACH (tool, json_get(config, "mcp_tools"))
        if (text_starts(json_string_value(tool), "mcp_"))
            PUSH(skills, tool);
    return skills;
}

json_t *agent_profile(const json_t *agent)
{
    const json_t *config = json_get(agent, "config");
    json_t *slots = json_array();

    for (int64_t number = 1; number <= AGENT_SLOTS; number++)
        PUSH(slots, agent_slot_numbered(agent, number));
    return OBJECT(
        KV("role", json_get(agent, "role")), KV("department", json_get(agent, "department")),
        KV("description", json_get(config, "description")), KV("skills", agent_skills(agent)),
        KV("slots", slots), KV("first_slot", agent_first_slot(agent)),
        KV("version", json_get(agent, "config_version")));
}

const char *agent_cluster(struct db *db, const char *id)
{
    return db_text(db, "SELECT " USUAL_CLUSTER " FROM agents a WHERE a.id = ?", id);
}
