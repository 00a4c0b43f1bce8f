/* agents.h - the registry of agents.
 *
 * An agent reads as {id, name, role, department, status, config, account, failure_count,
 * last_failure_at, last_pulse, created_at, budget_usd, budget_tokens, reset_period, cost_usd,
 * input_tokens, output_tokens, bankrupt, cluster_id, current_task, config_version}.
 *
 * `config` holds the rest in snake_case: description, skills[], requires_oversight, reports_to,
 * active_model_slot (1 to 3), slots (three, each an object or null) and what is only kept and
 * shown. A slot is {provider, model_id, base_url, key (sealed), system_prompt, temperature,
 * max_tokens, max_turns, ...}, all optional. */
#ifndef TP_AGENTS_H
#define TP_AGENTS_H

#include "sql/db.h"

#define AGENT_SLOTS 3

/* What 1.x calls them. */
extern const char *const agent_slot_names[AGENT_SLOTS];

/* NULL if there is none. */
json_t *agent_get(struct db *db, const char *id);

/* For giving it work: there is no current_task, and status is "suspended" or null. Working those
 * out takes longer the more runs the agent has. */
json_t *agent_for_work(struct db *db, const char *id);

/* Its `cluster_id` alone, or NULL. */
const char *agent_cluster(struct db *db, const char *id);

/* The id of the agent with this id or else this name, in any case; NULL if there is none. */
const char *agent_named(struct db *db, const char *id_or_name);

json_t *agents_list(struct db *db, int64_t offset, int64_t most);
int64_t agents_count(struct db *db);

/* The agents that are not suspended: [{id, name, role}]. */
json_t *agents_available(struct db *db);

/* {spent_usd_this_period, latest_missions}; the second counts its last hundred by outcome. */
json_t *agent_record(struct db *db, const char *id);

/* Whether the agent now has requires_oversight. */
bool agent_is_overseen(struct db *db, const char *id);

/* Creates or replaces an agent from {id, name, role, department, config}. A change
 * of its configuration makes a version (agent_versions.h). Returns its account. */
int64_t agent_save(struct db *db, const json_t *agent);

/* Both cancel the runs that the agent pays for. */
void agent_suspend(struct db *db, const char *id);
void agent_delete(struct db *db, const char *id);

/* Applies whichever of failure_count, created_at, last_pulse and last_failure_at `history` has.
 * Times are in milliseconds. */
void agent_set_history(struct db *db, const char *id, const json_t *history);

void agent_resume(struct db *db, const char *id);
void agent_clear_failures(struct db *db, const char *id);
void agent_note_outcome(struct db *db, const char *id, bool succeeded);

/* A copy of slot 1, 2 or 3. NULL if it is empty or for speech, unless it is the first: that always
 * chats, with the engine's default model if it names none. */
json_t *agent_slot_numbered(const json_t *agent, int64_t number);

/* The slot that a task starts with: the active one, or the first if that is NULL. */
int64_t agent_first_slot(const json_t *agent);
json_t *agent_slot(const json_t *agent);

/* What a run keeps of its agent; see runs.h. */
json_t *agent_profile(const json_t *agent);

/* Its skills, and then its MCP tools. */
json_t *agent_skills(const json_t *agent);

#endif
