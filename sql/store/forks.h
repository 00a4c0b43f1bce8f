/* forks.h - a new mission that begins with a copy of an ended one's work; see fork_cut.h.
 *
 *   1. The copy is made in one transaction, and each record in it is marked `inherited`. Nothing is
 *      charged or carried out for those.
 *   2. It works in the same cluster, so what was private stays so. It is exposed if the earlier
 *      mission is.
 *   3. It gets none of that mission's approvals, standing or pending.
 *
 * A mission's `fork` is {mission_id, run_id, turn, own_run_id, agent_name, step_label, changed[],
 * inherited_turns, inherited_cost_usd}. The first three are where it was made. */
#ifndef TP_FORKS_H
#define TP_FORKS_H

#include "sql/store/fork_cut.h"

/* Every other writer waits for the copy. */
#define MOST_FORK_RECORDS 100000
#define MOST_FORK_BYTES (128 * MIB)

struct new_fork {
    const struct fork_cut *cut;
    const char *trace_id;
    const char *name;                           /* optional */
    const char *idempotency_key, *request_hash; /* both or neither */
    const json_t *limits;                       /* in place of the earlier mission's */

    /* For the run that it is made at; see fork_runs.h. */
    const json_t *profile;
    const json_t *changes; /* members of its `forked` record */
};

/* Whether a mission can be forked at all. */
MUST_USE bool fork_check_source(struct db *db, int64_t mission, struct error *err);

/* Takes fork_cut_totals. */
MUST_USE bool fork_check_size(const json_t *totals, struct error *err);

/* Returns the new mission's id. On failure: NULL, and nothing was written. */
const char *fork_create(struct db *db, const struct new_fork *fork, struct error *err);

/* The numbers of the missions that were forked from one, newest first. */
json_t *forks_of(struct db *db, int64_t mission, int64_t offset, int64_t most);
int64_t forks_count(struct db *db, int64_t mission);

/* A mission's first run; whether a run is one of its own; and the latest run of each of its steps
 * that has this id or title. */
int64_t fork_root(struct db *db, int64_t mission);
bool fork_has_run(struct db *db, int64_t mission, int64_t run);
json_t *fork_runs_of_step(struct db *db, int64_t mission, const char *step);

#endif
