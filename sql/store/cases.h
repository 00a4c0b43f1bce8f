/* cases.h - a regression case is a task, its expectation and its input files, kept to run again.
 *
 * A suite is only the name that some cases and evals share. A case reads as {id, suite, name,
 * agent_id, cluster_id, origin_id, mission_id, message, expect, steps, created_at}. Its cluster
 * holds its inputs (scratch.h). Its `task` is {message, options, limits, plan?, enclosed?,
 * exposed?}, as mission_create takes them. */
#ifndef TP_CASES_H
#define TP_CASES_H

#include "sql/db.h"

/* What a case takes from an ended mission: {name, agent_id, cluster_id, task, at, written}. `at`
 * is when it began, and `written` the paths that it wrote. */
json_t *case_from_mission(struct db *db, int64_t mission);

/* Whether anything would be checked. */
bool case_expects_something(const json_t *task);

/* Takes {id, suite, name, agent_id, cluster_id, mission_id?, task}. */
void case_add(struct db *db, const json_t *draft);
void case_change(struct db *db, const char *id, const char *name, const json_t *task);
void case_delete(struct db *db, const char *id);

/* NULL if there is none. */
json_t *case_get(struct db *db, const char *id);
json_t *case_task(struct db *db, const char *id);

json_t *cases_of(struct db *db, const char *suite);

/* [{id, cases, latest}], by name. `latest` is the id of its newest eval, or null. */
json_t *suites_list(struct db *db);

#endif
