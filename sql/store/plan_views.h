/* plan_views.h - what is read from plans (see plans.h), and the words that sum one up.
 *
 * A plan reads as {id, kind, name, run_id, given, edited, width, context, extra, status, counts,
 * steps}. `status` is running or an outcome, and `counts` has the number of steps of each status.
 * A step reads as {id, title, agent, agent_name, task, depends_on, retries, tries, status, run_id,
 * mission_id, carried, output, error, cost_usd, started_at, finished_at}. */
#ifndef TP_PLAN_VIEWS_H
#define TP_PLAN_VIEWS_H

#include "sql/store/runs.h"

/* Each output is cut to this many characters. NULL if there is no such plan. */
json_t *plan_get(struct db *db, int64_t id, size_t most_output);

/* The ids of a mission's plans, oldest first. */
json_t *plans_of_mission(struct db *db, int64_t mission);

/* The spec that would do again whatever of a plan did not complete. */
json_t *plan_remainder(const json_t *plan);

/* The plans that a run has made: {count, unfinished, done: {id: a step that is already done}}. */
json_t *plans_of_run(struct db *db, int64_t run);

/* For a run that carries out a step: {kind, given, context, history}; see the worker's prompt.h. */
json_t *plan_setting(struct db *db, const struct run *run);

/* Of a plan with nothing left to run: its outcome; what the model that made it is told; and the
 * result or the error of the mission that was given it. In scope. */
const char *plan_outcome(const json_t *plan);
const char *plan_report(const json_t *plan);
const char *plan_result(const json_t *plan);

/* What that result is if every step has completed. */
const char *plan_output(const json_t *plan);

/* Of a plan or a spec: the steps on which none depends, by their ids. */
json_t *plan_final_steps(const json_t *plan);

#endif
