/* plan.h - works out all that an install, an upgrade or an uninstall would do, and does none of it.
 *
 * All three are the difference between what a template has and what it had: the first starts from
 * nothing, and the last ends there. A plan is
 *
 *   {id, cluster, is_new, removes, preview, made, changes[], kept[],
 *    parts:  [{kind, name, id, content, was}]   no content removes it; `was` is its mark before
 *    agents: [{name, id, body, is_new}], gone_agents: [id],
 *    jobs:   [{name, id, body}], gone_jobs: [id], notes: [text], gone_notes: {mark: true}}
 *
 * `made` is what is kept for the next plan, by the template's own names:
 *
 *   {cluster: {body, stored, created_at}, agents: {name: {id, body, stored, created_at}},
 *    jobs: {name: {id, body, stored}}, notes: {mark: true},
 *    and for each kind of part {name: {id, given, stored}}}
 *
 * `body` is what the template gave, and `stored` what that left in the store. For a part, `given`
 * and `stored` are their marks. Whatever now differs from `stored` is a person's, and stays. */
#ifndef TP_TEMPLATES_PLAN_H
#define TP_TEMPLATES_PLAN_H

#include "handlers/templates/parts.h"

/* An order is what source_fetch found, with the `cluster_id` that is wanted, if any, or that it
 * `upgrades`. Both only read, outside any write transaction. On failure: NULL. */
json_t *plan_install(struct request *req, const json_t *order);
json_t *plan_uninstall(struct request *req, const json_t *installed);

/* In a write transaction: does all of a plan but its files, and completes `made` and the preview.
 * Fails if the store has changed under it. On failure roll back. */
MUST_USE bool plan_apply(struct request *req, json_t *plan);

/* The rest is for the files that make a plan. */

struct planning {
    struct request *req;
    const json_t *template; /* see read.h; NULL for an uninstall */
    const json_t *before;   /* the last `made`, or NULL */
    const json_t *others;   /* the agents that are not this template's */
    const char *cluster;
    json_t *plan, *made;
};

/* The id that the template's `name` has here, or NULL. `member` is one of `made`. */
const char *planned_id(const struct planning *planning, const char *member, const char *name);

/* `name` for the first try, and then with the cluster's id before it. */
const char *planned_name(const struct planning *planning, const char *name, int tries, size_t most);

/* A name that the tools of a server can be called by. */
const char *planned_server_name(const char *name);

void planned_change(struct planning *planning, const char *verb, const char *what, const char *id);

void planned_keep(struct planning *planning, const char *sentence);

/* Those members of `now` that differ from `before`. */
json_t *planned_difference(const json_t *now, const json_t *before);

/* The agent that an entry of `made` stands for, unless it has gone or another has its id. */
json_t *planned_agent(struct db *db, const json_t *entry);

/* An agent of the store, with its members as a template names them. */
json_t *edits_agent_view(const json_t *agent);

/* After the members of `applied` were saved: notes in an entry of `made` how they `now` stand. */
void edits_note(json_t *entry, const json_t *now, const json_t *applied);

/* `changes` without those that would undo a person's edit, each of which gets a sentence. */
json_t *edits_spare(struct planning *planning, const char *whose, const json_t *changes,
                    const json_t *now, const json_t *entry);

/* The names in `now`, with what was added and removed between `before` and `after`. */
json_t *edits_merge_list(const json_t *now, const json_t *before, const json_t *after);

/* After the parts. */
MUST_USE bool plan_agents(struct planning *planning);

/* Last. On failure: NULL. */
json_t *plan_preview(struct planning *planning, const json_t *order);

#endif
