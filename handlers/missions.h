/* missions.h - where a mission is found, for the handlers that make one. */
#ifndef TP_HANDLERS_MISSIONS_H
#define TP_HANDLERS_MISSIONS_H

#include "fcgi/request.h"

#define MISSIONS_PATH "/v1/missions"

/* The number of the mission that the path calls {id}. On failure: 0. To the first, an erased
 * mission is ERR_GONE. */
int64_t mission_find(struct request *req);
int64_t mission_find_even_erased(struct request *req);

json_t *mission_links(const char *id);

/* A mission with its links, as mission_fields describes it. */
json_t *mission_view(const json_t *mission);
extern const struct field mission_fields[];

/* NULL-terminated. */
extern const char *const mission_statuses[];

#endif
