/* agent_versions.h - what an agent's configuration has been.
 *
 * A configuration is what shapes the agent's work: {name, role, department, description, skills,
 * mcp_tools, workflows, requires_oversight, active_slot, slots}. It holds no key, budget, connector
 * or note. A version reads as {version, created_at, restored_from, current, configuration}, and
 * numbers rise from 1. */
#ifndef TP_AGENT_VERSIONS_H
#define TP_AGENT_VERSIONS_H

#include "sql/db.h"

#define AGENT_VERSIONS_KEPT 100

/* Adds a version, unless the stored agent is as its latest says. */
void agent_version_note(struct db *db, const char *id);

/* Gives a first version to every agent that has none. */
void agent_versions_begin(struct db *db);

/* Says of the agent's latest version that it is a return to an earlier one. */
void agent_version_mark_restored(struct db *db, const char *id, int64_t from);

/* NULL if there is none, or none any more. */
json_t *agent_version_get(struct db *db, const char *id, int64_t number);

/* Newest first. */
json_t *agent_versions_list(struct db *db, const char *id, int64_t offset, int64_t most);
int64_t agent_versions_count(struct db *db, const char *id);

#endif
