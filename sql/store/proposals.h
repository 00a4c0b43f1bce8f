/* proposals.h - skills and specialists that agents offer for later missions, until a person
 * decides.
 *
 * A proposal never changes: a new version supersedes it under a new id. So a decision on an id is a
 * decision on exactly what was shown. One reads, in scope, as
 *
 *   {id, type, name, description, payload, mission_id, agent_id, status, created_at, decided_at}
 *
 * A skill's payload is a script (see skill_forms.h), with `previous_code` if it changes one. A
 * specialist's is {role, skills[], task}. `agent_id` is the registered agent behind it. */
#ifndef TP_PROPOSALS_H
#define TP_PROPOSALS_H

#include "sql/store/runs.h"

#define PROPOSAL_SKILL "skill"
#define PROPOSAL_SPECIALIST "specialist"

#define PROPOSAL_PENDING "pending"
#define PROPOSAL_APPROVED "approved"
#define PROPOSAL_REJECTED "rejected"
#define PROPOSAL_SUPERSEDED "superseded"

/* Those with this status, or for NULL all; the newest first. */
json_t *proposals_list(struct db *db, const char *status, int64_t most);

/* NULL if there is none. */
json_t *proposal_get(struct db *db, const char *id);
json_t *proposal_pending(struct db *db, const char *type, const char *name);

/* Whether this was ever proposed, among the proposals that are kept. */
bool proposal_was_made(struct db *db, const char *type, const char *name);

/* Whether few enough of this type are pending. */
bool proposals_have_room(struct db *db, const char *type);

/* Adds one, and forgets the oldest decided skills. */
void proposal_add(struct db *db, const struct run *run, const char *type, const char *name,
                  const char *description, const json_t *payload);

void proposal_close(struct db *db, const char *id, const char *status);

#endif
