/* runs.h - a run is one agent's work on one task. See leases.h for the states between its start
 * and its end.
 *
 * A run keeps a profile: its agent as it was when the run was made, so that editing an agent never
 * changes work in progress.
 *
 *   {role, department, description, skills[], slots[], first_slot, version?, own?, reply_cap?}
 *
 * `slots` are the agent's (see agents.h), with null for each that it cannot chat with, and
 * `first_slot` is the number of the one to start with. When a task changed either, `own` has the
 * agent's own two, which are what its ephemeral children get. `reply_cap` is as in missions.h. */
#ifndef TP_RUNS_H
#define TP_RUNS_H

#include "sql/db.h"

/* Strings are in scope. */
struct run {
    int64_t id, mission, parent, parent_call, depth;
    const char *mission_id, *cluster_id, *agent_id, *payer_id;
    const char *reach;            /* its mission's; see sql/acting.h */
    const char *provider, *model; /* of its latest call when it was loaded; or NULL */
    bool ephemeral;
    bool conducts; /* set by plans.c: it only stood for its steps, which answer for themselves */
    int64_t account, mission_account, payer_account, cluster_account;
    const char *worker; /* NULL unless running */
    int64_t fence, append_no, answer_from, not_before, strikes;
    int64_t plan, step; /* that it owns, and that it carries out; or 0. See plans.h */
    bool has_mail;      /* when it was loaded, as is the next */
    bool at_gates;      /* it has a place under a rate limit, or stands in line for one */
};

/* False if there is no such run, or it has ended. */
MUST_USE bool run_load(struct db *db, int64_t id, struct run *run);

struct new_run {
    int64_t mission, parent, parent_call, depth;
    const char *agent_id, *agent_name, *payer_id, *task;
    bool ephemeral;
    const json_t *profile;
    int64_t step;
};

/* Queues a run and returns its id. The payer must exist. */
int64_t run_create(struct db *db, const struct new_run *run);

json_t *run_profile(struct db *db, int64_t id);

/* {agent_name, task, profile, options, enclosed, mode}; the last three are as in missions.h. */
json_t *run_details(struct db *db, int64_t id);

/* Keeps a sentence about the run's models for the operator. False if it had been said. */
bool run_add_notice(struct db *db, int64_t id, const char *text);

/* The ids of the agents from the mission's first down to this run's, after any that the task gave
 * as its swarm_lineage. */
json_t *run_lineage(struct db *db, const struct run *run);

#define OUTCOME_COMPLETED "completed"
#define OUTCOME_FAILED "failed"
#define OUTCOME_CANCELLED "cancelled"
#define OUTCOME_BUDGET "budget_exceeded"

/* Ends a run in whatever state, with its result or else the reason. Its unfinished children and
 * questions are cancelled, a call in flight is charged in full, and its parent or its mission is
 * told. */
void run_end(struct db *db, const struct run *run, const char *outcome, const char *text);

/* Mails a run the members of a child_ended, and wakes it if it has no child left. */
void run_report(struct db *db, const struct run *run, const json_t *report);

/* Reports to its parent how a run ended that is no plan's step. */
void run_tell_parent(struct db *db, const struct run *run, const char *outcome, const char *text);

/* As run_end for several, by id, skipping those that have ended. Returns how many it ended. */
int64_t runs_end(struct db *db, const json_t *ids, const char *outcome, const char *reason);

/* Unfinished runs: those that an agent pays for, and those that lead a mission. */
json_t *runs_of_payer(struct db *db, const char *agent_id);
json_t *runs_leading(struct db *db);

#endif
