/* tasks.h - starting a mission, for every route that does. */
#ifndef TP_TASKS_H
#define TP_TASKS_H

#include "fcgi/request.h"

#define MOST_TASK_IMAGES 20

/* For the route's row: the Idempotency-Key. */
extern const struct field task_headers[];

/* What a route adds to the fields of a task. All are optional; see the store's missions.h. */
struct task_extras {
    const char *request_hash; /* from task_hash */
    const json_t *enclosed, *sampling;
    int64_t reply_cap;
    const char *lent_skill; /* its only tool, which need not be one of the agent's */
};

/* What makes two requests with one key the same: `subject` and the body. NULL if there is no key.
 */
const char *task_hash(const struct request *req, const char *subject);

/* Sets *id to the mission that this request has made before, or NULL. Fails if its key was used for
 * another request. Ask this first: that mission exists, whatever has become of its agent since. */
MUST_USE bool task_find_repeat(struct request *req, const char *hash, const char **id);

/* Holds text to MAX_TASK_LENGTH. `pointer` is where the request has it. */
MUST_USE bool task_check_length(struct request *req, const char *pointer, const char *text);

/* Checks the "standing_approvals" that missions are to be started with. */
MUST_USE bool task_check_approvals(struct request *req, const json_t *names);

/* Checks req->body, which has the fields of a task, and then makes and audits the mission.
 * Returns its id, or NULL with req->err set. */
const char *task_start(struct request *req, const json_t *agent, const struct task_extras *extras);

#endif
