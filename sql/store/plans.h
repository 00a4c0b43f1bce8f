/* plans.h - steps that run in the order of their dependencies, each as a child of the plan's owner.
 *
 * The owner is a run that called the tool `plan`, and gets a report as that call's result. Or the
 * plan was given with the mission: its first run then asks no model, is never leased, and ends with
 * the plan. Procedures, workflows and batches are plans of that second sort.
 *
 *     pending ---> running ---> completed
 *      |  ^           |`------> failed, cancelled, budget_exceeded --.
 *      |  `- a retry -'                                              |
 *      |---> skipped, when a dependency ends like that <-------------'
 *      `---> cancelled, with its owner
 *
 *   1. The transaction that ends a step's run also starts those that waited only for it. So no
 *      step is lost or started twice, and no process holds any of a plan's state.
 *   2. Each change of a step is a `step` record in the owner's journal.
 *
 * A spec is {kind, name?, steps[], width?, context?, extra?, edited?}. Its steps are as in
 * lib/plan.h, and may add a `title`, and the `run` that has already completed them. `context` is
 * told to every step. `width` bounds how many run at once. For a last step that `closes` the plan,
 * see expectations.h. */
#ifndef TP_PLANS_H
#define TP_PLANS_H

#include "sql/store/runs.h"

/* The steps of a procedure see all the earlier ones, as a conversation. The tasks of a procedure
 * and of a batch are taken as they are, with no {{quotes}}. */
#define PLAN_GRAPH "plan"
#define PLAN_PROCEDURE "procedure"
#define PLAN_BATCH "batch"

/* Checks a graph's steps and their agents. Returns them with each agent's id, or NULL. A step with
 * no agent is `own_agent`'s. */
json_t *plan_check_steps(struct db *db, const json_t *steps, const char *own_agent,
                         struct error *err);

/* Stores a checked spec, and starts what is ready. `call` is -1 for a plan that was given. */
void plan_start(struct db *db, const struct run *owner, int64_t call, const json_t *spec);

/* In an unfinished plan: makes every step that failed or was skipped pending. Returns how many. */
int64_t plan_retry(struct db *db, int64_t plan);

/* Sets going a plan that a fork has copied, whose steps are pending, running or ended. */
void plan_resume(struct db *db, int64_t plan);

/* For runs.c: a step's run has ended; a plan's owner is about to. */
void plan_note_end(struct db *db, const struct run *run, const char *outcome);
void plan_abandon(struct db *db, int64_t plan);

#endif
