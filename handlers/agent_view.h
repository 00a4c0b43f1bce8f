/* agent_view.h - an agent as clients see it: the Summary and Full keys of 1.x together, in their
 * camelCase, and the new keys in snake_case. Sending it back with PUT changes nothing. */
#ifndef TP_AGENT_VIEW_H
#define TP_AGENT_VIEW_H

#include "fcgi/request.h"
#include "lib/fields.h"
#include "sql/store/agents.h"

#define AGENTS_PATH "/v1/agents"

extern const struct field agent_view_fields[];

json_t *agent_view(struct db *db, const json_t *agent);
json_t *agent_links(const char *id);

/* Tells the WebSocket clients how an agent now stands, if there is one with this id. */
void agent_announce(struct request *req, const char *event, const char *id);

/* Whether /v1/agents/ID is some other route's path. */
bool agent_id_names_route(const char *id);

bool agent_is_healthy(const json_t *agent);

/* From 1 to AGENT_SLOTS. */
int64_t agent_active_slot(const json_t *agent);

#endif
