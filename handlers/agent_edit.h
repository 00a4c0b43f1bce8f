/* agent_edit.h - the fields that create or change an agent, and how each is applied. */
#ifndef TP_AGENT_EDIT_H
#define TP_AGENT_EDIT_H

#include "fcgi/request.h"

extern const struct field agent_create_fields[], agent_update_fields[];

/* Applies the request's body to an agent as the store gave it, or to a new one that is only {id},
 * and saves it. On failure req->err is set, and the transaction must not commit. */
MUST_USE bool agent_edit(struct request *req, json_t *agent);

#endif
