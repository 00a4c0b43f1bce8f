/* expectations.h - which run is held to which expectation (lib/expect.h), and on what evidence.
 *
 * A task's is its first run's. In a batch it is each file's. In any other plan that came with the
 * mission, no run gives the mission's result, so the plan gains a closing step. That run begins
 * with the plan's result as its `draft`, and asks a model only if the draft is handed back. */
#ifndef TP_EXPECTATIONS_H
#define TP_EXPECTATIONS_H

#include "sql/store/runs.h"

/* The spec of a given plan (plans.h), with a closing step if the mission's options call for one. */
const json_t *expectation_close_plan(const json_t *spec, const json_t *options,
                                     const char *message);

/* What a run's brief gains: {expect, draft?}; or NULL. */
json_t *expectation_brief(struct db *db, const struct run *run, const json_t *options);

/* As its first record has it; or NULL. */
json_t *expectation_as_started(struct db *db, int64_t run);

/* {written, since?}: the paths that a run and all below it wrote, the latest first. For a closing
 * step, that is the whole plan. If a tool may have written more, `since` is when the work began. */
json_t *expectation_work(struct db *db, const struct run *run);

/* Why no expectation's command may be run, or NULL. */
const char *expectation_shell_obstacle(struct db *db);

/* A mission's check_result records, oldest first, each with {id, run_id, agent_id, step, at}. */
json_t *checks_of_mission(struct db *db, int64_t mission, int64_t offset, int64_t most);
int64_t checks_count(struct db *db, int64_t mission);

/* [{run_id, agent_id}]: the runs whose answers were taken with a warning. */
json_t *checks_warned(struct db *db, int64_t mission);

#endif
